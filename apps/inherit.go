package apps

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// inherited is the caller's environment, less the variables that a saved host or
// account reads its credential from.
func (s *Service) inherited(ctx context.Context, call *command.Call) ([]string, error) {
	withheld, err := s.store.SecretVariables(ctx)
	return slices.DeleteFunc(slices.Clone(call.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(withheld, name)
	}), err
}
