// Package api sends requests to a GitHub, and bounds and judges what comes back.
package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/command"
)

const (
	// patience is four times what GitHub gives a request.
	patience     = 40 * time.Second
	maxRedirects = 5
)

// ErrUnanswered is wrapped by the error of a write that may have reached GitHub.
var ErrUnanswered = errors.New("the request was not answered")

func unanswered(failure *command.Error) error {
	return errors.Join(failure.WithHint("look on GitHub before asking for it again"), ErrUnanswered)
}

// Request is all that is sent, but for the token.
type Request struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body,omitempty"`
}

// NewRequest makes a request. Its body is JSON, or empty.
func NewRequest(method, address, body string) Request {
	headers := map[string]string{"Accept": "application/vnd.github+json", "User-Agent": "berth", "X-GitHub-Api-Version": "2022-11-28"}
	if body != "" {
		headers["Content-Type"] = "application/json"
	}
	return Request{method, address, headers, body}
}

// Client keeps connections for reads. The zero value is ready.
type Client struct {
	once          sync.Once
	reads, writes *http.Transport
}

func (c *Client) connect() {
	c.reads = http.DefaultTransport.(*http.Transport).Clone()
	// A kept connection may be dead, which would leave a write's fate unknown.
	c.writes = c.reads.Clone()
	c.writes.DisableKeepAlives = true
}

// Send sends a request with a token, which the call must have concealed. A read
// follows redirects. A write is sent once, and only to its own address. With the
// error for a 4xx or the like comes the response.
func (c *Client) Send(ctx context.Context, call *command.Call, request Request, risk command.Risk, token string) (*Response, error) {
	c.once.Do(c.connect)
	client := http.Client{Transport: c.reads, CheckRedirect: follow(token)}
	if risk != command.Read {
		client = http.Client{Transport: c.writes, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, request.URL, strings.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	for name, value := range request.Headers {
		outgoing.Header.Set(name, value)
	}
	outgoing.Header.Set("Authorization", "Bearer "+token)

	reply, err := client.Do(outgoing)
	var body []byte
	if err == nil {
		defer reply.Body.Close()
		body, err = io.ReadAll(io.LimitReader(reply.Body, maxRead))
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // Its address may be one that the server chose.
	}
	switch host := outgoing.URL.Host; {
	case err == nil:
		response := newResponse(call, reply, body)
		return response, judge(response, body, strings.HasSuffix(outgoing.URL.Path, "/graphql") && request.Method == http.MethodPost, risk)
	case risk != command.Read && connected.Load():
		return nil, unanswered(command.Errorf(command.CommandFailed, "%s did not answer, so the request may or may not have taken effect: %v", host, err))
	case errors.Is(err, context.DeadlineExceeded):
		return nil, command.Errorf(command.Timeout, "%s did not answer in time", host)
	default:
		return nil, command.Errorf(command.Unavailable, "cannot reach %s: %v", host, err).WithHint("check the endpoint and the network")
	}
}

// follow lets a GET leave the endpoint, as a download does, but without the token.
// net/http alone would still send it to another port or a subdomain.
func follow(token string) func(*http.Request, []*http.Request) error {
	left := false
	return func(next *http.Request, before []*http.Request) error {
		first := before[0]
		if len(before) > maxRedirects || next.Method != first.Method {
			return http.ErrUseLastResponse
		}
		if left = left || OriginOf(next.URL) != OriginOf(first.URL); !left {
			return nil
		}
		address, err := url.PathUnescape(next.URL.String())
		if err != nil || strings.Contains(strings.ToLower(address), strings.ToLower(token)) ||
			next.Method == http.MethodPost || !private(next.URL) || next.URL.Scheme != "https" && first.URL.Scheme == "https" {
			return http.ErrUseLastResponse
		}
		next.Header.Del("Authorization")
		next.Header.Del("Referer")
		return nil
	}
}
