package db

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// Automation is the settings of the timers. Intervals are in minutes.
type Automation struct {
	AutoCommitPushEnabled  bool `json:"autoCommitPushEnabled"`
	AutoCommitPushInterval int  `json:"autoCommitPushInterval"`
	AutoPullEnabled        bool `json:"autoPullEnabled"`
	AutoPullInterval       int  `json:"autoPullInterval"`
}

// Check refuses a value that is out of range.
func (a Automation) Check() error {
	const week = 7 * 24 * 60
	if min(a.AutoCommitPushInterval, a.AutoPullInterval) < 1 || max(a.AutoCommitPushInterval, a.AutoPullInterval) > week {
		return fmt.Errorf("an interval is from 1 to %d minutes", week)
	}
	return nil
}

// Overrides are the settings in which a repository differs from its profile.
type Overrides struct {
	AutoCommitPushEnabled  *bool `json:"autoCommitPushEnabled,omitempty"`
	AutoCommitPushInterval *int  `json:"autoCommitPushInterval,omitempty"`
	AutoPullEnabled        *bool `json:"autoPullEnabled,omitempty"`
	AutoPullInterval       *int  `json:"autoPullInterval,omitempty"`
}

// Over returns the settings in effect.
func (o Overrides) Over(a Automation) Automation {
	return Automation{
		*cmp.Or(o.AutoCommitPushEnabled, &a.AutoCommitPushEnabled), *cmp.Or(o.AutoCommitPushInterval, &a.AutoCommitPushInterval),
		*cmp.Or(o.AutoPullEnabled, &a.AutoPullEnabled), *cmp.Or(o.AutoPullInterval, &a.AutoPullInterval),
	}
}

// Scan reads stored overrides.
func (o *Overrides) Scan(stored any) error {
	text, _ := stored.(string) // The column is strictly text.
	return json.Unmarshal([]byte(text), o)
}

// Value is the form in which overrides are stored.
func (o Overrides) Value() (driver.Value, error) {
	text, err := json.Marshal(o)
	return string(text), err
}

// ChangeOverrides applies change to a repository's overrides.
func (d *DB) ChangeOverrides(ctx context.Context, id int64, change func(*Overrides) error) (repository Repository, err error) {
	err = d.write(ctx, func(tx *sql.Tx) (err error) {
		if repository, err = first(repositories.within(tx, "WHERE id = ?", id)); err != nil {
			return err
		}
		if err := change(&repository.Overrides); err != nil {
			return err
		}
		_, err = tx.Exec("UPDATE repositories SET overrides = ? WHERE id = ?", repository.Overrides, id)
		return err
	})
	return repository, err
}

// Clocks say when each of a repository's timers began its present interval, in
// Unix milliseconds. They are 0 for a timer that is off.
type Clocks struct{ CommitPush, Pull int64 }

// SetClocks stores a repository's clocks.
func (d *DB) SetClocks(ctx context.Context, id int64, clocks Clocks) error {
	return d.exec(ctx, ErrNotFound, "UPDATE repositories SET auto_commit_push_at = ?, auto_pull_at = ? WHERE id = ?", clocks.CommitPush, clocks.Pull, id)
}
