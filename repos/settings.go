package repos

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/repos/turn"
)

// AutomationStatus is a repository's settings in effect, and what runs in it.
type AutomationStatus struct {
	// Available is false for a repository with no worktree to work in.
	Available bool          `json:"available"`
	Settings  db.Automation `json:"settings"`
	Phase     *string       `json:"phase"`
	// MergeAll is the merge that is under way.
	MergeAll        *MergeAllState `json:"mergeAll"`
	MergeAllAllowed bool           `json:"mergeAllAllowed"`
}

// MergeAllState is a merge-branches or merge-worktrees that is under way.
type MergeAllState struct {
	Action string `json:"action"`
	Phase  string `json:"phase"`
}

func (s *Service) automationStatusCommand() *command.Command {
	return command.New(command.Spec{
		Name: "get-automation-status", Shell: "automation status", Summary: "Show the automation settings, and what is running",
		Examples: []string{"berth automation status"},
		Risk:     command.Read, Audience: command.Anyone, Toolset: command.Git,
	}, s.automationStatus, func(v *command.View, status AutomationStatus) {
		showSettings(v, status.Settings)
		if status.MergeAllAllowed {
			v.Say("Agents may run merge-branches and merge-worktrees.")
		}
		if status.Phase != nil {
			v.Say("An automation is %s.", *status.Phase)
		}
	})
}

func (s *Service) automationStatus(ctx context.Context, call *command.Call, sel Selector) (AutomationStatus, error) {
	target, err := s.Resolve(ctx, call, sel)
	if err != nil {
		return AutomationStatus{}, err
	}
	profile, err := s.store.Profile(ctx, call.Profile)
	if err != nil {
		return AutomationStatus{}, err
	}
	status := AutomationStatus{Available: target.Checkout.Root != "", Settings: target.Overrides.Over(profile.Settings.Automation)}
	if phase, _, running := strings.Cut(turn.Peek(s.commitPushTurn(target)), " "); running {
		status.Phase = &phase
	}
	if phase, action, running := strings.Cut(turn.Peek(s.mergeAllTurn(target)), " "); running {
		status.Phase, status.MergeAll = &phase, &MergeAllState{action, phase}
	}
	status.MergeAllAllowed, err = s.store.Granted(ctx, target.ID, grantMergeAll)
	return status, err
}

type setInput struct {
	Setting string `json:"setting" arg:"SETTING" choices:"autoCommitPushEnabled,autoCommitPushInterval,autoPullEnabled,autoPullInterval" jsonschema:"its name, as berth automation status lists it"`
	Value   string `json:"value" arg:"VALUE" jsonschema:"true, false or minutes; with --repo, inherit drops the override"`
	Repo    bool   `json:"repo,omitempty" flag:"repo" jsonschema:"for the current repository alone, and not the whole profile"`
}

// scopedSettings are a repository's settings in effect or, with no path, a profile's.
type scopedSettings struct {
	Path     string        `json:"path,omitempty"`
	Settings db.Automation `json:"settings"`
}

func (s *Service) automationSetCommand() *command.Command {
	return command.New(command.Spec{
		Name: "set_automation", Shell: "automation set", Summary: "Change a timer's setting",
		Description: "Timers run in each repository's main worktree, and only while the server does.",
		Examples:    []string{"berth automation set autoPullEnabled true", "berth automation set --repo autoCommitPushInterval 10"},
		Risk:        command.Write,
	}, s.setAutomation, func(v *command.View, set scopedSettings) {
		if set.Path == "" {
			v.Say("For every repository of the profile:")
		} else {
			v.Say("For %s:", set.Path)
		}
		showSettings(v, set.Settings)
	})
}

func (s *Service) setAutomation(ctx context.Context, call *command.Call, in setInput) (scopedSettings, error) {
	if !in.Repo {
		profile, err := s.store.ChangeSettings(ctx, call.Profile, func(settings *db.Settings) error {
			var change db.Overrides
			err := in.apply(&change)
			settings.Automation = change.Over(settings.Automation)
			return err
		})
		return scopedSettings{Settings: profile.Settings.Automation}, err
	}
	target, err := s.Resolve(ctx, call, Selector{})
	if err != nil {
		return scopedSettings{}, err
	}
	stored, err := s.store.ChangeOverrides(ctx, target.ID, in.apply)
	if err != nil {
		return scopedSettings{}, err
	}
	profile, err := s.store.Profile(ctx, call.Profile)
	return scopedSettings{stored.Path, stored.Overrides.Over(profile.Settings.Automation)}, err
}

func (in setInput) apply(overrides *db.Overrides) error {
	value := json.RawMessage(in.Value)
	if in.Repo && in.Value == "inherit" {
		value = json.RawMessage("null")
	}
	member, err := json.Marshal(map[string]json.RawMessage{in.Setting: value})
	decoder := json.NewDecoder(bytes.NewReader(member))
	decoder.DisallowUnknownFields()
	if err != nil || in.Value == "null" || decoder.Decode(overrides) != nil {
		return command.Errorf(command.InvalidArguments, "cannot set %.100q to %.100q", in.Setting, in.Value).
			WithHint("autoCommitPushEnabled and autoPullEnabled are true or false; autoCommitPushInterval and autoPullInterval are minutes")
	}
	return checkOverrides(*overrides)
}

func checkOverrides(overrides db.Overrides) error {
	if err := overrides.Over(db.DefaultSettings().Automation).Check(); err != nil {
		return command.Errorf(command.InvalidArguments, "%v", err)
	}
	return nil
}

func showSettings(v *command.View, settings db.Automation) {
	v.Table("SETTING", "VALUE")
	row := func(name string, value any) { v.Row(command.Plain.Of(name), command.Plain.Of(fmt.Sprint(value))) }
	row("autoCommitPushEnabled", settings.AutoCommitPushEnabled)
	row("autoCommitPushInterval", settings.AutoCommitPushInterval)
	row("autoPullEnabled", settings.AutoPullEnabled)
	row("autoPullInterval", settings.AutoPullInterval)
}
