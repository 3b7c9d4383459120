package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
)

// Profile is a named set of settings.
type Profile struct {
	Name     string   `json:"name"`
	Active   bool     `json:"active"`
	Settings Settings `json:"settings"`
}

// Settings are what a profile can set.
type Settings struct {
	ServerEnabled bool `json:"serverEnabled"`
	// GitTimeout is how many seconds one git may take.
	GitTimeout int `json:"gitTimeout"`
	Automation
}

// DefaultSettings are the settings of a new profile.
func DefaultSettings() Settings {
	return Settings{ServerEnabled: true, GitTimeout: 600, Automation: Automation{AutoCommitPushInterval: 30, AutoPullInterval: 15}}
}

// Check refuses a value that is out of range.
func (s Settings) Check() error {
	if s.GitTimeout < 1 || s.GitTimeout > 86_400 {
		return errors.New("gitTimeout is from 1 to 86400 seconds")
	}
	return s.Automation.Check()
}

// Scan reads stored settings over the defaults.
func (s *Settings) Scan(stored any) error {
	text, ok := stored.(string)
	if !ok {
		return fmt.Errorf("settings are stored as %T", stored)
	}
	*s = DefaultSettings()
	return json.Unmarshal([]byte(text), s)
}

// Value is the form in which settings are stored.
func (s Settings) Value() (driver.Value, error) {
	text, err := json.Marshal(s)
	return string(text), err
}

var profiles = query[Profile]{
	"SELECT name, name = active_profile, settings FROM profiles, machine",
	func(p *Profile) []any { return []any{&p.Name, &p.Active, &p.Settings} },
}

// profileOrActive is the profile that the first argument names. In every method
// that takes a profile, the empty name means the active one.
const (
	profileOrActive = "coalesce(nullif(?1, ''), (SELECT active_profile FROM machine))"
	ofProfile       = "WHERE profile = " + profileOrActive
)

const namedOrActive = "WHERE name = coalesce(nullif(?, ''), active_profile)"

// Profiles lists the profiles by name.
func (d *DB) Profiles(ctx context.Context) ([]Profile, error) {
	return profiles.all(ctx, d, "ORDER BY name")
}

// Profile finds a profile. The empty name means the active one.
func (d *DB) Profile(ctx context.Context, name string) (Profile, error) {
	return profiles.one(ctx, d, namedOrActive, name)
}

// CreateProfile adds a profile, or fails with ErrExists.
func (d *DB) CreateProfile(ctx context.Context, name string, settings Settings) error {
	return d.exec(ctx, ErrExists, "INSERT INTO profiles (name, settings) VALUES (?, ?) ON CONFLICT DO NOTHING", name, settings)
}

// UseProfile makes a profile the active one.
func (d *DB) UseProfile(ctx context.Context, name string) error {
	return d.exec(ctx, ErrNotFound, "UPDATE machine SET active_profile = name FROM profiles WHERE name = ?", name)
}

// ChangeSettings applies change to a profile's settings. The empty name means
// the active profile.
func (d *DB) ChangeSettings(ctx context.Context, name string, change func(*Settings) error) (profile Profile, err error) {
	err = d.write(ctx, func(tx *sql.Tx) (err error) {
		if profile, err = first(profiles.within(tx, namedOrActive, name)); err != nil {
			return err
		}
		if err := change(&profile.Settings); err != nil {
			return err
		}
		_, err = tx.Exec("UPDATE profiles SET settings = ? WHERE name = ?", profile.Settings, profile.Name)
		return err
	})
	return profile, err
}
