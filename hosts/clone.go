package hosts

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/hosts/remote"
	"github.com/berth/berth/repos"
	"github.com/berth/berth/repos/remoteurl"
)

const (
	longestPath    = 512
	longestSegment = 128
)

type cloneInput struct {
	HostID string  `json:"hostId" arg:"HOST" complete:"hosts" jsonschema:"from list-ssh-hosts"`
	URL    string  `json:"url" arg:"URL" jsonschema:"https, ssh or git, with no credential"`
	Path   string  `json:"path" arg:"PATH" jsonschema:"a new folder there, from / or ~/"`
	Branch *string `json:"branch,omitempty" flag:"branch,b" jsonschema:"to check out"`
}

// Cloned is the result of a clone.
type Cloned struct {
	Cloned bool   `json:"cloned"`
	Host   string `json:"host"`
	Path   string `json:"path"`
	// Branch is null if none was asked for.
	Branch *string `json:"branch"`
}

// cloneRequest is a checked cloneInput.
type cloneRequest struct{ url, path, branch string }

func (s *Service) cloneCommand() *command.Command {
	return command.New(command.Spec{
		Name: "clone-to-ssh", Shell: "hosts clone", Summary: "Clone a repository on a saved SSH host",
		Examples: []string{"berth hosts clone staging git@github.com:acme/shop.git '~/apps/shop' --branch main"},
		Risk:     command.Write, Audience: command.Anyone, Toolset: command.Git,
		Outlasts: "repeat the call to wait for it; if it has succeeded by then, the repeat is a conflict, since the path exists",
	}, s.clone, func(v *command.View, cloned Cloned) { v.Say("Cloned into %s on %s.", cloned.Path, cloned.Host) })
}

func (s *Service) clone(ctx context.Context, call *command.Call, in cloneInput) (Cloned, error) {
	request, err := in.check(call)
	if err != nil {
		return Cloned{}, err
	}
	host, err := s.cloneHost(ctx, call, strings.TrimSpace(in.HostID))
	if err != nil {
		return Cloned{}, err
	}
	cloned := Cloned{Cloned: true, Host: host.Name, Path: request.path}
	if request.branch != "" {
		cloned.Branch = &request.branch
	}
	place := host.Profile + " " + host.ID + " " + request.path
	return cloned, s.repos.CloneOnce(ctx, call, timeoutOf(host), place, request.url+" "+request.branch, func() error {
		available, err := cloneOn(ctx, credentialsOf(call, host), request)
		s.noteAvailable(ctx, host, available)
		return err
	})
}

func (in cloneInput) check(call *command.Call) (request cloneRequest, _ error) {
	url, err := remoteurl.Parse(in.URL)
	if err != nil {
		if strings.ContainsAny(in.URL, "@?#") {
			call.Conceal(in.URL) // Not every credential in an address has a shape.
		}
		return request, err
	}
	request.url, request.path = url.Text, strings.TrimSpace(in.Path)
	if !isDestination(request.path) {
		return request, invalid("%.100q cannot be a clone's path", in.Path).
			WithHint(`start with / or ~/, and use up to %d characters, in segments of up to %d that are not "." or "..", with no trailing slash`, longestPath, longestSegment)
	}
	if in.Branch != nil {
		request.branch = strings.TrimSpace(*in.Branch)
		err = repos.CheckBranch(request.branch)
	}
	return request, err
}

func isDestination(path string) bool {
	below, rooted := strings.CutPrefix(strings.TrimPrefix(path, "~"), "/")
	return rooted && utf8.RuneCountInString(path) <= longestPath && !strings.ContainsFunc(path, unicode.IsControl) &&
		!slices.ContainsFunc(strings.Split(below, "/"), func(segment string) bool {
			return segment == "" || segment == "." || segment == ".." || utf8.RuneCountInString(segment) > longestSegment
		})
}

// cloneHost takes a name from the operator, and from anyone an id.
func (s *Service) cloneHost(ctx context.Context, call *command.Call, id string) (db.Host, error) {
	const lists = "list-ssh-hosts, or berth hosts list, shows the hosts that can be used"
	if !call.Operator && !isID(id) {
		return db.Host{}, invalid("hostId is not %d lowercase hex digits", idDigits).WithHint(lists)
	}
	hosts, err := s.usable(ctx, call.Profile)
	if err != nil {
		return db.Host{}, err
	}
	i := slices.IndexFunc(hosts, func(host db.Host) bool { return host.ID == id || host.Name == id })
	switch {
	case i < 0:
		return db.Host{}, command.Errorf(command.NotFound, "there is no host %.100q", id).WithHint(lists)
	case !hosts[i].Passed:
		return db.Host{}, command.Errorf(command.PreconditionFailed, "%s has never passed a test", hosts[i].Name).
			WithHint("the operator must run berth hosts test")
	}
	return hosts[i], nil
}

// cloneOn counts a host as available if it answered, whatever git made of the request.
func cloneOn(ctx context.Context, c *credentials, request cloneRequest) (available bool, _ error) {
	limited, cancel := context.WithTimeout(ctx, timeoutOf(c.host))
	defer cancel()
	c.call.Progress("connecting to " + c.host.Name)
	client, err := remote.Dial(limited, c.target())
	if err != nil {
		return false, explainLogin(c.host, err)
	}
	defer client.Close()
	report, err := client.Clone(limited, request.url, request.path, request.branch, c.call.Progress)

	var failure *command.Error
	switch {
	case report.Outcome == remote.Done:
		return true, nil
	case report.Outcome == remote.Exists:
		return true, command.Errorf(command.Conflict, "%s already exists on %s", request.path, c.host.Name).WithHint("give a path that does not exist")
	case ctx.Err() != nil:
		failure = command.Errorf(command.Unavailable, "the clone on %s was stopped", c.host.Name)
	case limited.Err() != nil:
		failure = command.Errorf(command.Timeout, "the clone on %s did not finish within %v", c.host.Name, timeoutOf(c.host))
	case report.Outcome == remote.Failed:
		available = true
		failure = command.Errorf(command.CommandFailed, "cannot clone on %s", c.host.Name).
			WithHint("the host needs its own access to the repository: nothing prompts, and no key is forwarded")
	default:
		return false, explainStep(c.call, c.host, report, err)
	}
	if report.Outcome == remote.Silent {
		failure.Hint = "the host did not confirm that it had cleaned up; it does so when it sees the connection close"
	}
	return available, quoting(c.call, failure, report)
}
