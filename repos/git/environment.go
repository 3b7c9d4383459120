package git

import (
	"path/filepath"
	"slices"
	"strings"
)

// environment is the caller's, made safe for running git in dir.
func environment(dir string, caller []string) []string {
	return append(slices.DeleteFunc(slices.Clone(caller), withheld),
		// If dir's .git is broken, git must not act on a repository above it.
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(dir),
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"GIT_EDITOR=:", "GIT_SEQUENCE_EDITOR=:",
		// Failures are told apart by their words. LC_ALL would cost the hooks UTF-8.
		"LANGUAGE=en",
	)
}

func withheld(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	switch name {
	// A berth that a hook started has these, which point at the hook's repository.
	case "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
		"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS":
		return true
	// These offer a place to ask for a passphrase.
	case "GPG_TTY", "DISPLAY", "WAYLAND_DISPLAY", "SSH_ASKPASS":
		return true
	}
	// A trace can print credentials.
	return strings.HasPrefix(name, "GIT_TRACE") || name == "GIT_CURL_VERBOSE" ||
		strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS")
}

// Without keeps the named variables from git, and so from its hooks.
func (r Runner) Without(names []string) Runner {
	r.env = slices.DeleteFunc(slices.Clone(r.env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
	return r
}
