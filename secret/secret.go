// Package secret knows where a credential lives: in the OS keyring, the
// environment, a file, or the output of a command. Only that reference is ever
// stored, and a value that is read is concealed in the call that read it.
//
// Variables and commands are looked up in this process's own environment, on
// which no request has a say.
package secret

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Ref is a reference to a credential: a kind, and then a name of that kind. The
// empty Ref refers to none.
type Ref string

// The kinds of Ref, as its prefixes.
const (
	Env     = db.VariablePrefix
	File    = "file:"
	Command = "command:"

	inKeyring = "keyring:"
)

// longest is the most that is read of a credential's source.
const longest = 16 << 10

// Parse checks a reference that a person or an imported file gave. It takes none
// to the keyring, where an entry belongs to whoever made it with Keep. Its errors
// do not quote text, which may be the credential itself, given by mistake.
func Parse(text string) (Ref, error) {
	ref := Ref(text)
	kind, name := ref.split()
	switch {
	case kind != Env && kind != File && kind != Command:
		return "", errors.New("it is not env:NAME, file:PATH or command:LINE")
	case strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl):
		return "", errors.New("its name is empty, or has a control character")
	case kind == Env && strings.ContainsAny(name, "=$ "):
		return "", errors.New("it does not name a variable")
	case kind == File && !filepath.IsAbs(name):
		return "", errors.New("its path is not absolute")
	}
	return ref, nil
}

func (r Ref) split() (kind, name string) {
	end := strings.IndexByte(string(r), ':') + 1
	return string(r[:end]), string(r[end:])
}

// Portable is the reference as an export carries it. A keyring entry stays behind.
func (r Ref) Portable() Ref {
	if kind, _ := r.split(); kind == inKeyring {
		return ""
	}
	return r
}

// Read returns the credential. Of a file or a command's output, that is the first line.
func (r Ref) Read(ctx context.Context, call *command.Call) (value string, err error) {
	kind, name := r.split()
	switch kind {
	case Env:
		value, err = readVariable(name)
	case File:
		value, err = readFile(name)
	case Command:
		value, err = readCommand(ctx, call, name)
	case inKeyring:
		value, err = readKeyring(ctx, call, name)
	default:
		err = unreadable("the reference to a credential is damaged")
	}
	call.Conceal(value)
	return value, err
}

// Check reads a new reference, so that a fault shows before it is stored.
func (r Ref) Check(ctx context.Context, call *command.Call) error {
	value, err := r.Read(ctx, call)
	if kind, line := r.split(); err == nil && kind == Command && strings.Contains(line, value) {
		return command.Errorf(command.InvalidArguments, "the command holds the credential itself, and a command is stored as it is").
			WithHint("use the keyring, or a command that looks the credential up")
	}
	return err
}

// Enter has the operator give a credential: at a hidden prompt, or else as the
// next line of standard input.
func Enter(ctx context.Context, call *command.Call, what string) (value string, err error) {
	if call.Ask != nil {
		value, err = call.Ask(ctx, "Enter "+what+": ", true)
	} else if call.Stdin != nil {
		value, err = firstLine(byteByByte{call.Stdin})
	}
	call.Conceal(value)
	if err == nil && value == "" {
		err = command.Errorf(command.InvalidArguments, "%s is empty", what).WithHint("type it at a terminal, or pipe it to standard input")
	}
	return value, err
}

// byteByByte leaves the next line for whoever reads next.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

func firstLine(r io.Reader) (string, error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, longest)
	lines.Scan()
	return lines.Text(), lines.Err()
}

func readVariable(name string) (string, error) {
	value := os.Getenv(name)
	if value == "" {
		return "", unreadable("the variable %s is not set", name).
			WithHint("export it; a running server has the environment that it was started with")
	}
	return value, nil
}

func readFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", unreadable("%s is not a regular file", path) // Opening a pipe would block.
	}
	file, err := os.Open(path)
	if err != nil {
		return "", unreadable("cannot read a credential: %v", err)
	}
	defer file.Close()
	value, err := firstLine(file)
	if err != nil || value == "" {
		return "", unreadable("the first line of %s is not a credential", path)
	}
	return value, nil
}

func unreadable(format string, args ...any) *command.Error {
	return command.Errorf(command.PreconditionFailed, format, args...)
}
