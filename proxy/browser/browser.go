// Package browser gets a link into a person's browser.
package browser

import (
	"cmp"
	"context"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/command"
)

// patience is how long an opener has to fail. One that runs longer has become
// the browser.
const patience = time.Second

// Open hands a link to $BROWSER, or else to the desktop's opener.
func Open(ctx context.Context, env []string, link string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	// xdg-open knows the fuller forms of the variable: lists, arguments and %s.
	if chosen := launch.Getenv(env, "BROWSER"); !strings.ContainsAny(chosen, ": ") {
		opener = cmp.Or(chosen, opener)
	}
	cmd := exec.Command(opener, link)
	cmd.Env, cmd.SysProcAttr = env, &syscall.SysProcAttr{Setsid: true}
	err := cmd.Start()
	if err == nil {
		exited := make(chan error, 1)
		go func() { exited <- cmd.Wait() }() // A browser is meant to outlive us.
		select {
		case err = <-exited:
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
	if err != nil {
		return command.Errorf(command.CommandFailed, "cannot open a browser with %s: %v", opener, err).
			WithHint("add --print to get the link, or set BROWSER")
	}
	return nil
}
