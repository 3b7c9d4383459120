package command

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/berth/berth/db"
)

// Code says what kind of failure an Error is.
type Code string

// The error codes.
const (
	InvalidArguments    Code = "invalid_arguments"
	NotFound            Code = "not_found"
	Conflict            Code = "conflict"
	PreconditionFailed  Code = "precondition_failed"
	Forbidden           Code = "forbidden"
	UntrustedRepository Code = "untrusted_repository"
	InvalidManifest     Code = "invalid_manifest"
	StartFailed         Code = "start_failed"
	StaleGeneration     Code = "stale_generation"
	BindingChanged      Code = "binding_changed"
	ReviewRequired      Code = "review_required"
	Unavailable         Code = "unavailable"
	Timeout             Code = "timeout"
	QueueFull           Code = "queue_full"
	CommandFailed       Code = "command_failed"
)

// HTTPStatus is the status that a resource route gives for the code.
func (c Code) HTTPStatus() int {
	switch c {
	case InvalidArguments:
		return http.StatusBadRequest
	case NotFound:
		return http.StatusNotFound
	case Forbidden, UntrustedRepository, ReviewRequired:
		return http.StatusForbidden
	case Conflict, PreconditionFailed, StaleGeneration, BindingChanged:
		return http.StatusConflict
	case InvalidManifest, StartFailed:
		return http.StatusUnprocessableEntity
	case QueueFull:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	case Timeout:
		return http.StatusGatewayTimeout
	}
	return http.StatusInternalServerError
}

// Error is a failure as every door reports it.
type Error struct {
	Code Code `json:"code"`
	// Message names the thing and the cause.
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
	// Hint says what to do next.
	Hint    string `json:"hint,omitempty"`
	Details any    `json:"details,omitempty"`
	// Excerpt is the part of Details that a person at the shell needs to see.
	Excerpt []string `json:"-"`
}

// Errorf makes an Error.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{
		Code:      code,
		Message:   fmt.Sprintf(format, args...),
		Retryable: code == Unavailable || code == Timeout || code == QueueFull,
	}
}

func (e *Error) Error() string { return e.Message }

// WithHint sets the hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithDetails sets the details, and what of them the shell shows.
func (e *Error) WithDetails(details any, excerpt ...string) *Error {
	e.Details, e.Excerpt = details, excerpt
	return e
}

// AsError gives any error a code.
func AsError(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(Timeout, "the call ran out of time")
	case errors.Is(err, context.Canceled):
		return Errorf(Unavailable, "the call was cancelled")
	case errors.Is(err, db.ErrTooNew):
		return Errorf(PreconditionFailed, "%v", err).WithHint("upgrade berth; the database is untouched")
	}
	return Errorf(CommandFailed, "%v", err)
}
