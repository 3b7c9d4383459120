package command_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

func TestAWriteOutlastsItsCaller(t *testing.T) {
	store := db.New(filepath.Join(t.TempDir(), "berth.db"))
	defer store.Close()
	registry := command.NewRegistry(store, nil)
	proceed, released := make(chan struct{}), make(chan struct{})
	var outcome error
	registry.Add(command.New(command.Spec{Name: "slow", Risk: command.Write, Audience: command.Anyone, Outlasts: "ask later"},
		func(ctx context.Context, call *command.Call, _ struct{}) (bool, error) {
			<-proceed
			call.Progress("too late")
			outcome = ctx.Err()
			return true, nil
		}, nil))

	ctx, hangUp := context.WithCancel(t.Context())
	_, failure := registry.Invoke(ctx, command.Caller{
		Remote: true, Patience: time.Millisecond,
		OnProgress: func(message string) { t.Errorf("%q came after the reply", message) },
		Admit:      func(context.Context) (func(), error) { return func() { close(released) }, nil },
	}, "slow", nil)
	if reply, _ := command.Encode(failure); !strings.Contains(string(reply), `"retryable":true,"hint":"ask later","details":{"running":true}`) {
		t.Errorf("the reply is %s", reply)
	}
	hangUp()
	close(proceed)
	<-released
	if events, err := store.LastEventID(t.Context()); outcome != nil || events != 1 {
		t.Errorf("the write ended with %v, and left %d events (%v)", outcome, events, err)
	}
}
