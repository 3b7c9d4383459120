package repos

import (
	"context"
	"path/filepath"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// Exported is a repository in an exported profile. Trust and grants stay
// behind, so that a file cannot confer them.
type Exported struct {
	Path       string       `json:"path"`
	AccountKey string       `json:"accountKey,omitempty"`
	Overrides  db.Overrides `json:"overrides,omitzero"`
}

// Export lists a profile's repositories.
func Export(ctx context.Context, store *db.DB, profile string) ([]Exported, error) {
	all, err := store.Repositories(ctx, profile)
	exported := make([]Exported, len(all))
	for i, stored := range all {
		exported[i] = Exported{stored.Path, stored.AccountKey, stored.Overrides}
	}
	return exported, err
}

// CheckImport refuses what Export cannot have written.
func CheckImport(all []Exported) error {
	for _, exported := range all {
		if !filepath.IsAbs(exported.Path) {
			return command.Errorf(command.InvalidArguments, "the repository's path %.200q is not absolute", exported.Path)
		}
		if err := checkOverrides(exported.Overrides); err != nil {
			return err
		}
	}
	return nil
}

// Import registers repositories in a profile. One that this machine lacks is
// listed as missing.
func Import(ctx context.Context, store *db.DB, profile string, all []Exported) error {
	for _, exported := range all {
		path, _ := realPath(filepath.Clean(exported.Path))
		stored, err := store.RegisterRepository(ctx, profile, path)
		if err != nil {
			return err
		}
		if err := store.SelectAccount(ctx, stored.ID, exported.AccountKey); err != nil {
			return err
		}
		_, err = store.ChangeOverrides(ctx, stored.ID, func(overrides *db.Overrides) error {
			*overrides = exported.Overrides
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
