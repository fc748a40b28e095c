package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/internal/wire"
)

var (
	errShuttingDown = refuse(api.Unavailable, "the server is shutting down: try again shortly")
	errNoStore      = refuse(api.Unavailable, "the database is out of reach: try again shortly")
	errBusy         = refuse(api.Busy, "this conversation is still answering: wait for it, or stop it")
	errTakenOver    = fmt.Errorf("%w: another server took the conversation over", ferrule.ErrSession)
)

func refuse(code, format string, args ...any) error {
	return &api.Error{Status: statusOf(code), Code: code, Message: fmt.Sprintf(format, args...)}
}

func statusOf(code string) int {
	switch code {
	case api.BadRequest:
		return http.StatusBadRequest
	case api.Unauthorized:
		return http.StatusUnauthorized
	case api.Forbidden:
		return http.StatusForbidden
	case api.NotFound:
		return http.StatusNotFound
	case api.Busy:
		return http.StatusConflict
	case api.TooLarge:
		return http.StatusRequestEntityTooLarge
	case api.ActionFailed:
		return http.StatusUnprocessableEntity
	case api.TooManyTurns, api.SpendLimit:
		return http.StatusTooManyRequests
	case api.CannotStart, api.Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// Explain turns any error into what a client is told. The cause of an
// unexpected one goes only to the log.
func (s *Server) Explain(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	code, message := api.Internal, err.Error()
	switch {
	case errors.Is(err, ferrule.ErrNotFound):
		code = api.NotFound
	case errors.Is(err, ferrule.ErrBusy):
		code = api.Busy
	case errors.Is(err, ferrule.ErrStartup), errors.Is(err, ferrule.ErrInterrupted), errors.Is(err, ferrule.ErrTimeout):
		code = api.CannotStart
	case errors.Is(err, ferrule.ErrBlocked):
		code = api.Forbidden
	case s.replicas != nil && s.replicas.Disconnected(err):
		return s.Explain(errNoStore)
	default:
		s.log.Error("request failed", "error", err)
		message = "something went wrong on the server: its log has the cause"
	}
	return &api.Error{Status: statusOf(code), Code: code, Message: message}
}

func (s *Server) writeError(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() != nil {
		return // nobody is listening
	}
	e := s.Explain(err)
	level := slog.LevelDebug
	if e.Status == http.StatusForbidden || e.Status == http.StatusTooManyRequests {
		level = slog.LevelWarn
	}
	s.log.Log(r.Context(), level, "request refused", "method", r.Method, "path", r.URL.Path, "code", e.Code, "remote", r.RemoteAddr)
	if e.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	wire.WriteJSON(w, e.Status, e)
}
