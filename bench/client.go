package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/rest"
)

// arguments are those of any command, by wire name.
type arguments map[string]any

// reply is how a call ended, through any door.
type reply struct {
	data    []byte
	failure *command.Error
	// took is until the last byte had come, and leaves out parsing it. handler
	// is the command's own part of that, which the bridge does not tell. Both are milliseconds.
	took, handler float64
	// status and header are HTTP's.
	status int
	header http.Header
}

// noAnswer is the code of a reply that is none of berth's.
const noAnswer command.Code = "no answer"

func unanswered(format string, args ...any) *command.Error {
	return command.Errorf(noAnswer, format, args...)
}

// must returns the data of a call that has to succeed.
func (r reply) must(what string) []byte {
	if r.failure != nil {
		panic(fmt.Sprintf("%s: %s: %s %v", what, r.failure.Code, r.failure.Message, r.failure.Details))
	}
	return r.data
}

// client calls the server over kept connections. It is for one goroutine.
type client struct {
	serve.Status
	transport *http.Transport
	body      bytes.Buffer
}

// serve starts the server if need be.
func (b *bench) serve() *client {
	b.run(b.berth, "serve", "--detach")
	return &client{Status: b.serverStatus(), transport: &http.Transport{
		MaxIdleConnsPerHost:   2 * soakClients,
		ResponseHeaderTimeout: time.Minute,
		// The server closes a connection that was never used after ten seconds, which a request could run into.
		IdleConnTimeout: 5 * time.Second,
	}}
}

func (b *bench) serverStatus() serve.Status {
	return decode[serve.Status](b.run(b.berth, "serve", "status", "--json"))
}

// another returns a client for another goroutine.
func (c *client) another() *client { return &client{Status: c.Status, transport: c.transport} }

// send returns a reply whose data is the whole body, and lasts until the next request.
func (c *client) send(request *http.Request) reply {
	c.body.Reset()
	began := time.Now()
	response, err := c.transport.RoundTrip(request)
	if err == nil {
		_, err = c.body.ReadFrom(response.Body)
		response.Body.Close()
	}
	took := milliseconds(time.Since(began))
	if err != nil {
		return reply{failure: unanswered("%v", err)}
	}
	return reply{data: c.body.Bytes(), took: took, handler: handlerTime(response.Header.Get("Server-Timing")), status: response.StatusCode, header: response.Header}
}

// handlerTime finds what command.Timing wrote in a text, and is 0 if that is not there.
func handlerTime(text string) (ms float64) {
	_, rest, _ := strings.Cut(text, "handler;dur=")
	_, _ = fmt.Sscan(rest, &ms)
	return ms
}

func (c *client) post(path string, body []byte) reply {
	request := must(http.NewRequest(http.MethodPost, c.URL+path, bytes.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + c.Token}, "Content-Type": {"application/json"}}
	return c.send(request)
}

func (c *client) overREST(name string, args arguments) reply {
	r := c.post(rest.Prefix+"/command/"+name, must(json.Marshal(args)))
	if r.failure != nil {
		return r
	}
	var body struct {
		OK    bool
		Data  json.RawMessage
		Error *command.Error
	}
	if json.Unmarshal(r.data, &body) != nil || body.OK != (body.Error == nil) {
		body.Error = unanswered("%d %.300s", r.status, r.data)
	}
	r.data, r.failure = body.Data, body.Error
	return r
}

func (c *client) overMCP(name string, args arguments) reply {
	return toolResult(c.post("/mcp", toolCall(name, must(json.Marshal(args)))))
}

func rpc(method, params string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, method, params)
}

func toolCall(name string, args []byte) []byte {
	return rpc("tools/call", fmt.Sprintf(`{"name": %q, "arguments": %s}`, name, args))
}

// toolResult unwraps a reply whose data is a JSON-RPC message.
func toolResult(r reply) reply {
	if r.failure != nil {
		return r
	}
	var message struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	if json.Unmarshal(r.data, &message) != nil || len(message.Result.Content) == 0 {
		r.failure = unanswered("%.300s", r.data)
		return r
	}
	blocks := message.Result.Content
	if r.data = []byte(blocks[len(blocks)-1].Text); message.Result.IsError && json.Unmarshal(r.data, &r.failure) != nil {
		r.failure = unanswered("%.300s", r.data)
	}
	return r
}

// request returns the work of one MCP request, whose result must have the wanted
// text. It does not parse the reply, so that the time is the server's.
func (c *client) request(method, params, wanted string) func() {
	return c.expect(rpc(method, params), wanted)
}

func (c *client) tool(name, args, wanted string) func() {
	return c.expect(toolCall(name, []byte(args)), wanted)
}

func (c *client) expect(message []byte, wanted string) func() {
	return func() {
		if body := c.post("/mcp", message).must("a request"); !bytes.Contains(body, []byte(wanted)) {
			panic(string(body))
		}
	}
}
