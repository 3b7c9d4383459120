package adopt

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/textfile"
	"github.com/berth/berth/command"
)

// Every path of a draft is relative to its root.

func (d *draft) has(file string) bool {
	_, err := os.Stat(filepath.Join(d.root, file))
	return err == nil
}

// present keeps the files that exist.
func (d *draft) present(files ...string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !d.has(file) })
}

func (d *draft) first(files ...string) string { return cmp.Or(d.present(files...)...) }

func (d *draft) glob(dir, pattern string) []string {
	files, _ := fs.Glob(os.DirFS(filepath.Join(d.root, dir)), filepath.Clean(pattern)) // A bad pattern matches nothing.
	for i := range files {
		files[i] = filepath.Join(dir, files[i])
	}
	return files
}

// local resolves a path that is given in dir.
func (d *draft) local(dir, path string) (_ string, inside bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(d.root, dir, path)
	} else if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(resolved, filepath.Base(path))
	}
	path, err := filepath.Rel(d.root, path)
	return path, err == nil && filepath.IsLocal(path)
}

// read gives no text for a file that cannot be read, and fails the draft.
func (d *draft) read(file string) string {
	text, err := textfile.Read(filepath.Join(d.root, file))
	if err != nil {
		d.unreadable(file, err)
	}
	return text
}

// peek is read for a file that only refines a guess.
func (d *draft) peek(file string) string {
	text, _ := textfile.Read(filepath.Join(d.root, file))
	return text
}

func (d *draft) unreadable(file string, cause error) {
	if d.fault == nil {
		d.fault = command.Errorf(command.PreconditionFailed, "cannot read %s: %.300v", file, cause).
			WithHint("correct the file and run berth init again, or name other files with --from")
	}
}

// run gives the output of a program of the caller's PATH. That gets hardly any
// variable, since some versions of Compose copy them into their output.
func (d *draft) run(ctx context.Context, args ...string) ([]byte, error) {
	path, err := launch.LookPath(args[0], d.env, "/")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args[1:]...)
	cmd.Dir = d.root
	for _, name := range []string{"PATH", "HOME", "DOCKER_CONFIG"} {
		cmd.Env = append(cmd.Env, name+"="+launch.Getenv(d.env, name))
	}
	return cmd.Output()
}
