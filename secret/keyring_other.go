//go:build !linux

package secret

import "context"

// probeKeyring has nothing to do where the keyring is part of the system.
func probeKeyring(context.Context) error { return nil }
