package server

import (
	"context"
	"sync"
	"time"

	"github.com/ferrule/ferrule/server/api"
)

// slots counts the work in flight.
type slots struct {
	mu       sync.Mutex
	byUser   map[string]int
	byAgent  map[*served]int
	total    int
	draining bool
	taken    sync.WaitGroup
}

// A slot counts against the limits until vacate, and holds up a shutdown until done.
type slot struct{ vacate, done func() }

func (s *slots) take(user string, agent *served, limits Limits) (*slot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.draining:
		return nil, errShuttingDown
	case s.byUser[user] >= limits.UserTurns:
		return nil, refuse(api.TooManyTurns, "you already have %d running, the limit for one person: wait for one to finish, or stop it", limits.UserTurns)
	case s.total >= limits.Turns:
		return nil, refuse(api.TooManyTurns, "the server is at its limit of %d turns at once: try again shortly", limits.Turns)
	case s.byAgent[agent] >= agent.turns:
		return nil, refuse(api.TooManyTurns, "%s is at its limit of %d turns at once: try again shortly", agent.info.Name, agent.turns)
	case s.byUser == nil:
		s.byUser, s.byAgent = map[string]int{}, map[*served]int{}
	}
	s.byUser[user]++
	s.byAgent[agent]++
	s.total++
	s.taken.Add(1)
	vacate := sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.byUser[user]--; s.byUser[user] == 0 {
			delete(s.byUser, user)
		}
		s.byAgent[agent]--
		s.total--
	})
	return &slot{vacate: vacate, done: func() {
		vacate()
		s.taken.Done()
	}}, nil
}

// unlessDraining calls f, unless a shutdown has begun.
func (s *slots) unlessDraining(f func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining {
		return errShuttingDown
	}
	f()
	return nil
}

// drain refuses new work, and returns a channel that closes when none is left.
func (s *slots) drain() <-chan struct{} {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	drained := make(chan struct{})
	go func() {
		s.taken.Wait()
		close(drained)
	}()
	return drained
}

// charge adds to what a person has spent today, and fails once that has reached
// the limit.
func (s *Server) charge(ctx context.Context, user string, cost float64) error {
	limit := s.limits.DailySpend
	if limit == 0 {
		return nil
	}
	// A turn that was stopped still cost what it cost.
	spent, err := s.store.AddSpend(context.WithoutCancel(ctx), user, time.Now().UTC().Format(time.DateOnly), cost)
	if err == nil && spent >= limit {
		return refuse(api.SpendLimit, "you have spent $%.2f today, and the daily limit is $%.2f: it starts again at 00:00 UTC", spent, limit)
	}
	return err
}
