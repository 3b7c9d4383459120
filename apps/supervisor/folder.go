package supervisor

import (
	"encoding/json"
	"os"
	"time"

	"github.com/berth/berth/apps/proc"
	"github.com/berth/berth/command"
	"github.com/berth/berth/daemon"
	"github.com/berth/berth/home"
)

// A supervisor keeps two notes for its successor, and removes them as it exits.
// They are files, so that a stop does not depend on a write to the database.
const (
	runNote    = "run.json"
	engineNote = "engine.json"
)

// defaultGrace applies to leftovers whose stopTimeout is not known.
const defaultGrace = 10 * time.Second

// folder is a supervisor's folder.
type folder struct{ daemon.Dir }

func folderOf(dir home.Dir, workspaceID string) folder {
	return folder{daemon.Dir(dir.Supervisor(workspaceID))}
}

// runRecord is the run note.
type runRecord struct {
	Supervisor proc.Identity `json:"supervisor"`
	// Grace is the longest stopTimeout among the apps.
	Grace time.Duration `json:"grace"`
}

func (f folder) lastRun() runRecord {
	record := runRecord{Grace: defaultGrace}
	f.read(runNote, &record)
	return record
}

// death is what befell the apps of a supervisor that holds the folder no more,
// or nil if it stopped them.
func (f folder) death() *command.Error {
	if !f.has(runNote) {
		return nil
	}
	return command.Errorf(command.StartFailed, "its supervisor died").
		WithHint("berth up starts it afresh, and berth down ends what is left of it")
}

// untidy reports whether processes or containers may have been left behind.
func (f folder) untidy() bool { return f.has(runNote) || f.has(engineNote) }

func (f folder) has(note string) bool {
	_, err := os.Stat(f.File(note))
	return err == nil
}

func (f folder) read(note string, value any) {
	if data, err := os.ReadFile(f.File(note)); err == nil {
		_ = json.Unmarshal(data, value) // An empty note leaves the value as it is.
	}
}

// write leaves an empty note on a full disk, which still tells of a death.
func (f folder) write(note string, value any) {
	if data, err := json.Marshal(value); err == nil {
		_ = os.WriteFile(f.File(note), data, 0o600)
	}
}

func (f folder) remove(note string) { os.Remove(f.File(note)) }
