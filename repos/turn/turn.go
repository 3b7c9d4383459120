// Package turn lets writes take turns across processes, and lets anyone see
// what the one whose turn it is does.
package turn

import (
	"context"
	"os"

	"github.com/berth/berth/home"
)

// Turn is a held lock file, whose content is its holder's note.
type Turn struct {
	file *os.File
	// Left is the note that the holder before this one left.
	Left string
}

// Take waits for the turn that the file at path stands for. waiting is called
// with each new note of those who come first.
func Take(ctx context.Context, path, note string, waiting func(note string)) (*Turn, error) {
	seen := ""
	file, err := home.AwaitLock(ctx, path, func() {
		if now := Peek(path); now != "" && now != seen {
			seen = now
			waiting(now)
		}
	})
	if err != nil {
		return nil, err
	}
	left, _ := os.ReadFile(path)
	turn := &Turn{file, string(left)}
	turn.Note(note)
	return turn, nil
}

// Note says what the holder is doing. It only informs, so it cannot fail a write.
func (t *Turn) Note(note string) {
	_, _ = t.file.WriteAt([]byte(note), 0)
	_ = t.file.Truncate(int64(len(note)))
}

// End gives up the turn.
func (t *Turn) End() { t.Leave("") }

// Leave is End with a note for the next holder.
func (t *Turn) Leave(note string) {
	t.Note(note)
	t.file.Close()
}

// Peek returns the holder's note, or "" if the turn is free.
func Peek(path string) string {
	note, _ := os.ReadFile(path)
	if len(note) == 0 {
		return ""
	}
	// A note may have outlived its holder.
	if file, err := home.Lock(path, home.TryShared); err == nil {
		file.Close()
		return ""
	}
	return string(note)
}
