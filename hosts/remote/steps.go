package remote

import (
	"context"
	_ "embed" // For the script.
	"errors"
	"io"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/berth/berth/command"
)

//go:embed steps.sh
var script string

const (
	// launcher is all that the login shell sees, and means the same in every one.
	launcher = "exec sh -s"
	// cleanUpPatience is how long a step that was stopped may take to undo its work.
	cleanUpPatience = 10 * time.Second
)

// Outcome is how a step ended, in the script's word for it.
type Outcome string

// The outcomes. After Exists and Failed, the host is as it was.
const (
	Done   Outcome = "done"
	NoGit  Outcome = "no-git"
	Exists Outcome = "exists"
	Failed Outcome = "failed"
	// Silent is a step that never began, or whose end was not heard.
	Silent Outcome = ""
)

// Report is what a step said.
type Report struct {
	Outcome Outcome
	// Value is what a step that is Done found out.
	Value string
	// Output is the end of its error output, not yet scrubbed.
	Output []string
}

// Check reports the version of the host's git.
func (c *Client) Check(ctx context.Context) (Report, error) { return c.step(ctx, nil, "check") }

// Clone clones into a new folder, whose path starts with / or ~/. An empty branch
// means the remote's default. When ctx ends, the clone is stopped and undone.
func (c *Client) Clone(ctx context.Context, url, path, branch string, progress func(string)) (Report, error) {
	words := []string{"clone", path}
	if branch != "" {
		words = append(words, "--branch="+branch)
	}
	return c.step(ctx, progress, append(words, "--", url)...)
}

func (c *Client) step(ctx context.Context, progress func(string), words ...string) (report Report, err error) {
	stdout, stderr := &tail{}, &tail{onLine: progress}
	ended := make(chan error, 1)
	go func() { ended <- c.run(ctx, words, stdout, stderr) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		hangUp := time.AfterFunc(cleanUpPatience, c.Close)
		err = <-ended
		hangUp.Stop()
	}

	report.Output = stderr.lines()
	for _, line := range stdout.lines() {
		if said, ok := strings.CutPrefix(line, "berth-outcome "); ok {
			outcome, value, _ := strings.Cut(said, " ")
			report.Outcome, report.Value = Outcome(outcome), value
		}
	}
	if report.Outcome != Silent {
		return report, nil
	}
	report.Output = append(stdout.lines(), report.Output...)
	return report, err
}

// run fails only if the connection does. The script's exit status means nothing.
func (c *Client) run(ctx context.Context, words []string, stdout, stderr io.Writer) error {
	session, err := c.ssh.NewSession()
	if err != nil {
		return command.Errorf(command.Unavailable, "the server gives no session: %v", err)
	}
	defer session.Close()
	session.Stdout, session.Stderr = stdout, stderr
	stdin, err := session.StdinPipe()
	if err != nil {
		return err
	}
	if err := session.Start(launcher); err != nil {
		return command.Errorf(command.Unavailable, "the server runs no command: %v", err)
	}
	_, _ = io.WriteString(stdin, script+callLine(words)) // If it has exited, its output says why.
	defer context.AfterFunc(ctx, func() { stdin.Close() })()
	err = session.Wait()
	if _, exited := errors.AsType[*ssh.ExitError](err); err != nil && !exited {
		return command.Errorf(command.Unavailable, "the connection was lost")
	}
	return nil
}

// callLine quotes for sh, in which nothing but a quote is special within quotes.
func callLine(words []string) string {
	var line strings.Builder
	for _, word := range words {
		line.WriteString("'" + strings.ReplaceAll(word, "'", `'\''`) + "' ")
	}
	return line.String() + "; exit\n"
}
