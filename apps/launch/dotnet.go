package launch

import (
	"context"
	"os/exec"
	"strings"
)

// CheckSDK checks that the plan's dotnet has an SDK such as "10.0.x".
func (p Plan) CheckSDK(ctx context.Context, wanted string, run func(*exec.Cmd) error) error {
	dotnet, err := LookPath(p.Command[0], p.Env, p.Dir)
	if err != nil {
		return err
	}
	var listing strings.Builder
	cmd := exec.CommandContext(ctx, dotnet, "--list-sdks")
	cmd.Dir, cmd.Env, cmd.Stdout = p.Dir, p.Env, &listing
	if err := run(cmd); err != nil {
		return failure("dotnet --list-sdks: %v", err).WithHint("repair the .NET installation at %s", dotnet)
	}
	var installed []string
	for line := range strings.Lines(listing.String()) {
		version, _, _ := strings.Cut(line, " ")
		if sdkMatches(wanted, version) {
			return nil
		}
		installed = append(installed, version)
	}
	if installed == nil {
		installed = []string{"none"}
	}
	return failure("it needs the .NET SDK %s; installed: %s", wanted, strings.Join(installed, ", ")).
		WithHint(`install that SDK, or change "sdk"`)
}

// sdkMatches takes "10", "10.0", "10.0.x", "10.0.*", "10.0.1xx" and "10.0.100".
// A version that is given in part also admits previews.
func sdkMatches(wanted, version string) bool {
	if wildcard := strings.IndexAny(wanted, "xX*"); wildcard >= 0 {
		return strings.HasPrefix(version, wanted[:wildcard])
	}
	return version == wanted || strings.HasPrefix(version, wanted+".")
}
