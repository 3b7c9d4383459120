package git

import (
	"fmt"
	"os"
	"os/exec"
)

// Login is a user and a password for one origin, as in https://HOST.
type Login struct{ Origin, User, Password string }

// The helper drains a pipe, so git has taken the password before it runs a hook.
// Whoever asks later, such as a hook or git-lfs, gets what the user's own helpers
// say. Those are never asked to store anything.
const (
	loginDescriptor = 7
	loginHelper     = `!f() { test "$1" = get || return 0; grep . 2>/dev/null <&7 || { unset GIT_CONFIG_PARAMETERS; git credential fill; }; }; f`
)

// WithLogin lets git log in at one origin. The password is in no argument,
// variable or file.
func (r Runner) WithLogin(login *Login) Runner {
	if r.login = login; login == nil {
		return r
	}
	key := "credential." + login.Origin + ".helper="
	return r.WithConfig(key, key+loginHelper) // An empty helper drops those before it.
}

// attach gives cmd the pipe, which the caller must close once cmd has started.
func (l *Login) attach(cmd *exec.Cmd) (*os.File, error) {
	pipe, feed, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer feed.Close()
	if _, err := fmt.Fprintf(feed, "username=%s\npassword=%s\n", l.User, l.Password); err != nil {
		pipe.Close()
		return nil, err
	}
	const firstExtra = 3
	cmd.ExtraFiles = append(make([]*os.File, loginDescriptor-firstExtra), pipe)
	return pipe, nil
}
