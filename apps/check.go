package apps

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
)

// Checked is a manifest that has no fault.
type Checked struct {
	WorkspaceID  string             `json:"workspaceId"`
	Path         string             `json:"path"`
	Name         string             `json:"name"`
	Applications []string           `json:"applications"`
	Warnings     []manifest.Problem `json:"warnings"`
}

// manifestDetails go with an invalid_manifest error.
type manifestDetails struct {
	Path     string             `json:"path"`
	Faults   []manifest.Problem `json:"faults"`
	Warnings []manifest.Problem `json:"warnings,omitempty"`
}

// Format is the description of agent-up.json.
type Format struct {
	Markdown string `json:"markdown"`
}

func (s *Service) checkCommand() *command.Command {
	return command.New(command.Spec{
		Name: "check_manifest", Shell: "apps check",
		Summary:     "Check agent-up.json without starting anything",
		Description: "Lists every fault with its line and key.",
		Examples:    []string{"berth apps check"},
		Risk:        command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
	}, s.check, func(v *command.View, checked Checked) {
		showWarnings(v, asWarnings(checked.Warnings))
		v.Say("%s is valid: %s", checked.Path, plural(len(checked.Applications), "application"))
	})
}

func formatCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get_agent_up_json_format", Shell: "apps format",
		Summary:  "Describe the format of agent-up.json",
		Examples: []string{"berth apps format | less"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
	}, func(_ context.Context, call *command.Call, _ struct{}) (Format, error) {
		call.Reveal() // Its examples are not secrets.
		return Format{manifest.Format}, nil
	}, func(v *command.View, format Format) {
		v.Line(command.Verbatim.Of(strings.TrimSpace(format.Markdown)))
	})
}

func (s *Service) check(ctx context.Context, call *command.Call, target Target) (Checked, error) {
	place, err := s.Locate(ctx, call, target)
	if err != nil {
		return Checked{}, err
	}
	m, report, unusable := loadManifest(place)
	if unusable != nil {
		return Checked{}, unusable
	}
	warnings := append([]manifest.Problem{}, report.Warnings...)
	return Checked{place.ID, manifest.Path(place.Root), m.Name, entryNames(m), append(warnings, launch.Strays(place.Root, m)...)}, nil
}

func loadManifest(place Place) (*manifest.Manifest, manifest.Report, *command.Error) {
	if _, err := os.Stat(place.Root); err != nil {
		return nil, manifest.Report{}, command.Errorf(command.NotFound, "the folder %s is gone", place.Root).WithHint("berth apps prune forgets it")
	}
	if !hasManifest(place.Root) {
		return nil, manifest.Report{}, noManifest(place.Root)
	}
	m, report := manifest.Load(place.Root)
	if m != nil {
		return m, report, nil
	}
	var excerpt []string
	for _, fault := range report.Faults {
		if excerpt = append(excerpt, fault.String()); fault.Hint != "" {
			excerpt = append(excerpt, "  hint: "+fault.Hint)
		}
	}
	for _, warning := range asWarnings(report.Warnings) {
		excerpt = append(excerpt, "warning: "+warning.String())
	}
	path := manifest.Path(place.Root)
	return nil, report, command.Errorf(command.InvalidManifest, "%s has %s", path, plural(len(report.Faults), "fault")).
		WithHint("berth apps format, or get_agent_up_json_format, describes the file").
		WithDetails(manifestDetails{path, report.Faults, report.Warnings}, excerpt...)
}

func warningsOf(place Place, m *manifest.Manifest, report manifest.Report) []Warning {
	return append(asWarnings(report.Warnings), asWarnings(launch.Strays(place.Root, m))...)
}

func asWarnings(problems []manifest.Problem) (warnings []Warning) {
	for _, problem := range problems {
		warnings = append(warnings, Warning{problem.String(), problem.Hint})
	}
	return warnings
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
