package hosts

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/hosts/remote"
	"github.com/berth/berth/secret"
)

const (
	idDigits    = 32
	longestName = 64

	// The timeouts are in seconds.
	defaultTimeout = 30 * 60
	longestTimeout = 24 * 60 * 60
)

func isID(text string) bool {
	return len(text) == idDigits && strings.Trim(text, "0123456789abcdef") == ""
}

func timeoutOf(host db.Host) time.Duration {
	return time.Duration(cmp.Or(host.Timeout, defaultTimeout)) * time.Second
}

// check judges a definition by its text alone: it opens and runs nothing.
func check(h db.HostDefinition) error {
	if h.Name == "" || h.Name != strings.TrimSpace(h.Name) || utf8.RuneCountInString(h.Name) > longestName ||
		h.Name[0] == '-' || isID(h.Name) || strings.ContainsFunc(h.Name, unicode.IsControl) {
		return invalid("%.100q cannot name a host", h.Name).WithHint(`use up to %d characters, with no leading "-"`, longestName)
	}
	if _, err := remote.ParseAddress(h.Address); err != nil {
		return invalid("cannot use the address of %s: %v", h.Name, err).WithHint("give [USER@]HOST[:PORT]; HOST may be an alias from ~/.ssh/config")
	}
	if !isID(h.ID) {
		return invalid("the id of %s is not %d lowercase hex digits", h.Name, idDigits)
	}
	if h.Timeout < 0 || h.Timeout > longestTimeout {
		return invalid("the timeout of %s is not from 1 to %d seconds", h.Name, longestTimeout)
	}
	for _, path := range []string{h.Repository, h.Identity, h.KnownHosts, h.SSHConfig} {
		if path != "" && (!filepath.IsAbs(path) || strings.ContainsFunc(path, unicode.IsControl)) {
			return invalid("%.200q, a path of %s, is not absolute or has a control character", path, h.Name)
		}
	}
	for _, source := range []string{h.PasswordFrom, h.PassphraseFrom} {
		if _, err := secret.Parse(source); source != "" && err != nil {
			return invalid("cannot use a credential's source for %s: %v", h.Name, err)
		}
	}
	return nil
}

// Export lists a profile's hosts as a file carries them.
func Export(ctx context.Context, store *db.DB, profile string) ([]db.HostDefinition, error) {
	hosts, err := store.Hosts(ctx, profile)
	definitions := make([]db.HostDefinition, len(hosts))
	for i, host := range hosts {
		host.PasswordFrom = string(secret.Ref(host.PasswordFrom).Portable())
		host.PassphraseFrom = string(secret.Ref(host.PassphraseFrom).Portable())
		definitions[i] = host.HostDefinition
	}
	return definitions, err
}

// PrepareImport checks the hosts of a file, and numbers any name that repeats.
func PrepareImport(definitions []db.HostDefinition) error {
	taken := map[string]bool{}
	for i, definition := range definitions {
		if err := check(definition); err != nil {
			return err
		}
		for number := 2; taken[definitions[i].Name]; number++ {
			definitions[i].Name = fmt.Sprintf("%.*s-%d", longestName-len("-99999"), definition.Name, number)
		}
		taken[definitions[i].Name] = true
	}
	return nil
}

func invalid(format string, args ...any) *command.Error {
	return command.Errorf(command.InvalidArguments, format, args...)
}
