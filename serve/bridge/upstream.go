package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
	"github.com/berth/berth/serve/tools"
)

const attempts = 3

// The ways in which an attempt can end with no answer.
var (
	errUndelivered = errors.New("the server did not take the message")
	errLost        = errors.New("the connection to the server was lost before it answered")
)

// upstream posts messages to the server.
type upstream struct {
	Config
	// transport is used bare: no proxy or redirect may see the token.
	transport *http.Transport
	header    http.Header
	pid       atomic.Int64
}

func newUpstream(config Config) *upstream {
	header := gate.Describe(config.Caller)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	transport := &http.Transport{MaxIdleConnsPerHost: gate.MaxRunning, IdleConnTimeout: 30 * time.Second}
	return &upstream{Config: config, transport: transport, header: header}
}

// relay delivers a message, and hands emit each message that comes back.
func (u *upstream) relay(ctx context.Context, message tools.Message, line []byte, emit func([]byte)) (err error) {
	for range attempts {
		err = u.attempt(ctx, message, line, emit)
		switch lost := errors.Is(err, errLost); {
		case lost && message.Method == mcp.MethodToolsCall && !u.Reads(message.Tool()):
			return command.Errorf(command.CommandFailed, "%v, so %s may or may not have run", err, message.Tool()).
				WithHint("check what it would have changed before calling it again")
		case ctx.Err() != nil, !lost && !errors.Is(err, errUndelivered):
			return err
		}
	}
	return command.Errorf(command.Unavailable, "%v", err)
}

func (u *upstream) attempt(ctx context.Context, message tools.Message, line []byte, emit func([]byte)) error {
	request, err := u.request(ctx, message, line)
	if err != nil {
		return err
	}
	response, err := u.transport.RoundTrip(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return errUndelivered
	}
	if err != nil {
		return errLost
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusAccepted:
		return nil
	case response.StatusCode == http.StatusUnauthorized:
		return errUndelivered
	case response.Header.Get("Content-Type") == "text/event-stream":
		return relayEvents(response.Body, emit)
	default:
		return relayBody(response, message, emit)
	}
}

func (u *upstream) request(ctx context.Context, message tools.Message, line []byte) (*http.Request, error) {
	target, err := u.Locate(ctx)
	if err != nil {
		return nil, err
	}
	if pid := int64(target.PID); u.pid.Swap(pid) != pid {
		u.transport.CloseIdleConnections() // A write sent on a dead one would count as lost.
	}
	request, err := u.requestTo(ctx, target, http.MethodPost, line)
	if err != nil {
		return nil, err
	}
	if revision := message.Params.Meta.Revision; revision != "" {
		setEncoded(request.Header, mcp.HeaderProtocolVersion, revision)
		setEncoded(request.Header, mcp.HeaderMethod, string(message.Method))
		var whole struct{ Params json.RawMessage }
		_ = json.Unmarshal(line, &whole) // The line is a JSON object.
		if name, ok := mcp.ExtractHeaderName(message.Method, whole.Params); ok {
			setEncoded(request.Header, mcp.HeaderName, name)
		}
	}
	return request, nil
}

func (u *upstream) requestTo(ctx context.Context, target Target, method string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.URL+tools.PathOf(u.Toolsets...), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = u.header.Clone()
	request.Header.Set("Authorization", "Bearer "+target.Token)
	request.Header.Set(gate.KeyHeader, target.Key)
	return request, nil
}

func setEncoded(header http.Header, name, value string) {
	encoded, _ := mcp.EncodeHeaderValue(value) // Any string can be encoded.
	header.Set(name, encoded)
}

func relayBody(response *http.Response, message tools.Message, emit func([]byte)) error {
	body, err := io.ReadAll(response.Body)
	if body = bytes.TrimSpace(body); err != nil || len(body) == 0 {
		return errLost
	}
	if response.StatusCode == http.StatusOK {
		emit(body)
		return nil
	}
	var reply struct {
		Version string `json:"jsonrpc"`
	}
	var refused gate.Failed
	switch {
	case json.Unmarshal(body, &reply) == nil && reply.Version != "" && message.ID != nil:
		emit(body)
		return nil
	case json.Unmarshal(body, &refused) == nil && refused.Error != nil:
		return refused.Error
	}
	return command.Errorf(command.CommandFailed, "the server answered %s: %.200s", response.Status, body)
}

// relayEvents relies on the server's writing each message on one data line.
func relayEvents(stream io.Reader, emit func([]byte)) error {
	reader := bufio.NewReader(stream)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return errLost
		}
		data, ok := bytes.CutPrefix(line, []byte("data:"))
		if !ok {
			continue
		}
		message, _ := tools.Peek(data)
		emit(bytes.TrimSpace(data))
		if message.Method == "" {
			return nil
		}
	}
}
