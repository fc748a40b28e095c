package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
)

// idleLife is how long a session stays open after its last use. With it go its
// background jobs and "always allow" decisions, but nothing that is stored.
const idleLife = 30 * time.Minute

// A conversation is what this process holds for a session that is in use.
type conversation struct {
	id    string
	key   string // tells it from a deleted session that had the same ID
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
	mu    sync.Mutex
	byKey map[string]*conversation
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
	key := fmt.Sprint(id, "@", origin.Created.UnixMicro())
	return s.conversations.hold(&conversation{id: id, key: key, owner: p.ID, agent: agent, feed: feed{next: newLink()}}), nil
}

// hold returns the conversation that has c's key, which is c if none had.
func (r *conversations) hold(c *conversation) *conversation {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.byKey[c.key]; known != nil {
		c = known
	} else if r.byKey == nil {
		r.byKey = map[string]*conversation{}
	}
	r.byKey[c.key] = c
	if c.users++; c.expiry != nil {
		c.expiry.Stop()
	}
	return c
}

func (r *conversations) release(c *conversation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.users--; c.users > 0 || r.byKey[c.key] != c {
		return
	}
	if c.session == nil {
		delete(r.byKey, c.key)
		return
	}
	c.expiry = time.AfterFunc(idleLife, func() {
		r.mu.Lock()
		unused := c.users == 0 && r.byKey[c.key] == c
		if unused {
			delete(r.byKey, c.key)
		}
		r.mu.Unlock()
		if unused {
			_ = c.close() // nobody is left to tell
		}
	})
}

// claimed returns a conversation and its claim, if it has one here.
func (r *conversations) claimed(key string) (*conversation, *claim) {
	r.mu.Lock()
	c := r.byKey[key]
	r.mu.Unlock()
	if c == nil {
		return nil, nil
	}
	return c, c.holder()
}

// closeAll closes every session. No claim may be held.
func (r *conversations) closeAll() error {
	r.mu.Lock()
	all := r.byKey
	r.byKey = nil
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
		return nil, errBusy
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
	c.feed.setEcho(nil)
	c.claim.cancel(nil)
	close(c.claim.released)
	c.claim = nil
}

// holder returns the claim on the conversation, if it has one here.
func (c *conversation) holder() *claim {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.claim
}

// stop interrupts the turn, if there is one, and waits for its end.
func (c *conversation) stop(ctx context.Context) error {
	claim := c.holder()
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
