package db

import (
	"context"
	"database/sql"
	"strconv"
)

// AccountDefinition is what an export carries of a GitHub account.
type AccountDefinition struct {
	Endpoint string `json:"endpoint"`
	UserID   int64  `json:"userId"`
	Login    string `json:"login"`
	Name     string `json:"name"`
	// TokenFrom is a reference, as package secret makes them.
	TokenFrom string `json:"tokenFrom,omitempty"`
}

// Key tells the account from every other.
func (a AccountDefinition) Key() string { return a.Endpoint + "#" + strconv.FormatInt(a.UserID, 10) }

// Account is a saved GitHub account.
type Account struct {
	AccountDefinition
	Profile string
	// Confirmed is false for an account that came from a file, until the operator
	// has agreed to its endpoint and to its token's source.
	Confirmed bool
	// Checked is a short digest of the token that was last seen to be this user's.
	Checked string
}

const (
	accountColumns = "profile, endpoint, user_id, login, name, token_from, confirmed, checked"
	sameAccount    = ofProfile + " AND endpoint = ?2 AND user_id = ?3"
)

var accounts = query[Account]{
	"SELECT " + accountColumns + " FROM accounts",
	func(a *Account) []any {
		return []any{&a.Profile, &a.Endpoint, &a.UserID, &a.Login, &a.Name, &a.TokenFrom, &a.Confirmed, &a.Checked}
	},
}

// Accounts lists a profile's accounts by login. The empty name means the active profile.
func (d *DB) Accounts(ctx context.Context, profile string) ([]Account, error) {
	return accounts.all(ctx, d, ofProfile+" ORDER BY login, endpoint", profile)
}

// SaveAccount adds an account, or replaces the one with its key and returns that one's TokenFrom.
func (d *DB) SaveAccount(ctx context.Context, a Account) (replaced string, _ error) {
	err := d.write(ctx, func(tx *sql.Tx) error {
		old, err := accounts.within(tx, sameAccount, a.Profile, a.Endpoint, a.UserID)
		if err != nil {
			return err
		}
		if len(old) > 0 {
			replaced = old[0].TokenFrom
		}
		_, err = tx.Exec("REPLACE INTO accounts ("+accountColumns+") VALUES ("+profileOrActive+", ?, ?, ?, ?, ?, ?, ?)",
			a.Profile, a.Endpoint, a.UserID, a.Login, a.Name, a.TokenFrom, a.Confirmed, a.Checked)
		return err
	})
	return replaced, err
}

// CheckAccount records a.Checked, and with it that the account is confirmed. It
// leaves alone one that has been given another source meanwhile.
func (d *DB) CheckAccount(ctx context.Context, a Account) error {
	return d.exec(ctx, nil, "UPDATE accounts SET confirmed = 1, checked = ?5 "+sameAccount+" AND token_from = ?4",
		a.Profile, a.Endpoint, a.UserID, a.TokenFrom, a.Checked)
}

// RemoveAccount deletes an account, and unselects it everywhere.
func (d *DB) RemoveAccount(ctx context.Context, a Account) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM accounts "+sameAccount, a.Profile, a.Endpoint, a.UserID); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE repositories SET account_key = '' "+ofProfile+" AND account_key = ?2", a.Profile, a.Key())
		return err
	})
}

// SelectAccount sets a repository's account.
func (d *DB) SelectAccount(ctx context.Context, repositoryID int64, key string) error {
	return d.exec(ctx, ErrNotFound, "UPDATE repositories SET account_key = ? WHERE id = ?", key, repositoryID)
}
