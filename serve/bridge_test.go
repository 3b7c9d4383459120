package serve_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/serve"
)

// pipes are a client's ends of a bridge.
type pipes struct {
	*io.PipeWriter
	lines *bufio.Scanner
	t     testing.TB
}

func (f *fixture) bridge(caller command.Caller, toolsets ...command.Toolset) *pipes {
	in, toBridge := io.Pipe()
	fromBridge, out := io.Pipe()
	ctx, cancel := context.WithTimeout(context.Background(), berthtest.Patience)
	done := make(chan struct{})
	go func() {
		defer close(done)
		err := f.service.Bridge(ctx, caller, toolsets, in, out)
		in.Close()
		out.CloseWithError(err)
	}()
	f.Cleanup(func() {
		cancel()
		fromBridge.Close()
		<-done
	})
	return &pipes{toBridge, bufio.NewScanner(fromBridge), f}
}

func (p *pipes) send(line string) { fmt.Fprintln(p, line) }

// next returns the bridge's next line, or "" once it has ended well.
func (p *pipes) next() string {
	p.t.Helper()
	p.lines.Scan()
	berthtest.Must(p.t, p.lines.Err())
	return p.lines.Text()
}

func (p *pipes) ask(line string) string {
	p.send(line)
	return p.next()
}

func modern(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s,"_meta":{`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`, id, method, params)
}

func TestBridgeDescribesItsCaller(t *testing.T) {
	f := started(t)
	p := f.bridge(command.Caller{Operator: true, Dir: "/my app/é\n", Env: []string{"PATH=/old", "LANG=fr", "PATH=/my bin:/100%"}})
	got := decode[struct {
		Result struct{ StructuredContent identity }
	}](t, p.ask(toolCall(1, "whoami", "{}"))).Result.StructuredContent
	equal(t, fmt.Sprint(got), fmt.Sprint(identity{false, []byte("/my app/é\n"), []string{"LANG=C", "PATH=/my bin:/100%"}, 44}))
}

func TestBridgeOffersItsToolsets(t *testing.T) {
	p := started(t).bridge(command.Caller{}, command.Git, command.Orchestration)
	equal(t, toolNames(t, p.ask(listTools)), "echo tag")
}

func TestBridgeDerivesHeaders(t *testing.T) {
	p := started(t).bridge(command.Caller{})
	contains(t, p.ask(modern(1, "tools/call", `"name":"echo"`)), `"id":1`, `"resultType":"complete"`)
	contains(t, p.ask(modern(2, "tools/call", `"name":"é\n"`)), `"id":2`, "not found")
	contains(t, p.ask(modern(3, "other\n", `"a":1`)), `"id":3`, `"error"`)
}

func TestBridgeSurvivesBadLines(t *testing.T) {
	p := started(t).bridge(command.Caller{})
	contains(t, p.ask("{"), `"id":null`, "-32700")
	contains(t, p.ask("["+listTools+"]"), `"id":null`, "-32600")
	contains(t, p.ask(toolCall(4, "tag", `{"name":"`+strings.Repeat("x", 1<<20)+`"}`)), `"id":4`, "65536 bytes")
	contains(t, p.ask(`{"jsonrpc":"2.0","id":"five","method":"tools/call","params":7}`), `"id":"five"`, `"error"`)
	p.send("\r")
	p.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	contains(t, p.ask(toolCall(6, "echo", "{}")+"\r"), `"id":6`, `"result"`)
	p.Close()
	equal(t, p.next(), "")
}

func TestBridgeRunsCallsSideBySideAndFinishesThem(t *testing.T) {
	f := started(t)
	p := f.bridge(command.Caller{})
	contains(t, p.ask(withProgress(toolCall(1, "hold", "{}"))), "notifications/progress")
	contains(t, p.ask(modern(2, "subscriptions/listen", `"notifications":{"toolsListChanged":true}`)), "acknowledged")
	contains(t, p.ask(toolCall(3, "echo", "{}")), `"id":3`)
	p.Close()
	f.release()
	contains(t, p.next(), `"id":1`, `"structuredContent"`)
	equal(t, p.next(), "")
}

func TestBridgeCancelsItsOwnCallAlone(t *testing.T) {
	f := started(t)
	mine, other := f.bridge(command.Caller{}), f.bridge(command.Caller{})
	mine.send(toolCall(1, "wait", "{}"))
	other.send(toolCall(1, "wait", "{}"))
	f.await("both wait", &f.began, 2)
	mine.send(cancellation(1))
	f.await("one is cancelled", &f.cancelled, 1)
	mine.Close()
	equal(t, mine.next(), "")
	f.release()
	contains(t, other.next(), `"structuredContent"`)
}

func TestRotationRepeatsABridgesWaitButNotItsWrite(t *testing.T) {
	f := started(t)
	p := f.bridge(command.Caller{})
	p.send(toolCall(1, "wait", "{}"))
	p.send(toolCall(2, "hold", "{}"))
	f.await("both run", &f.began, 2)
	f.operate("rotate_token")
	f.await("the wait runs again", &f.began, 3)
	f.release()
	equal(t, strings.Count(p.next()+p.next(), `"structuredContent"`), 2)
	equal(t, f.began.Load(), 3)
}

func TestBridgeOfAnotherProfileIsRefused(t *testing.T) {
	f := started(t)
	berthtest.Must(t, f.store.CreateProfile(t.Context(), "work", db.DefaultSettings()))
	wantCode(t, f.service.Bridge(t.Context(), command.Caller{Profile: "work"}, nil, nil, nil), command.Forbidden)

	pinned, following := f.bridge(command.Caller{Profile: "default"}), f.bridge(command.Caller{})
	contains(t, pinned.ask(listTools), `"result"`)
	berthtest.Must(t, f.store.UseProfile(t.Context(), "work"))
	berthtest.Must(t, serve.Reload(t.Context(), f.dir))
	contains(t, pinned.ask(listTools), `"id":1`, `"code":"forbidden"`, "work")
	contains(t, following.ask(listTools), `"result"`)
}

func BenchmarkBridge(b *testing.B) {
	p := started(b).bridge(command.Caller{})
	for b.Loop() {
		p.ask(toolCall(1, "echo", `{"name":"a"}`))
	}
}

func TestLargeDataArrivesWhole(t *testing.T) {
	p := started(t).bridge(command.Caller{})
	sent := note{Name: strings.Repeat("<é\"\n\\ ", 2000)}
	args, err := command.Encode(sent)
	berthtest.Must(t, err)
	for _, call := range []string{toolCall(1, "echo", string(args)), modern(2, "tools/call", `"name":"echo","arguments":`+string(args))} {
		got := decode[struct {
			Result struct {
				Content           []struct{ Text string }
				StructuredContent note
			}
		}](t, p.ask(call)).Result
		equal(t, got.Content[0].Text, string(args))
		equal(t, got.StructuredContent.Name, sent.Name)
	}
}
