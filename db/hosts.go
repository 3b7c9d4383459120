package db

import (
	"context"
	"database/sql"
)

// VariablePrefix starts a reference to a credential that is in a variable.
const VariablePrefix = "env:"

// HostDefinition is what the operator says of an SSH host, and an export carries.
type HostDefinition struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Address string `json:"address"`
	// Repository is the path of the one repository that the host is for, if any.
	Repository string `json:"repository,omitempty"`
	Identity   string `json:"identity,omitempty"`
	KnownHosts string `json:"knownHosts,omitempty"`
	SSHConfig  string `json:"sshConfig,omitempty"`
	// PasswordFrom and PassphraseFrom are references, as package secret makes them.
	PasswordFrom   string `json:"passwordFrom,omitempty"`
	PassphraseFrom string `json:"passphraseFrom,omitempty"`
	// Timeout is in seconds; 0 means the default.
	Timeout int `json:"timeout,omitempty"`
}

// Host is a saved SSH host. Its name is unique in its profile; after an import,
// its id need not be.
type Host struct {
	HostDefinition
	Profile string
	// Imported is set until a host that came from a file has passed a test.
	Imported bool
	// Passed is set by the first test that succeeds.
	Passed bool
	// Available is the outcome of the last test or use.
	Available bool
}

const hostColumns = "id, name, address, repository, identity, known_hosts, ssh_config, password_from, passphrase_from, timeout"

var hosts = query[Host]{
	"SELECT " + hostColumns + ", profile, imported, passed, available FROM hosts",
	func(h *Host) []any {
		return []any{
			&h.ID, &h.Name, &h.Address, &h.Repository, &h.Identity, &h.KnownHosts, &h.SSHConfig, &h.PasswordFrom, &h.PassphraseFrom, &h.Timeout,
			&h.Profile, &h.Imported, &h.Passed, &h.Available,
		}
	},
}

// Hosts lists a profile's hosts by name. The empty name means the active profile.
func (d *DB) Hosts(ctx context.Context, profile string) ([]Host, error) {
	return hosts.all(ctx, d, ofProfile+" ORDER BY name", profile)
}

// AddHost saves a host, or fails with ErrExists.
func (d *DB) AddHost(ctx context.Context, profile string, host HostDefinition) error {
	return d.write(ctx, func(tx *sql.Tx) error { return addHost(tx, profile, host, false) })
}

// ImportHosts saves the hosts of a file, all or none.
func (d *DB) ImportHosts(ctx context.Context, profile string, definitions []HostDefinition) error {
	return d.write(ctx, func(tx *sql.Tx) error {
		for _, host := range definitions {
			if err := addHost(tx, profile, host, true); err != nil {
				return err
			}
		}
		return nil
	})
}

func addHost(tx *sql.Tx, profile string, h HostDefinition, imported bool) error {
	if namesakes, err := hosts.within(tx, ofProfile+" AND name = ?2", profile, h.Name); err != nil {
		return err
	} else if len(namesakes) > 0 {
		return ErrExists
	}
	_, err := tx.Exec("INSERT INTO hosts (profile, imported, "+hostColumns+") VALUES ("+profileOrActive+", ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		profile, imported, h.ID, h.Name, h.Address, h.Repository, h.Identity, h.KnownHosts, h.SSHConfig, h.PasswordFrom, h.PassphraseFrom, h.Timeout)
	return err
}

// sameHost tells a host from one that has since taken its name.
const sameHost = " WHERE profile = ? AND name = ? AND id = ?"

// PassHost records a test that succeeded, and the references that it used.
func (d *DB) PassHost(ctx context.Context, h Host) error {
	return d.exec(ctx, ErrNotFound, "UPDATE hosts SET imported = 0, passed = 1, available = 1, password_from = ?, passphrase_from = ?"+sameHost,
		h.PasswordFrom, h.PassphraseFrom, h.Profile, h.Name, h.ID)
}

// SetHostAvailable records the outcome of a use, or of a test that failed.
func (d *DB) SetHostAvailable(ctx context.Context, h Host, available bool) error {
	return d.exec(ctx, nil, "UPDATE hosts SET available = ?"+sameHost, available, h.Profile, h.Name, h.ID)
}

// RemoveHost deletes a host.
func (d *DB) RemoveHost(ctx context.Context, h Host) error {
	return d.exec(ctx, nil, "DELETE FROM hosts"+sameHost, h.Profile, h.Name, h.ID)
}

// secretReferences has every stored reference to a credential, of any profile.
const secretReferences = "SELECT password_from AS reference FROM hosts UNION SELECT passphrase_from FROM hosts UNION SELECT token_from FROM accounts"

// SecretVariables names the environment variables that hold berth's credentials.
func (d *DB) SecretVariables(ctx context.Context) ([]string, error) {
	return column[string]("SELECT substr(reference, length(?1) + 1) FROM ("+secretReferences+")").
		all(ctx, d, "WHERE instr(reference, ?1) = 1", VariablePrefix)
}
