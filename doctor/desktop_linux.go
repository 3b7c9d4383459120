package doctor

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/xvfb"
)

func (e exam) xvfb(ctx context.Context) Check { return e.tryProgram(ctx, xvfb.ServerPart(), "-help") }
func (e exam) dbus(ctx context.Context) Check { return e.tryProgram(ctx, xvfb.BusPart(), "--version") }

// tryProgram runs a display's program with a flag that makes it exit at once.
func (e exam) tryProgram(ctx context.Context, part xvfb.Part, flag string) Check {
	path, err := launch.LookPath(part.Name, e.call.Env, "/")
	if err != nil {
		return missing(part)
	}
	cmd := exec.CommandContext(ctx, path, flag)
	cmd.Env, cmd.WaitDelay = e.call.Env, time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		complaint, _, _ := strings.Cut(string(output), "\n")
		return Warning.because("%s does not run: %.200s", path, cmp.Or(complaint, err.Error())).withFix("reinstall the package %s", part.Package)
	}
	return OK.because("%s", path)
}

// accessibility looks where a display's session bus will look for AT-SPI, since
// asking a bus would mean starting one.
func (e exam) accessibility(context.Context) Check {
	env := e.call.Env
	dirs := append(filepath.SplitList(cmp.Or(launch.Getenv(env, "XDG_DATA_DIRS"), "/usr/local/share:/usr/share")),
		cmp.Or(launch.Getenv(env, "XDG_DATA_HOME"), filepath.Join(launch.Getenv(env, "HOME"), ".local", "share")))
	if bus, err := launch.LookPath(xvfb.BusPart().Name, env, "/"); err == nil {
		bus, _ = filepath.EvalSymlinks(bus) // It was just found.
		dirs = append(dirs, filepath.Join(bus, "..", "..", "share"))
	}
	for _, dir := range dirs {
		service := filepath.Join(dir, "dbus-1", "services", "org.a11y.Bus.service")
		if _, err := os.Stat(service); err == nil {
			return OK.because("%s", service)
		}
	}
	return missing(xvfb.AccessibilityPart())
}

func missing(part xvfb.Part) Check {
	return Absent.because("%s is not installed; only desktop apps need it", part.Name).withFix("%s", part.Hint())
}
