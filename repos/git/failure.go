package git

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

const (
	keptBytes = 64 << 10
	keptLines = 40
)

// tail keeps the end of what is written to it.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*keptBytes {
		t.kept, t.cut = slices.Clone(t.kept[len(t.kept)-keptBytes:]), true
	}
	return len(p), nil
}

// String drops a line that lost its start, since half a secret has no shape.
func (t *tail) String() string {
	if !t.cut {
		return string(t.kept)
	}
	_, whole, _ := bytes.Cut(t.kept, []byte("\n"))
	return string(whole)
}

// Failure is a git that exited with a status other than 0. It unwraps to the
// *command.Error that explains it.
type Failure struct {
	Verb   string
	Status int
	// Output is the last lines of standard error, scrubbed.
	Output []string
	// Hook is the hook that stopped it, where that is known.
	Hook string
}

// failureDetails go with the error.
type failureDetails struct {
	Hook   string   `json:"hook,omitempty"`
	Output []string `json:"output"`
}

func newFailure(verb string, status int, stderr string) *Failure {
	lines := []string{}
	for line := range strings.FieldsFuncSeq(stderr, func(r rune) bool { return r == '\n' || r == '\r' }) {
		// Git's hints are for a person who may force things.
		if line = strings.TrimRight(line, " "); line != "" && !strings.HasPrefix(line, "hint:") {
			lines = append(lines, fmt.Sprintf("%.1000s", line))
		}
	}
	return &Failure{Verb: verb, Status: status, Output: lines[max(0, len(lines)-keptLines):]}
}

func (f *Failure) Error() string { return f.Unwrap().Error() }

// Says reports whether the output holds any of the phrases.
func (f *Failure) Says(phrases ...string) bool { return f.line(phrases...) != "" }

// line is the first line with the first of the phrases that any line has.
func (f *Failure) line(phrases ...string) string {
	for _, phrase := range phrases {
		if i := slices.IndexFunc(f.Output, func(line string) bool { return strings.Contains(line, phrase) }); i >= 0 {
			return strings.TrimLeft(f.Output[i], " !")
		}
	}
	return ""
}

func (f *Failure) Unwrap() error {
	var excerpt []string
	for _, line := range f.Output {
		excerpt = append(excerpt, "│ "+line)
	}
	return f.explain().WithDetails(failureDetails{f.Hook, f.Output}, excerpt...)
}

func (f *Failure) explain() *command.Error {
	last := "it gave no reason"
	if len(f.Output) > 0 {
		last = f.Output[len(f.Output)-1]
	}
	if f.Hook != "" {
		return command.Errorf(command.CommandFailed, "the %s hook stopped git %s: %s", f.Hook, f.Verb, last).
			WithHint("fix what it reports; no argument skips a hook")
	}
	for _, known := range []struct {
		code       command.Code
		what, hint string
		phrases    []string
	}{
		{command.Conflict, "met another git's lock", "wait for that git to end; if none runs, the user can delete the lock file",
			[]string{".lock': File exists"}},
		{command.Conflict, "was refused", "pull, and push again; berth never forces a push",
			[]string{"! [rejected]"}},
		{command.CommandFailed, "was refused by the remote", "",
			[]string{"! [remote rejected]"}},
		{command.PreconditionFailed, "needs a password or a key, and berth never prompts", "run berth accounts add, set up a credential helper, or add the key to ssh-agent",
			[]string{"terminal prompts disabled", "Authentication failed", "Permission denied ("}},
		{command.PreconditionFailed, "does not know the host's key, and berth never prompts", "connect once with ssh, and check the fingerprint",
			[]string{"Host key verification failed"}},
		{command.PreconditionFailed, "needs a signature, and berth never prompts for a passphrase", "unlock the signing key in its agent",
			[]string{"failed to sign", "failed to write commit object"}},
		{command.PreconditionFailed, "does not know who commits", "set user.name and user.email with git config",
			[]string{"identity unknown"}},
		{command.PreconditionFailed, "would lose uncommitted changes", "commit them first",
			[]string{"would be overwritten", "would be removed"}},
		{command.PreconditionFailed, "finds that the changes cancel out", "",
			[]string{"nothing to commit", "no changes added to commit", "nothing added to commit"}},
		{command.PreconditionFailed, "is set to fast-forward only", "the branches have diverged; the user must reconcile them",
			[]string{"Not possible to fast-forward"}},
		{command.PreconditionFailed, "finds no common history", "",
			[]string{"unrelated histories"}},
		{command.Conflict, "met a branch that is in the way", "choose another name",
			[]string{"a branch named", "exists; cannot create", "already checked out", "already used by worktree"}},
		{command.PreconditionFailed, "does not find the branch on the remote", "",
			[]string{"couldn't find remote ref", "not found in upstream"}},
		{command.Unavailable, "cannot reach the remote", "check the address and the network",
			[]string{"Could not resolve host", "Connection refused", "Failed to connect", "unable to connect", "Connection timed out"}},
	} {
		if line := f.line(known.phrases...); line != "" {
			return command.Errorf(known.code, "git %s %s: %s", f.Verb, known.what, line).WithHint("%s", known.hint)
		}
	}
	if line := f.line("fatal: ", "error: "); line != "" {
		last = strings.TrimPrefix(strings.TrimPrefix(line, "fatal: "), "error: ")
	}
	return command.Errorf(command.CommandFailed, "git %s failed: %s", f.Verb, last)
}
