package repos

import (
	"net/url"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/repos/git"
)

// toRemote is the one place where a git that contacts address is set up. It
// conceals the passwords that git may use, since a remote can echo one in
// words that give it no shape.
func toRemote(call *command.Call, runner git.Runner, config git.Config, address string) git.Runner {
	concealPassword(call, address)
	for key, value := range config {
		concealPassword(call, value)
		concealPassword(call, strings.TrimPrefix(key, "url.")) // url.BASE.insteadOf
		if strings.HasSuffix(key, ".extraheader") {
			call.Conceal(value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	return runner
}

func concealPassword(call *command.Call, text string) {
	_, rest, _ := strings.Cut(text, "://")
	userinfo := rest[:max(0, strings.LastIndexByte(rest, '@'))]
	if _, password, given := strings.Cut(userinfo, ":"); given {
		decoded, _ := url.PathUnescape(password) // If it is malformed, the remote gets it as it is.
		call.Conceal(password)
		call.Conceal(decoded)
	}
}

func (w *worktree) toRemote(config git.Config, remote string) git.Runner {
	return toRemote(w.call, w.git, config, config["remote."+remote+".url"])
}

func (w *worktree) noRemote() error {
	return command.Errorf(command.PreconditionFailed, "%s has no remote, or several and none named origin", w.Path).WithHint("add one with git remote add origin URL")
}
