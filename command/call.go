package command

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/redact"
)

// Caller is who makes a call, as the door that they came through knows them.
// The zero value is an agent with no folder.
type Caller struct {
	// Operator is true for the person at the shell or the dashboard, and for nobody else.
	Operator bool
	// Remote is true for a call over HTTP.
	Remote bool
	// OverTLS is true for one through the listener for other machines.
	OverTLS bool
	// Dir is the caller's absolute folder, if it is known.
	Dir string
	// Env is the environment of whatever the call starts.
	Env []string
	// Profile is the profile asked for; empty means the active one.
	Profile string
	// Patience, if set, is how long after its start a call gives up waiting.
	Patience time.Duration
	// Reading is true when a person reads the result as text, so that it need
	// not fit in MaxReplyBytes.
	Reading bool

	// Stdin and Trailing come from the operator's shell.
	Stdin    io.Reader
	Trailing []string
	// HandOver, which only the operator's shell sets, has berth's process become
	// another program once the call is over.
	HandOver func(*exec.Cmd)
	// Ask puts a question to the operator, and returns the line that they type,
	// which does not show if it is hidden. It is nil when there is no terminal.
	Ask func(ctx context.Context, question string, hidden bool) (string, error)
	// Present is set by a door with no terminal that knows a person to have read
	// and chosen this very call, as a page does.
	Present bool

	// Canvas, if set, takes the picture of a result.
	Canvas *Canvas

	// OnProgress, if set, is told what long work is doing. It is never called
	// concurrently, nor after the call has returned.
	OnProgress func(message string)
	// OnHandled, if set, is told how long the handler alone took. For a write that
	// outlasts the caller's patience, that is after the call has returned.
	OnHandled func(took time.Duration)
	// Admit, if set, holds a write until it may run.
	Admit func(context.Context) (release func(), err error)
}

// Timing is a handler's time, in the form of a Server-Timing header.
func Timing(took time.Duration) string { return fmt.Sprintf("handler;dur=%.3f", took.Seconds()*1000) }

// Call is one call of a command, as its handler sees it.
type Call struct {
	Caller
	// Command is the spec of the command that was called.
	Command *Spec

	began       time.Time
	workspaceID string
	revealed    bool
	wrote       bool

	mu      sync.Mutex
	secrets []string
}

// Progress tells the caller what the call is doing, if they want to know.
func (c *Call) Progress(message string) {
	if c.OnProgress != nil {
		c.OnProgress(c.scrubber().Text(message))
	}
}

// Confirm asks the operator for a yes. Without a terminal the answer is no.
func (c *Call) Confirm(ctx context.Context, question string) (bool, error) {
	if c.Ask == nil {
		return false, nil
	}
	answer, err := c.Ask(ctx, question+" [y/N] ", false)
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", err
}

// Role names the caller in a record.
func (c *Caller) Role() string {
	if c.Operator {
		return "operator"
	}
	return "agent"
}

// Attended reports whether the operator is there in person, and so may approve.
func (c *Caller) Attended() bool { return c.Operator && (c.Ask != nil || c.Present) }

// Waiting returns the context for a wait, which ends with the caller's patience.
func (c *Call) Waiting(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.Patience == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, c.began.Add(c.Patience))
}

// Path resolves a path that the caller gave against their folder.
func (c *Caller) Path(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Dir, path)
}

// ActsOn files the call under a workspace in the timeline.
func (c *Call) ActsOn(workspaceID string) { c.workspaceID = workspaceID }

// Writes puts on the timeline this call of a command that otherwise only reads.
func (c *Call) Writes() { c.wrote = true }

// Conceal keeps a credential out of the call's result, error, progress and event.
func (c *Call) Conceal(secret string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secrets = append(c.secrets, secret)
}

// Scrub is for text that will be cut, stored or shared, and so must lose what
// was concealed before the call's reply does.
func (c *Call) Scrub(text string) string { return c.scrubber().Text(text) }

// ScrubJSON is Scrub for a JSON document.
func (c *Call) ScrubJSON(doc []byte) []byte { return c.scrubber().JSON(doc) }

func (c *Call) scrubber() redact.Scrubber {
	c.mu.Lock()
	defer c.mu.Unlock()
	return redact.New(c.secrets...)
}

// Reveal exempts the result from scrubbing, because handing over a secret is
// what it is for.
func (c *Call) Reveal() { c.revealed = true }
