// Package server serves agents over HTTP: the web chat, a REST API with
// server-sent events, and the WebSocket chat protocol.
//
// The server owns each turn. It runs on when its client goes away, and any
// number of clients can follow it or catch up with it from the session's log.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
)

// Config describes a server. Agents and Store are required.
type Config struct {
	Agents []*Agent // the first is the default
	Store  Store    // replaces each agent's own

	// Auth makes people sign in. Without it there is one local user, and only
	// requests from this machine to a loopback name are served.
	Auth *Auth
	// Origins are front ends served elsewhere, such as "https://chat.example.com".
	Origins []string

	Limits  Limits
	Version string
	Logger  *slog.Logger // nil discards
}

// Limits protect the server and the bill. Passing one gets a refusal that names it.
type Limits struct {
	MessageBytes int     // of one request; zero means 1 MiB
	UserTurns    int     // turns and actions in flight for one person; zero means 16
	Turns        int     // the same for everyone together; zero means 2,000
	DailySpend   float64 // US dollars for one person in a UTC day; zero means no limit
}

// A Store keeps all that outlives the process. It may also be a [Cluster].
type Store interface {
	ferrule.Store
	ferrule.Directory
	SignIns
	Ledger
}

// SignIns keeps browsers signed in. Neither an ID nor sealed data is of use
// without the browser's cookie.
type SignIns interface {
	SaveSignIn(ctx context.Context, id string, sealed []byte, expires time.Time) error
	// SignIn returns [ferrule.ErrNotFound] for one that is unknown or expired.
	SignIn(ctx context.Context, id string) (sealed []byte, err error)
	DeleteSignIn(ctx context.Context, id string) error
}

// A Ledger counts spending apart from sessions, so deleting one refunds nothing.
type Ledger interface {
	// AddSpend adds cost, which may be zero, to an owner's day and returns the total.
	AddSpend(ctx context.Context, owner, day string, cost float64) (total float64, err error)
}

// A Server is an [http.Handler]. It can be mounted under a prefix with
// [http.StripPrefix].
type Server struct {
	store   Store
	agents  []*served
	auth    *authenticator // nil if nobody signs in
	origins map[string]bool
	limits  Limits
	version string
	log     *slog.Logger

	mux           *http.ServeMux
	conversations conversations
	slots         slots
	replicas      *replicas // nil unless the store is a Cluster

	// work is the context of turns, and open that of streams, which outlast
	// them so that clients hear how each turn ended.
	work, open         context.Context
	stopWork, stopOpen context.CancelCauseFunc
	sockets            sync.WaitGroup
}

// New returns a server. Call [Server.Shutdown] when done with it.
func New(cfg Config) (*Server, error) {
	if len(cfg.Agents) == 0 || cfg.Store == nil {
		return nil, errors.New("a server needs an agent and a store")
	}
	s := &Server{
		store: cfg.Store, version: cfg.Version, mux: http.NewServeMux(),
		log: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)),
		limits: Limits{
			MessageBytes: cmp.Or(cfg.Limits.MessageBytes, 1<<20),
			UserTurns:    cmp.Or(cfg.Limits.UserTurns, 16),
			Turns:        cmp.Or(cfg.Limits.Turns, 2000),
			DailySpend:   cfg.Limits.DailySpend,
		},
	}
	if l := s.limits; l.MessageBytes < 0 || l.UserTurns < 0 || l.Turns < 0 || l.DailySpend < 0 {
		return nil, errors.New("a limit cannot be negative")
	}
	var err error
	if s.origins, err = parseOrigins(cfg.Origins); err != nil {
		return nil, err
	}
	for _, a := range cfg.Agents {
		if _, err := s.agent(a.Name); err == nil {
			return nil, fmt.Errorf("agent %q needs a name of its own", a.Name)
		}
		agent, err := s.prepare(a)
		if err != nil {
			return nil, fmt.Errorf("agent %s: %w", a.Name, err)
		}
		s.agents = append(s.agents, agent)
	}
	if cfg.Auth != nil {
		s.auth = &authenticator{Auth: *cfg.Auth, store: cfg.Store}
	}
	s.work, s.stopWork = context.WithCancelCause(context.Background())
	s.open, s.stopOpen = context.WithCancelCause(context.Background())
	s.route()
	if cluster, ok := cfg.Store.(Cluster); ok {
		s.replicas = joinReplicas(s, cluster)
	}
	return s, nil
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	if err := cmp.Or(s.checkHost(r), s.checkOrigin(w, r)); err != nil {
		s.writeError(w, r, err)
		return
	}
	if r.Method == http.MethodOptions {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// Shutdown refuses new turns and lets running ones finish until ctx ends. Then
// it interrupts the rest, which can be retried after a restart, and ends every
// stream. Call it before [http.Server.Shutdown], which waits for streams.
func (s *Server) Shutdown(ctx context.Context) error {
	drained := s.slots.drain()
	select {
	case <-drained:
	case <-ctx.Done():
	}
	s.stopWork(fmt.Errorf("%w: the server is shutting down", ferrule.ErrInterrupted))
	<-drained
	s.stopOpen(errShuttingDown)
	s.sockets.Wait()
	if s.replicas != nil {
		s.replicas.leave()
	}
	return s.conversations.closeAll()
}

// until returns a context that also ends when end does.
func until(ctx, end context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(end, func() { cancel(context.Cause(end)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
