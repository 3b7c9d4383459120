package repos

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// guard keeps an agent from having git run what nobody has trusted.
func (w *worktree) guard(ctx context.Context) error {
	if trusted, err := w.apps.Trusted(ctx, w.Checkout.Root); trusted || err != nil {
		return err
	}
	w.git = w.git.WithConfig("core.fsmonitor=false")
	if cloned, err := w.store.InAgentClone(ctx, w.Checkout.Common); !cloned || err != nil {
		return err
	}
	// An agent chose every file here, so no relative path may lead to a program.
	w.git = w.git.WithConfig("submodule.recurse=false", "fetch.recurseSubmodules=false").WithEnv(absolutePath(w.call))
	hooks, set, err := w.git.Ask(ctx, "config", "--type=path", "core.hooksPath")
	if set && !filepath.IsAbs(hooks) {
		w.git = w.git.WithConfig("core.hooksPath=" + filepath.Join(w.Checkout.Common, "hooks"))
	}
	return err
}

// absolutePath is the caller's PATH variable, less its relative folders.
func absolutePath(call *command.Call) string {
	return "PATH=" + strings.Join(searchPath(call), string(filepath.ListSeparator))
}

func searchPath(call *command.Call) (folders []string) {
	for _, variable := range call.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			folders = filepath.SplitList(value)
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}
