package server

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

// idleLife is how long a session stays open after its last use. With it go its
// background jobs and "always allow" decisions, but nothing that is stored.
const idleLife = 30 * time.Minute

// A conversation is what this process holds for a session that is in use.
type conversation struct {
	id    string
	owner string
	agent *served
	feed  feed

	users  int // guarded by the registry's mutex, as is expiry
	expiry *time.Timer

	// These belong to whoever holds the claim.
	session     *ferrule.Session
	credentials map[string]string

	mu    sync.Mutex
	claim *claim
}

// A claim is the right to change a conversation, and the way to reach its holder.
type claim struct {
	cancel     context.CancelCauseFunc
	released   chan struct{}
	unattended bool

	asked  *ferrule.Approval // what waits for an answer; guarded by the conversation's mutex
	answer chan ferrule.Decision
}

// conversations is the registry of those in use.
type conversations struct {
	mu   sync.Mutex
	byID map[string]*conversation
}

// conversation returns one that p owns. The caller must release it.
func (s *Server) conversation(ctx context.Context, p ferrule.Principal, id string) (*conversation, error) {
	origin, err := ferrule.ReadOrigin(ctx, s.store, p, id)
	if err != nil {
		return nil, err
	}
	agent, err := s.agent(origin.Agent)
	if err != nil {
		return nil, err
	}
	return s.conversations.hold(id, p.ID, agent), nil
}

func (r *conversations) hold(id, owner string, agent *served) *conversation {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.byID[id]
	if c == nil {
		if r.byID == nil {
			r.byID = map[string]*conversation{}
		}
		c = &conversation{id: id, owner: owner, agent: agent, feed: feed{next: newLink()}}
		r.byID[id] = c
	}
	if c.users++; c.expiry != nil {
		c.expiry.Stop()
	}
	return c
}

func (r *conversations) release(c *conversation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.users--; c.users > 0 || r.byID[c.id] != c {
		return
	}
	if c.session == nil {
		delete(r.byID, c.id)
		return
	}
	c.expiry = time.AfterFunc(idleLife, func() {
		r.mu.Lock()
		unused := c.users == 0 && r.byID[c.id] == c
		if unused {
			delete(r.byID, c.id)
		}
		r.mu.Unlock()
		if unused {
			_ = c.close() // nobody is left to tell
		}
	})
}

// closeAll closes every session. No claim may be held.
func (r *conversations) closeAll() error {
	r.mu.Lock()
	all := r.byID
	r.byID = nil
	r.mu.Unlock()
	var errs []error
	for _, c := range all {
		if c.expiry != nil {
			c.expiry.Stop()
		}
		errs = append(errs, c.close())
	}
	return errors.Join(errs...)
}

func (c *conversation) close() error {
	session := c.session
	if session == nil {
		return nil
	}
	c.session = nil
	return session.Close()
}

// open makes sure of a session that acts with p's present credentials.
func (c *conversation) open(ctx context.Context, p ferrule.Principal) (err error) {
	if c.session != nil && maps.Equal(c.credentials, p.Credentials) {
		return nil
	}
	if err := c.close(); err != nil {
		return err
	}
	c.credentials = p.Credentials
	c.session, err = c.agent.agent.Open(ctx, &ferrule.SessionOptions{Resume: c.id, Principal: p, Approve: c.approve})
	return err
}

// take claims the conversation. The context ends when someone stops the work.
func (c *conversation) take(ctx context.Context, unattended bool) (context.Context, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claim != nil {
		return nil, refuse(api.Busy, "this conversation is still answering: wait for it, or stop it")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	c.claim = &claim{cancel: cancel, released: make(chan struct{}), unattended: unattended}
	return ctx, nil
}

// free gives up the claim and publishes the last events in one step, so that
// whoever hears of the end can begin again at once.
func (c *conversation) free(last []ferrule.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range last {
		c.feed.publish(e)
	}
	c.claim.cancel(nil)
	close(c.claim.released)
	c.claim = nil
}

// stop interrupts the turn, if there is one, and waits for its end.
func (c *conversation) stop(ctx context.Context) error {
	c.mu.Lock()
	claim := c.claim
	c.mu.Unlock()
	if claim == nil {
		return nil
	}
	claim.cancel(ferrule.ErrInterrupted)
	select {
	case <-claim.released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// publishStored publishes the entries that no turn here has delivered.
func (c *conversation) publishStored(ctx context.Context, log ferrule.Log) error {
	for e, err := range log.Entries(ctx, c.id, c.feed.place().seq) {
		if err != nil {
			return err
		}
		c.feed.publish(e)
	}
	return nil
}
