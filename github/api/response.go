package api

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/command"
)

const (
	// maxBody leaves room within a reply for the headers, and for masks that are
	// longer than what they hide.
	maxBody   = command.MaxReplyBytes / 2
	maxRead   = 8 * maxBody
	maxHeader = 4096
)

// Response is what GitHub answered.
type Response struct {
	Status int `json:"status"`
	// Headers have their names in lower case.
	Headers map[string]string `json:"headers"`
	// Body is JSON, a string for other text, and null if it is empty or not text.
	Body      json.RawMessage `json:"body"`
	Truncated bool            `json:"truncated"`
}

func newResponse(call *command.Call, reply *http.Response, body []byte) *Response {
	r := &Response{Status: reply.StatusCode, Headers: map[string]string{}, Body: json.RawMessage("null")}
	for _, name := range []string{
		"content-type", "deprecation", "etag", "last-modified", "link", "location", "retry-after", "sunset", "x-github-request-id", "x-poll-interval",
		"x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset", "x-ratelimit-resource", "x-ratelimit-used",
	} {
		if values := reply.Header.Values(name); len(values) > 0 {
			r.Headers[name] = command.Clip(call.Scrub(strings.Join(values, ", ")), maxHeader)
		}
	}
	isJSON := strings.Contains(r.Headers["content-type"], "json")
	if len(body) == 0 {
		return r
	}
	if isJSON && len(body) <= maxBody && utf8.Valid(body) && json.Valid(body) {
		r.Body = body
		return r
	}
	if isJSON && len(body) > maxBody {
		if start := leadingItems(body); start != nil {
			r.Body, r.Truncated = bytes.ToValidUTF8(start, []byte("\uFFFD")), true
			return r
		}
		body = call.ScrubJSON(body) // As text, its escapes would hide a credential.
	}
	if r.Truncated = bytes.IndexByte(body, 0) >= 0; !r.Truncated {
		r.Body, r.Truncated = leadingText(call.Scrub(string(body)))
	}
	return r
}

// leadingItems cuts a document after the last whole item of an outermost list
// that fits, and closes it there. It is nil if no such item does.
func leadingItems(doc []byte) []byte {
	var open, closing []byte
	end := 0
	decoder := json.NewDecoder(bytes.NewReader(doc[:maxBody]))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil || decoder.InputOffset() == maxBody { // A number may go on.
			break
		}
		switch token {
		case json.Delim('['):
			open = append(open, ']')
			continue
		case json.Delim('{'):
			open = append(open, '}')
			continue
		case json.Delim(']'), json.Delim('}'):
			open = open[:len(open)-1]
		}
		if len(open) == 0 {
			break
		}
		if bytes.IndexByte(open, ']') == len(open)-1 {
			end, closing = int(decoder.InputOffset()), append(closing[:0], open...)
		}
	}
	if end == 0 {
		return nil
	}
	slices.Reverse(closing)
	return slices.Concat(doc[:end], closing)
}

// leadingText is as much of text as fits, as a JSON string.
func leadingText(text string) (_ json.RawMessage, truncated bool) {
	for length := min(len(text), maxBody); ; length -= length / 4 {
		encoded, _ := command.Encode(text[:length]) // A string always encodes.
		if len(encoded) <= maxBody {
			return encoded, length < len(text)
		}
	}
}
