package hosts

import (
	"errors"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/hosts/remote"
)

type keyDetails struct {
	Server      string `json:"server"`
	Fingerprint string `json:"fingerprint"`
}

type importDetails struct {
	Uses []string `json:"uses"`
}

type outputDetails struct {
	Output []string `json:"output"`
}

// explainLogin says how the operator supplies what a connection lacked.
func explainLogin(host db.Host, err error) error {
	lacking := command.Errorf(command.PreconditionFailed, "cannot log in to %s: %v", host.Name, err)
	switch unknown, isUnknown := errors.AsType[*remote.UnknownKey](err); {
	case isUnknown:
		return lacking.WithDetails(keyDetails{unknown.Server, unknown.Fingerprint()}).
			WithHint("check the fingerprint with the server's owner; the operator accepts it with berth hosts test, at a terminal or with --fingerprint")
	case errors.Is(err, remote.ErrNeedsPassword):
		return lacking.WithHint("add a key to ssh-agent, or run berth hosts test with --password-from %s", sourceForms)
	case errors.Is(err, remote.ErrNeedsPassphrase):
		return lacking.WithHint("add the key to ssh-agent, or run berth hosts test with --passphrase-from %s", sourceForms)
	}
	return err
}

// explainStep is for a step that did not get as far as git.
func explainStep(call *command.Call, host db.Host, report remote.Report, err error) *command.Error {
	failure := command.Errorf(command.PreconditionFailed, "%s did not run berth's commands", host.Name).
		WithHint("the account needs a login shell that can start sh and git")
	switch {
	case err != nil:
		failure = command.AsError(err)
	case report.Outcome == remote.NoGit:
		failure = command.Errorf(command.PreconditionFailed, "%s has no git", host.Name).
			WithHint("install it there, in the PATH of a shell that is not interactive")
	}
	return quoting(call, failure, report)
}

// quoting adds what the host said. That is scrubbed here, and as a whole, since a
// key spans lines.
func quoting(call *command.Call, failure *command.Error, report remote.Report) *command.Error {
	if len(report.Output) == 0 {
		return failure
	}
	lines := strings.Split(call.Scrub(strings.Join(report.Output, "\n")), "\n")
	return failure.WithDetails(outputDetails{lines}, lines...)
}
