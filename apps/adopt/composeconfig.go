package adopt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// composeConfig has Compose itself merge the files, with their anchors, includes and
// extends. Its library would add over a millisecond to the start of every berth command.
func (d *draft) composeConfig(ctx context.Context, files []string) ([]byte, error) {
	args := d.findCompose(ctx)
	if args == nil {
		return nil, command.Errorf(command.Unavailable, "reading %s takes Docker Compose 2.26 or later", files[0]).
			WithHint("install it, or name the other files to read with --from")
	}
	for _, file := range files {
		args = append(args, "--file", filepath.Join(d.root, file))
	}
	args = append(args, "--project-name=berth", "--env-file="+os.DevNull,
		"config", "--format=json", "--no-interpolate", "--no-normalize", "--no-path-resolution", "--no-consistency")
	output, err := d.run(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		d.unreadable(listed(files), composeError(strings.ReplaceAll(string(exit.Stderr), d.root+"/", "")))
		return nil, d.fault
	}
	return output, err
}

// composeError is Compose's complaint in one line. One about an env file is cut
// short, since it goes on to quote the value.
func composeError(stderr string) error {
	lines := slices.DeleteFunc(strings.Split(stderr, "\n"), func(line string) bool { return strings.Contains(line, "level=warning") })
	text := strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	aboutEnvFile := regexp.MustCompile(`(failed to (?:read|load) [^:]+(?:: line \d+)?):.*`)
	return errors.New(aboutEnvFile.ReplaceAllString(text, "$1; docker compose config says why"))
}

// findCompose passes over the versions that copy env files into their output.
func (d *draft) findCompose(ctx context.Context) []string {
	for _, compose := range [][]string{{"docker", "compose"}, {"docker-compose"}} {
		version, _ := d.run(ctx, append(compose, "version", "--short")...) // With none, the next is tried.
		var major, minor int
		_, _ = fmt.Sscanf(strings.TrimPrefix(string(version), "v"), "%d.%d", &major, &minor) // A build from source says "dev".
		if major > 2 || major == 2 && minor >= 26 || strings.TrimSpace(string(version)) == "dev" {
			return compose
		}
	}
	return nil
}
