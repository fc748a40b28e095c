package llm

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// An Error is a provider's failure, classified so that callers need not read it.
type Error struct {
	Kind       ErrorKind
	Status     int // the HTTP status, if there was one
	Message    string
	RequestID  string
	RetryAfter time.Duration // how long the provider asked us to wait
}

// An ErrorKind classifies an [Error].
type ErrorKind string

// The kinds of error.
const (
	Unreachable  ErrorKind = "connection failed"
	Unavailable  ErrorKind = "provider error"
	Overloaded   ErrorKind = "overloaded"
	RateLimited  ErrorKind = "rate limited"
	Unauthorized ErrorKind = "credentials refused"
	NoSuchModel  ErrorKind = "model not found"
	TooLong      ErrorKind = "prompt too long"
	Rejected     ErrorKind = "request rejected"
)

func (e *Error) Error() string {
	text := string(e.Kind)
	if e.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	if e.RequestID != "" {
		text += " [request " + e.RequestID + "]"
	}
	return text
}

// Temporary reports whether the same request may succeed later.
func (e *Error) Temporary() bool {
	return e.Kind == Unreachable || e.Kind == Unavailable || e.Kind == Overloaded || e.Kind == RateLimited
}

// StatusError classifies a failed HTTP response by its status and headers, for
// a provider to refine from the body.
func StatusError(status int, header http.Header, message string) *Error {
	e := &Error{Kind: Rejected, Status: status, Message: message, RetryAfter: retryAfter(header)}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		e.Kind = Unauthorized
	case status == http.StatusNotFound:
		e.Kind = NoSuchModel
	case status == http.StatusRequestEntityTooLarge:
		e.Kind = TooLong
	case status == http.StatusTooManyRequests:
		e.Kind = RateLimited
	case status == http.StatusServiceUnavailable, status == 529:
		e.Kind = Overloaded
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict:
		e.Kind = Unavailable
	}
	return e
}

func retryAfter(header http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(ms * float64(time.Millisecond))
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return time.Duration(seconds * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}
