package secret

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/command"
)

// commandPatience leaves a person time to approve a password manager's dialog.
const commandPatience = 30 * time.Second

func readCommand(ctx context.Context, call *command.Call, line string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, commandPatience)
	defer cancel()
	var stdout, stderr head
	cmd := exec.CommandContext(limited, "/bin/sh", "-c", line)
	// The caller's folder may be a stranger's repository.
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", &stdout, &stderr, time.Second
	// In a session of its own it has no terminal to prompt on, and ends with its children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()

	value, unfit := firstLine(bytes.NewReader(stdout))
	call.Conceal(value)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", command.Errorf(command.Timeout, "the credential's command did not finish within %v", commandPatience)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // An agent that it started may hold the pipes.
		complaint, _, _ := strings.Cut(call.Scrub(strings.TrimSpace(string(stderr))), "\n")
		return "", unreadable("the credential's command failed (%v): %.300s", err, complaint).WithHint("it runs with no terminal, and cannot prompt")
	case unfit != nil || value == "":
		return "", unreadable("the credential's command printed no credential on its first line")
	}
	return value, nil
}

// head keeps the start of an output.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), longest-len(*h))]...)
	return len(p), nil
}
