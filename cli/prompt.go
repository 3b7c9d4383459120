package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// asker returns the way to ask the operator a question, or nil if no person can
// both see and answer one.
func (p *printer) asker(stdin io.Reader, progress *progress) func(ctx context.Context, question string, hidden bool) (string, error) {
	if !isTerminal(stdin) || !isTerminal(p.err.Writer) {
		return nil
	}
	return func(ctx context.Context, question string, hidden bool) (string, error) {
		progress.clear()
		return ask(ctx, stdin.(*os.File), p.err, strings.Map(disarm, question), hidden)
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ask reads in raw mode, where Ctrl-C is a key and so cannot leave the echo off.
func ask(ctx context.Context, in *os.File, out io.Writer, question string, hidden bool) (answer string, _ error) {
	cooked, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return "", err
	}
	restore := func() { _ = term.Restore(int(in.Fd()), cooked) } // It fails once the terminal is gone.
	defer restore()
	defer context.AfterFunc(ctx, restore)()

	lastLine := strings.LastIndexByte(question, '\n') + 1
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, out}, question[lastLine:])
	fmt.Fprint(out, strings.ReplaceAll(question[:lastLine], "\n", "\r\n"))
	if hidden {
		answer, err = editor.ReadPassword(question[lastLine:])
	} else {
		answer, err = editor.ReadLine()
	}
	if err != nil {
		fmt.Fprint(out, "\r\n")
		return "", context.Canceled
	}
	return answer, ctx.Err()
}
