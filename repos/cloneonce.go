package repos

import (
	"context"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/home"
)

// CloneOnce runs clone in the turn of the place that it fills, across processes.
// If the call has waited for a clone of the same source, and that one succeeded,
// it shares the success instead.
func (s *Service) CloneOnce(ctx context.Context, call *command.Call, timeout time.Duration, place, source string, clone func() error) error {
	note, joined := home.Hash(source), false
	// Repeats that outlasted their callers would fill the server's queue.
	waiting, cancel := call.Waiting(ctx)
	defer cancel()
	held, err := take(waiting, timeout, s.home.Turn("clone "+place), note, func(other string) {
		joined = joined || other == note
		call.Progress("waiting for a clone that is under way there")
	})
	if err != nil && waiting.Err() != nil && ctx.Err() == nil {
		return command.Errorf(command.Timeout, "gave up waiting for a clone that is under way there").WithHint("%s", call.Command.Outlasts)
	} else if err != nil {
		return err
	}
	succeeded := note + " succeeded"
	if !joined || held.Left != succeeded {
		if err := clone(); err != nil {
			held.End()
			return err
		}
	}
	held.Leave(succeeded)
	return nil
}
