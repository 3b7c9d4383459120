package profiles

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

type setInput struct {
	Setting string `json:"setting" arg:"SETTING" complete:"settings" jsonschema:"its name, as berth profile show lists it"`
	Value   string `json:"value" arg:"VALUE" jsonschema:"its new value"`
}

// setting is one field of db.Settings.
type setting struct {
	name  string
	field reflect.Value
}

func settingsOf(settings *db.Settings) (all []setting) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[db.Settings]()) {
		if !field.Anonymous {
			all = append(all, setting{field.Tag.Get("json"), reflect.ValueOf(settings).Elem().FieldByIndex(field.Index)})
		}
	}
	return all
}

func settingNames() (names []string) {
	for _, setting := range settingsOf(new(db.Settings)) {
		names = append(names, setting.name)
	}
	return names
}

func (s setting) text() string { return fmt.Sprint(s.field.Interface()) }

func (s setting) set(text string) error {
	if text == "null" || json.Unmarshal([]byte(text), s.field.Addr().Interface()) != nil {
		return command.Errorf(command.InvalidArguments, "%.100q is not a value for %s", text, s.name).WithHint("it is now %s", s.text())
	}
	return nil
}

func (s *Service) setCommand() *command.Command {
	return command.New(command.Spec{
		Name: "set_profile_setting", Shell: "profile set", Summary: "Change a setting of the profile in use",
		Description: "serverEnabled false stops the server, and keeps it from starting.",
		Examples:    []string{"berth profile set serverEnabled false"},
		Risk:        command.Write, Reloads: true,
	}, func(ctx context.Context, call *command.Call, in setInput) (db.Profile, error) {
		return s.store.ChangeSettings(ctx, call.Profile, in.apply)
	}, showProfile)
}

func (in setInput) apply(settings *db.Settings) error {
	for _, setting := range settingsOf(settings) {
		if strings.EqualFold(setting.name, in.Setting) {
			return cmp.Or(setting.set(in.Value), checkSettings(*settings))
		}
	}
	return command.Errorf(command.InvalidArguments, "no setting is named %.100q", in.Setting).WithHint("the settings are: %s", strings.Join(settingNames(), ", "))
}

func checkSettings(settings db.Settings) error {
	if err := settings.Check(); err != nil {
		return command.Errorf(command.InvalidArguments, "%v", err)
	}
	return nil
}
