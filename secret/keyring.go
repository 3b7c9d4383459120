package secret

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/berth/berth/command"
)

const (
	// service is what berth's entries are filed under.
	service = "berth"

	keyringPatience = 10 * time.Second
	// unlockPatience is for a person who is answering the desktop's dialog.
	unlockPatience = 2 * time.Minute
)

// ErrNoKeyring is wrapped by the error of a machine that has no usable keyring,
// so that a command can name its own flags for the other kinds of reference.
var ErrNoKeyring = errors.New("no keyring is available")

var errLocked = errors.New("the keyring is locked")

// Keep puts a credential in a new entry of the OS keyring.
func Keep(ctx context.Context, call *command.Call, value string) (Ref, error) {
	call.Conceal(value)
	entry := rand.Text()
	if _, err := useKeyring(ctx, call, func() (string, error) { return "", keyring.Set(service, entry, value) }); err != nil {
		return "", err
	}
	return Ref(inKeyring + entry), nil
}

// Forget deletes the keyring entry that Keep made. Other kinds of source are not berth's.
func (r Ref) Forget(ctx context.Context, call *command.Call) error {
	kind, entry := r.split()
	if kind != inKeyring {
		return nil
	}
	_, err := useKeyring(ctx, call, func() (string, error) { return "", keyring.Delete(service, entry) })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return err
}

func readKeyring(ctx context.Context, call *command.Call, entry string) (string, error) {
	return useKeyring(ctx, call, func() (string, error) { return keyring.Get(service, entry) })
}

// useKeyring lets the desktop ask for the keyring's password only if a person is there.
func useKeyring(ctx context.Context, call *command.Call, use func() (string, error)) (value string, err error) {
	patience := keyringPatience
	if err = probeKeyring(ctx); errors.Is(err, errLocked) && call.Ask != nil {
		patience, err = unlockPatience, nil
	}
	if err == nil {
		value, err = within(ctx, patience, use)
	}
	switch {
	case err == nil:
		return value, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, errLocked):
		return "", unreadable("%v", err).WithHint("unlock it, and try again")
	case errors.Is(err, keyring.ErrNotFound):
		return "", errors.Join(unreadable("the credential is no longer in the keyring"), err)
	}
	return "", errors.Join(unreadable("%v: %v", ErrNoKeyring, err), ErrNoKeyring)
}

// within gives up on a call of the library, which cannot be cancelled. That call
// ends when the keyring answers or its bus closes.
func within(ctx context.Context, patience time.Duration, use func() (string, error)) (string, error) {
	var value string
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if recover() != nil { // The library panics if the bus closes during a dialog.
				err = errors.New("its bus closed")
			}
			done <- err
		}()
		value, err = use()
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(patience):
		return "", errors.New("it does not answer")
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
