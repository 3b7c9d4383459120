package hosts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/hosts/remote"
)

// checkPatience is how long a host may take to say which git it has.
const checkPatience = 30 * time.Second

type testInput struct {
	choice
	Fingerprints []string `json:"fingerprints,omitempty" flag:"fingerprint" jsonschema:"accept a new host key that has this SHA256:… fingerprint; repeat it for a jump host"`
	sources
	Yes bool `json:"yes,omitempty" flag:"yes" jsonschema:"let an imported host use the credentials and SSH configuration that its file named"`
}

// Tested is a host that has passed its test.
type Tested struct {
	Host
	Git string `json:"git"`
}

func (s *Service) testCommand() *command.Command {
	return command.New(command.Spec{
		Name: "test_ssh_host", Shell: "hosts test", Summary: "Connect to a host and check for git, which lets it be used",
		Description: "At a terminal it shows a new host key for you to accept, and asks for a password or passphrase that is needed. " +
			"A changed host key is always refused. Credentials are saved only if the test passes.",
		Examples: []string{"berth hosts test staging", "berth hosts test staging --fingerprint SHA256:…", "berth hosts test staging --password-from keyring"},
		Risk:     command.Write,
	}, s.test, func(v *command.View, tested Tested) {
		v.Line(command.Strong.Of(tested.Name), command.Good.Of(" is available"), command.Plain.Of(", with "+tested.Git+"."))
	})
}

func (s *Service) test(ctx context.Context, call *command.Call, in testInput) (Tested, error) {
	host, err := s.find(ctx, call, in.Name)
	if err != nil {
		return Tested{}, err
	}
	if err := confirmImported(ctx, call, host, in.Yes); err != nil {
		return Tested{}, err
	}
	credentials := credentialsOf(call, host)
	if err := credentials.choose(ctx, in.sources); err != nil {
		return Tested{}, err
	}
	version, err := gitVersion(ctx, credentials, in.Fingerprints)
	if err != nil {
		s.noteAvailable(ctx, host, false)
		return Tested{}, err
	}
	host.Available = true
	return Tested{shown(host), version}, credentials.save(ctx, func(host db.Host) error { return s.store.PassHost(ctx, host) })
}

// noteAvailable ignores a call that was interrupted, which says nothing of the host.
func (s *Service) noteAvailable(ctx context.Context, host db.Host, available bool) {
	if ctx.Err() == nil {
		_ = s.store.SetHostAvailable(ctx, host, available) // What happened on the host is the call's outcome.
	}
}

// confirmImported shows what a stranger's file would have berth read or run. A
// script needs no yes for a host that sends no credential and runs no program.
func confirmImported(ctx context.Context, call *command.Call, host db.Host, agreed bool) error {
	harmless := host.PasswordFrom == "" && host.PassphraseFrom == "" && (host.SSHConfig == "" || host.SSHConfig == os.DevNull)
	if !host.Imported || agreed || harmless && call.Ask == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("%s was imported. Testing it connects to %s.", host.Name, host.Address)}
	for _, use := range [][2]string{
		{"It sends the password from", host.PasswordFrom}, {"It takes a passphrase from", host.PassphraseFrom},
		{"It logs in with", host.Identity}, {"It trusts the host keys in", host.KnownHosts}, {"It obeys", host.SSHConfig},
	} {
		if use[1] != "" {
			lines = append(lines, fmt.Sprintf("%s %q.", use[0], use[1]))
		}
	}
	if yes, err := call.Confirm(ctx, strings.Join(lines, "\n")+"\nGo on?"); err != nil || yes {
		return err
	}
	refusal := command.Errorf(command.PreconditionFailed, "%s was not tested", host.Name)
	if call.Ask != nil {
		return refusal
	}
	return refusal.WithDetails(importDetails{lines}, lines...).WithHint("if you trust what it would use, repeat the command with --yes")
}

func gitVersion(ctx context.Context, c *credentials, fingerprints []string) (string, error) {
	client, err := dialAsOperator(ctx, c, fingerprints)
	if err != nil {
		return "", explainLogin(c.host, err)
	}
	defer client.Close()
	patience := min(checkPatience, timeoutOf(c.host))
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	report, err := client.Check(limited)
	switch {
	case report.Outcome == remote.Done:
		return report.Value, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", command.Errorf(command.Timeout, "%s did not run git within %v", c.host.Name, patience)
	}
	return "", explainStep(c.call, c.host, report, err)
}

// dialAsOperator dials again each time that the operator supplies what was lacking.
func dialAsOperator(ctx context.Context, c *credentials, fingerprints []string) (*remote.Client, error) {
	var accepted []string
	for {
		limited, cancel := context.WithTimeout(ctx, timeoutOf(c.host))
		client, err := remote.Dial(limited, c.target())
		cancel()
		switch unknown, isUnknown := errors.AsType[*remote.UnknownKey](err); {
		case isUnknown && !slices.Contains(accepted, unknown.Server):
			accepted, err = append(accepted, unknown.Server), acceptKey(ctx, c.call, unknown, fingerprints)
		case errors.Is(err, remote.ErrNeedsPassword) && c.call.Ask != nil:
			err = c.enter(ctx, &c.password)
		case errors.Is(err, remote.ErrNeedsPassphrase) && c.call.Ask != nil:
			err = c.enter(ctx, &c.passphrase)
		default:
			return client, err
		}
		if err != nil {
			return nil, err
		}
	}
}

// acceptKey asks nobody if fingerprints were given: a key that has none of them is wrong.
func acceptKey(ctx context.Context, call *command.Call, unknown *remote.UnknownKey, fingerprints []string) error {
	if len(fingerprints) > 0 {
		if slices.Contains(fingerprints, unknown.Fingerprint()) {
			return unknown.Accept()
		}
		return command.Errorf(command.PreconditionFailed, "%v, and is not one that --fingerprint gave", unknown).
			WithHint("find out why before you accept it; a server with several kinds of key shows this kind")
	}
	question := fmt.Sprintf("The host key of %s is new:\n  %s %s\nAccept it, and add it to %s?", unknown.Server, unknown.Kind(), unknown.Fingerprint(), unknown.File)
	if yes, err := call.Confirm(ctx, question); err != nil {
		return err
	} else if !yes {
		return unknown
	}
	return unknown.Accept()
}
