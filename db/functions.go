package db

import (
	"context"
	"database/sql"
)

// Function is a named function as it is stored. Its definition is JSON that
// nobody has vouched for.
type Function struct {
	Name       string
	Definition string
}

var functions = query[Function]{
	"SELECT name, definition FROM functions",
	func(f *Function) []any { return []any{&f.Name, &f.Definition} },
}

// Functions lists a profile's functions by name. The empty name means the active profile.
func (d *DB) Functions(ctx context.Context, profile string) ([]Function, error) {
	return functions.all(ctx, d, ofProfile+" ORDER BY name", profile)
}

// AddFunctions saves functions, unless admit refuses the list that the profile would then have.
func (d *DB) AddFunctions(ctx context.Context, profile string, added []Function, admit func([]Function) error) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		present, err := functions.within(tx, ofProfile, profile)
		if err != nil {
			return err
		}
		if err := admit(append(present, added...)); err != nil {
			return err
		}
		for _, f := range added {
			if _, err := tx.Exec("INSERT INTO functions (profile, name, definition) VALUES ("+profileOrActive+", ?, ?)", profile, f.Name, f.Definition); err != nil {
				return err
			}
		}
		return nil
	})
}

// RemoveFunction deletes a function, or fails with ErrNotFound.
func (d *DB) RemoveFunction(ctx context.Context, profile, name string) error {
	return d.exec(ctx, ErrNotFound, "DELETE FROM functions "+ofProfile+" AND name = ?2", profile, name)
}
