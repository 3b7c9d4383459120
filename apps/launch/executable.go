package launch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// LookPath finds an executable in the PATH of environ, and then in dir.
// exec.LookPath would search the PATH of this process.
func LookPath(name string, environ []string, dir string) (string, error) {
	within := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	if strings.Contains(name, "/") {
		path, err := exec.LookPath(within(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", failure("the executable %q does not exist in %s", name, dir).
				WithHint(`build it in "install", or correct the command`)
		case err != nil:
			return "", failure("%q is not executable", name).WithHint("run chmod +x on it, or name its interpreter in the command")
		}
		return path, nil
	}
	for _, folder := range append(filepath.SplitList(Getenv(environ, "PATH")), dir) {
		if path, err := exec.LookPath(within(filepath.Join(folder, name))); err == nil {
			return path, nil
		}
	}
	missing := failure("the executable %q is not in PATH", name)
	if _, err := os.Stat(filepath.Join(dir, "node_modules", ".bin", name)); err == nil {
		return "", missing.WithHint("it is one of the project's packages: run it as \"npx %s\"", name)
	}
	return "", missing.WithHint("install it, or run berth up from a shell whose PATH has it")
}

// ExecFailure explains why the kernel refused an executable that exists.
func ExecFailure(name string, err error) error {
	refused := failure("cannot run %q: %v", name, err)
	switch {
	case errors.Is(err, syscall.ENOENT):
		return failure("cannot run %q: its interpreter does not exist", name).
			WithHint("check its #! line, and that it is saved with LF and not CRLF line ends")
	case errors.Is(err, syscall.ENOEXEC):
		return refused.WithHint("a script needs a #! line at its very start")
	case errors.Is(err, syscall.E2BIG):
		return refused.WithHint("the system limits each argument and variable, on Linux to 128 KiB")
	}
	return refused
}

// CheckFirstProgram checks that the plan can begin. An install may make what the
// command needs, so nothing is known of a command that has one.
func (p Plan) CheckFirstProgram() error {
	first := p.Command
	if len(p.Install) > 0 {
		first = p.Install
	}
	_, err := LookPath(first[0], p.Env, p.Dir)
	return err
}
