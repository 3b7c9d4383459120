package bridge

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/tools"
)

// absentCheck is how often the tools are looked at while no server reports on them.
const absentCheck = time.Second

// subscribe relays subscriptions/listen up to its acknowledgement, and then
// keeps the subscription itself, so that it outlives the server.
func (b *bridge) subscribe(ctx context.Context, message tools.Message, line []byte) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.reading, cancel)()
	known, granted := b.upstream.Tools(ctx), false
	relaying, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	err := b.upstream.relay(relaying, message, line, func(reply []byte) {
		if answer, _ := tools.Peek(reply); answer.Params.Notifications.ToolsListChanged {
			granted = true
			hangUp()
		}
		b.write(reply)
	})
	if !granted {
		return err
	}
	b.announce(ctx, known, message.ID)
	return nil
}

// announce tells the client of each change of the known tools, until ctx ends.
// Before revision 2026-07-28 there is no subscription.
func (b *bridge) announce(ctx context.Context, known []tools.Tool, subscription json.RawMessage) {
	notice := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION}
	notice.Method = mcp.MethodNotificationToolsListChanged
	if subscription != nil {
		notice.Params.Meta = map[string]any{mcp.MetaKeySubscriptionID: subscription}
	}
	line, _ := command.Encode(notice) // The id was JSON already.
	compare := func() {
		if now := b.upstream.Tools(ctx); ctx.Err() == nil && !reflect.DeepEqual(now, known) {
			known = now
			b.write(line)
		}
	}
	for {
		b.upstream.listen(ctx, compare)
		select {
		case <-ctx.Done():
			return
		case <-time.After(absentCheck):
			compare()
		}
	}
}

// listen calls changed once it is attached to the server, and then at each of
// its announcements. It starts no server, or "serve stop" would never hold.
func (u *upstream) listen(ctx context.Context, changed func()) {
	target, running := u.Running(ctx)
	if !running {
		return
	}
	request, err := u.requestTo(ctx, target, http.MethodGet, nil)
	if err != nil {
		return
	}
	response, err := u.transport.RoundTrip(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	changed()
	_ = relayEvents(response.Body, func([]byte) { changed() }) // However it ends, the caller tries again.
}
