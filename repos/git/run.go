// Package git runs the real git, so that the user's configuration, hooks and
// signing apply, and reads the formats that it keeps stable for programs.
package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/command"
)

// OldestRelease is the first git with merge-tree --write-tree, the newest option that berth uses.
const OldestRelease = "2.38"

// grace is how long git has to remove its lock files before it is killed.
const grace = 2 * time.Second

// Runner runs git in one folder. Its With methods return a changed copy.
type Runner struct {
	dir     string
	env     []string
	options []string
	timeout time.Duration
	input   string
	limit   int64
	scrub   func(string) string
	login   *Login
	tell    func(string)
}

// In returns a call's runner for the top of a worktree. Each git that it runs
// is ended after timeout.
func In(dir string, call *command.Call, timeout time.Duration) Runner {
	return Runner{dir: dir, env: environment(dir, call.Env), timeout: timeout, scrub: call.Scrub}.WithConfig(
		"safe.bareRepository=explicit", "protocol.ext.allow=never",
		// Another worktree's git holds a shared ref only for a moment.
		"core.filesRefLockTimeout=5000", "core.packedRefsTimeout=5000",
	)
}

// WithConfig adds NAME=VALUE settings, which outrank the user's.
func (r Runner) WithConfig(settings ...string) Runner {
	for _, setting := range settings {
		r.options = append(slices.Clip(r.options), "-c", setting)
	}
	return r
}

// WithEnv adds NAME=VALUE variables.
func (r Runner) WithEnv(variables ...string) Runner {
	r.env = slices.Concat(r.env, variables)
	return r
}

// WithInput sets what git reads.
func (r Runner) WithInput(text string) Runner {
	r.input = text
	return r
}

// WithLimit stops git once it has written that many bytes, which is no error.
func (r Runner) WithLimit(bytes int) Runner {
	r.limit = int64(bytes)
	return r
}

// WithProgress hands tell the meters of a git that is run with --progress.
func (r Runner) WithProgress(tell func(string)) Runner {
	r.tell = tell
	return r
}

// Do is Run for a command whose output does not matter.
func (r Runner) Do(ctx context.Context, args ...string) error {
	_, err := r.Run(ctx, args...)
	return err
}

// Line is Run for a command that prints one line.
func (r Runner) Line(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// Ask is Line for a command that says no with status 1.
func (r Runner) Ask(ctx context.Context, args ...string) (answer string, yes bool, err error) {
	answer, err = r.Line(ctx, args...)
	if failure, ok := errors.AsType[*Failure](err); ok && failure.Status == 1 {
		return answer, false, nil
	}
	return answer, err == nil, err
}

// Run returns what git wrote to standard output. When git itself says that it
// failed, the error is a *Failure.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	if strings.ContainsRune(strings.Join(args, ""), 0) {
		return "", command.Errorf(command.InvalidArguments, "git takes no text that holds a NUL character")
	}
	limited, stop := context.WithTimeout(ctx, r.timeout)
	defer stop()
	var stdout strings.Builder
	var stderr tail
	cmd := exec.CommandContext(limited, "git", slices.Concat(r.options, args)...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.dir, r.env, &stderr
	meters := meter{tell: r.tell, rest: &stderr}
	if r.tell != nil {
		cmd.Stderr = &meters
	}
	// A session of its own leaves nothing a terminal to prompt on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// What a hook or ssh leaves running may keep standard error open.
	cmd.WaitDelay = time.Second
	if r.input != "" {
		cmd.Stdin = strings.NewReader(r.input)
	}
	if r.login != nil {
		offered, err := r.login.attach(cmd)
		if err != nil {
			return "", err
		}
		defer offered.Close()
	}
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	cmd.Cancel = func() error {
		endGroup(cmd.Process.Pid)
		return pipe.Close()
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return "", command.Errorf(command.PreconditionFailed, "git is not installed").WithHint("install git %s or later", OldestRelease)
	} else if err != nil {
		return "", err
	}

	var source io.Reader = pipe
	if r.limit > 0 {
		source = io.LimitReader(pipe, r.limit)
	}
	read, readErr := io.Copy(&stdout, source)
	full := r.limit > 0 && read == r.limit
	if full {
		stop()
	}
	err = cmd.Wait()
	meters.flush()
	switch {
	case full, readErr == nil && cmd.ProcessState.Success():
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", command.Errorf(command.Timeout, "git %s did not end within %s, and was stopped", args[0], r.timeout).
			WithHint("if it needs longer, raise gitTimeout with berth profile set")
	case cmd.ProcessState.Success():
		return "", errors.Join(readErr, err)
	}
	return stdout.String(), newFailure(args[0], cmd.ProcessState.ExitCode(), r.scrub(cmp.Or(stderr.String(), stdout.String())))
}

// endGroup ends the process group that git leads. The kernel gives its number
// to no other process while a member is left.
func endGroup(leader int) {
	if syscall.Kill(-leader, syscall.SIGTERM) != nil {
		return
	}
	for deadline := time.Now().Add(grace); syscall.Kill(-leader, 0) == nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-leader, syscall.SIGKILL) // It fails only if none is left.
			return
		}
	}
}

// fields splits what git wrote with -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Literal turns paths from the top of the worktree into pathspecs that match
// nothing else. GIT_LITERAL_PATHSPECS would do that for the hooks' globs too.
func Literal(paths []string) []string { return withMagic(":(top,literal)", paths) }

func withMagic(magic string, paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = magic + path
	}
	return specs
}
