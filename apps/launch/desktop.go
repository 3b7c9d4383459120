package launch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/home"
)

const libraryPath = "LD_LIBRARY_PATH"

// DesktopEnv is a desktop app's environment, but for its display. configHome is
// its XDG_CONFIG_HOME unless it declares one, and imported is a list of folders
// that comes after any libraries that it declares.
func (s Stack) DesktopEnv(plan Plan, configHome, imported string) []string {
	env := variablesOf(plan.Env)
	if Getenv(plan.Own, "XDG_CONFIG_HOME") == "" {
		env["XDG_CONFIG_HOME"] = configHome
	}
	var folders []string
	for _, list := range []string{Getenv(plan.Own, libraryPath), imported, env["NIX_"+libraryPath], Getenv(s.Inherited, libraryPath)} {
		for _, folder := range filepath.SplitList(list) {
			if folder != "" && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	if len(folders) > 0 {
		env[libraryPath] = strings.Join(folders, string(filepath.ListSeparator))
	}
	return env.entries()
}

// NixShell is a shell.nix, whose libraries a desktop app is given.
type NixShell struct {
	// Plan has nix-shell write them to Cache.
	Plan Plan
	// Cache is named for the file's place and content.
	Cache string
}

// FindNixShell looks at and above the workspace. It finds none without nix-shell.
func (s Stack) FindNixShell(cacheDir string) (_ NixShell, found bool) {
	env := inherit(s.Inherited)
	delete(env, libraryPath) // The cache must hold nothing of one starter's.
	for dir := s.Workspace.Path; ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, "shell.nix")
		if content, err := os.ReadFile(file); err == nil {
			cache := filepath.Join(cacheDir, "nix-"+home.Hash(file+"\x00"+string(content)))
			env["BERTH_NIX_CACHE"], env["PWD"] = cache, dir
			plan := Plan{Dir: dir, Env: env.entries(), Secrets: secretsIn(nil, env),
				Command: []string{"nix-shell", file, "--run", `printf '%s\n' "${LD_LIBRARY_PATH-}" >"$BERTH_NIX_CACHE"`}}
			return NixShell{plan, cache}, plan.CheckFirstProgram() == nil
		}
		if dir == filepath.Dir(dir) {
			return NixShell{}, false
		}
	}
}

// Libraries reads the cache, which does not count once Nix has collected a part of it.
func (n NixShell) Libraries() (list string, cached bool) {
	content, _ := os.ReadFile(n.Cache)
	list, cached = strings.CutSuffix(string(content), "\n")
	return list, cached && !slices.ContainsFunc(filepath.SplitList(list), isCollected)
}

func isCollected(folder string) bool {
	const store = "/nix/store/"
	within, inStore := strings.CutPrefix(folder, store)
	item, _, _ := strings.Cut(within, "/")
	_, err := os.Stat(store + item)
	return inStore && errors.Is(err, fs.ErrNotExist)
}
