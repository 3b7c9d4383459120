// Package profiles is the commands on profiles: named sets of settings, of
// which one is active. Workspaces, ports and trust belong to the machine.
package profiles

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

const longestName = 64

// Service holds what the commands need.
type Service struct{ store *db.DB }

// New returns the service.
func New(store *db.DB) *Service { return &Service{store: store} }

type nameInput struct {
	Name string `json:"name" arg:"NAME" jsonschema:"the profile's name"`
}

type useInput struct {
	Name string `json:"name" arg:"NAME" complete:"profiles" jsonschema:"the profile's name"`
}

// Commands lists the commands, in the order in which help shows them.
func (s *Service) Commands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "list_profiles", Shell: "profile list", Summary: "List the profiles",
			Examples: []string{"berth profile list"},
			Risk:     command.Read,
		}, s.list, showProfiles),
		command.New(command.Spec{
			Name: "create_profile", Shell: "profile create", Summary: "Add a profile with the default settings",
			Examples: []string{"berth profile create work"},
			Risk:     command.Write,
		}, s.create, showProfile),
		command.New(command.Spec{
			Name: "use_profile", Shell: "profile use", Summary: "Make a profile the active one",
			Description: "A running server follows it at once.",
			Examples:    []string{"berth profile use work"},
			Risk:        command.Write, Reloads: true,
		}, s.use, showProfile),
		command.New(command.Spec{
			Name: "show_profile", Shell: "profile show", Summary: "Show a profile's settings",
			Examples: []string{"berth profile show", "berth profile show work"},
			Risk:     command.Read,
		}, s.show, showProfile),
		s.setCommand(), s.exportCommand(), s.importCommand(),
	}
}

// Lists are the names that a shell can complete.
func (s *Service) Lists() []command.List {
	return []command.List{
		command.NewList("profiles", s.list, func(p db.Profile) command.Choice { return command.Choice{Value: p.Name} }),
		command.FixedList("settings", settingNames),
	}
}

func (s *Service) list(ctx context.Context, _ *command.Call, _ struct{}) ([]db.Profile, error) {
	return s.store.Profiles(ctx)
}

func (s *Service) create(ctx context.Context, _ *command.Call, in nameInput) (db.Profile, error) {
	return s.add(ctx, in.Name, db.DefaultSettings())
}

func (s *Service) add(ctx context.Context, name string, settings db.Settings) (db.Profile, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	if name == "" || len(name) > longestName || name[0] == '-' || strings.Trim(strings.ToLower(name), allowed) != "" {
		return db.Profile{}, command.Errorf(command.InvalidArguments, "%.100q cannot name a profile", name).
			WithHint(`use up to %d letters, digits, "-", "_" and "."`, longestName)
	}
	if err := s.store.CreateProfile(ctx, name, settings); errors.Is(err, db.ErrExists) {
		return db.Profile{}, command.Errorf(command.Conflict, "a profile is already named %q", name).WithHint("choose another name")
	} else if err != nil {
		return db.Profile{}, err
	}
	return s.find(ctx, name)
}

func (s *Service) use(ctx context.Context, _ *command.Call, in useInput) (db.Profile, error) {
	if err := s.store.UseProfile(ctx, in.Name); errors.Is(err, db.ErrNotFound) {
		return db.Profile{}, command.NoProfile(in.Name)
	} else if err != nil {
		return db.Profile{}, err
	}
	return s.find(ctx, in.Name)
}

type choice struct {
	Name string `json:"name,omitempty" arg:"NAME" complete:"profiles" jsonschema:"the profile; the one in use by default"`
}

func (s *Service) show(ctx context.Context, call *command.Call, in choice) (db.Profile, error) {
	return s.find(ctx, cmp.Or(in.Name, call.Profile))
}

func (s *Service) find(ctx context.Context, name string) (db.Profile, error) {
	profile, err := s.store.Profile(ctx, name)
	if errors.Is(err, db.ErrNotFound) {
		return profile, command.NoProfile(name)
	}
	return profile, err
}

func showProfiles(v *command.View, profiles []db.Profile) {
	for _, profile := range profiles {
		showName(v, profile)
	}
}

func showName(v *command.View, profile db.Profile) {
	if profile.Active {
		v.Line(command.Strong.Of(profile.Name), command.Good.Of(" (active)"))
		return
	}
	v.Say("%s", profile.Name)
}

func showProfile(v *command.View, profile db.Profile) {
	showName(v, profile)
	v.Table("SETTING", "VALUE")
	for _, setting := range settingsOf(&profile.Settings) {
		v.Row(command.Plain.Of(setting.name), command.Plain.Of(setting.text()))
	}
}
