package gate

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/berth/berth/command"
)

// Refusal is a failure with a status other than its code's usual one.
type Refusal struct {
	Status  int
	Failure *command.Error
}

func (r *Refusal) Error() string { return r.Failure.Message }

func (r *Refusal) Unwrap() error { return r.Failure }

// Failed is the body of every reply that reports a failure.
type Failed struct {
	OK    bool           `json:"ok"`
	Error *command.Error `json:"error"`
}

// Fail replies with err.
func Fail(w http.ResponseWriter, err error) {
	failure := command.AsError(err)
	status := failure.Code.HTTPStatus()
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		status = refusal.Status
	}
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	_ = reply(w, status, Failed{Error: failure}) // Details were encoded when they were scrubbed.
}

// Reply replies with value as JSON.
func Reply(w http.ResponseWriter, value any) error { return reply(w, http.StatusOK, value) }

// ReplyJSON is Reply for what is encoded already, which encoding/json would scan again.
func ReplyJSON(w http.ResponseWriter, parts ...[]byte) { sendJSON(w, http.StatusOK, parts...) }

func reply(w http.ResponseWriter, status int, value any) error {
	body, err := command.Encode(value)
	if err == nil {
		sendJSON(w, status, body)
	}
	return err
}

func sendJSON(w http.ResponseWriter, status int, parts ...[]byte) {
	Send(w, status, "application/json", append(parts, []byte("\n"))...)
}

// Send replies with a body of any type.
func Send(w http.ResponseWriter, status int, kind string, parts ...[]byte) {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Length", strconv.Itoa(length))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	for _, part := range parts {
		_, _ = w.Write(part) // Nobody is left to tell.
	}
}
