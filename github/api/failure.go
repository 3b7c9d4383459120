package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/command"
)

// complaint is the body of a failure, from REST or from GraphQL.
type complaint struct {
	Message string
	Errors  []fault
}

type fault struct{ Type, Message, Field, Code string }

// UnmarshalJSON also takes the bare strings that some operations list.
func (f *fault) UnmarshalJSON(text []byte) error {
	type members fault
	if json.Unmarshal(text, &f.Message) != nil {
		_ = json.Unmarshal(text, (*members)(f)) // The details have whatever this misses.
	}
	return nil
}

func (c complaint) String() string {
	const most = 5
	var parts []string
	if c.Message != "" {
		parts = append(parts, c.Message)
	}
	for _, f := range c.Errors[:min(len(c.Errors), most)] {
		parts = append(parts, cmp.Or(f.Message, strings.TrimSpace(f.Field+" "+f.Code), f.Type))
	}
	return strings.Join(parts, "; ")
}

// Details go with the error for a response.
type Details struct {
	Response *Response `json:"response"`
	// RetryAfterSeconds is how long a rate limit lasts.
	RetryAfterSeconds int64 `json:"retryAfterSeconds,omitempty"`
}

// judge returns the error that a response stands for, if any.
func judge(r *Response, body []byte, graphQL bool, risk command.Risk) error {
	if r.Status < http.StatusMultipleChoices && !graphQL {
		return nil
	}
	var said complaint
	_ = json.Unmarshal(body, &said) // A proxy's page says nothing.
	kind, message := "", fmt.Sprintf("GitHub answered %d: %s", r.Status, cmp.Or(said.String(), http.StatusText(r.Status)))
	if r.Status < http.StatusMultipleChoices {
		// Not json.Valid, since an oversized reply has been cut.
		if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
			return command.Errorf(command.CommandFailed, "the answer to a GraphQL request is not JSON").
				WithHint("check the account's endpoint, and any proxy before it").WithDetails(Details{Response: r})
		}
		if len(said.Errors) == 0 {
			return nil
		}
		kind, message = said.Errors[0].Type, "GitHub's GraphQL reported: "+said.String()
	}
	fail := func(code command.Code) *command.Error {
		return command.Errorf(code, "%s", message).WithDetails(Details{Response: r})
	}
	switch {
	case rateLimited(r, kind, message):
		wait := r.wait()
		return fail(command.Unavailable).WithDetails(Details{r, wait}).WithHint("this is a rate limit; wait %d seconds before the next call", wait)
	case r.Status == http.StatusUnauthorized:
		return fail(command.Forbidden).WithHint("the account's token is not accepted; berth accounts add replaces it")
	case r.Status == http.StatusForbidden, kind == "FORBIDDEN":
		return fail(command.Forbidden)
	case r.Status == http.StatusNotFound, r.Status == http.StatusGone, kind == "NOT_FOUND":
		return fail(command.NotFound)
	case r.Status == http.StatusConflict:
		return fail(command.Conflict)
	case r.Status >= http.StatusInternalServerError && risk == command.Read:
		return fail(command.Unavailable)
	case r.Status == http.StatusBadGateway, r.Status == http.StatusGatewayTimeout:
		message += ", so the request may or may not have taken effect"
		return unanswered(fail(command.CommandFailed))
	case r.Headers["location"] != "":
		return fail(command.CommandFailed).WithHint("the redirect was not followed; if the repository has moved, update its remote and add the function again")
	}
	return fail(command.CommandFailed)
}

// rateLimited knows both limits. GraphQL may report either under a 200.
func rateLimited(r *Response, kind, message string) bool {
	named := strings.HasPrefix(kind, "RATE_LIMIT") || strings.Contains(strings.ToLower(message), "rate limit")
	signalled := r.Headers["x-ratelimit-remaining"] == "0" || r.Headers["retry-after"] != ""
	return r.Status == http.StatusTooManyRequests || (r.Status == http.StatusForbidden || r.Status == http.StatusOK) && (named || signalled)
}

// wait is the seconds that GitHub's documentation asks for after a rate limit.
func (r *Response) wait() int64 {
	const otherwise = 60
	if seconds, err := strconv.ParseInt(r.Headers["retry-after"], 10, 64); err == nil {
		return max(seconds, 1)
	}
	if reset, err := strconv.ParseInt(r.Headers["x-ratelimit-reset"], 10, 64); err == nil && r.Headers["x-ratelimit-remaining"] == "0" {
		return max(reset-time.Now().Unix(), 1)
	}
	return otherwise
}
