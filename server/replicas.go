package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

// A Cluster is what a [Store] offers as well if several servers can share it.
// Then any of them can follow, stop or answer a turn that another runs.
type Cluster interface {
	// Locked reports whether anyone holds a session's lock.
	Locked(ctx context.Context, session string) (bool, error)
	// Broadcast sends a message to all who listen. One sender's arrive in order.
	Broadcast(ctx context.Context, message []byte) error
	// Listen calls hear with nil once it is listening, and then with each
	// message, until ctx ends or it fails.
	Listen(ctx context.Context, hear func(message []byte)) error
	// Disconnected reports whether an error means that the store was out of reach.
	Disconnected(err error) bool
}

const (
	batchEvery   = 20 * time.Millisecond // at most; the first note of a burst goes at once
	retryEvery   = 250 * time.Millisecond
	replyTimeout = 15 * time.Second
)

// A note is what one replica tells the others about a conversation. Any may be
// lost: the log and the locks hold the truth, and notes only bring it sooner.
type note struct {
	Kind noteKind `json:"kind"`
	Key  string   `json:"key"` // of the conversation

	After   int64          `json:"after,omitempty"` // the last entry in the sender's feed
	Running bool           `json:"running,omitempty"`
	Event   *ferrule.Event `json:"event,omitempty"`  // one that is not stored
	Offset  int            `json:"offset,omitempty"` // where its text goes in the reply

	Request  string           `json:"request,omitempty"` // pairs a reply with what it answers
	Approval string           `json:"approval,omitempty"`
	Decision ferrule.Decision `json:"decision,omitzero"`
	Refusal  *api.Error       `json:"refusal,omitempty"`
}

type noteKind string

const (
	noteFeed   noteKind = "feed"   // After, Running, Event, Offset: the sender's feed has grown
	noteDraft  noteKind = "draft"  // asks for the reply in progress from its start
	noteStop   noteKind = "stop"   // Request
	noteDecide noteKind = "decide" // Request, Approval, Decision
	noteReply  noteKind = "reply"  // Request, Refusal
)

type batch struct {
	From  string `json:"from"`
	Notes []note `json:"notes"`
}

// replicas is a server's link to the others that share its store.
type replicas struct {
	Cluster
	server *Server
	name   string

	life    context.Context
	end     context.CancelFunc
	working sync.WaitGroup
	wake    chan struct{} // the outbox has something

	mu      sync.Mutex
	outbox  []note
	latest  map[string]int // each conversation's last place in the outbox
	mirrors map[string]*mirror
	waiting map[string]chan *api.Error // by request
}

func joinReplicas(s *Server, cluster Cluster) *replicas {
	r := &replicas{
		Cluster: cluster, server: s, name: rand.Text(), wake: make(chan struct{}, 1),
		latest: map[string]int{}, mirrors: map[string]*mirror{}, waiting: map[string]chan *api.Error{},
	}
	r.life, r.end = context.WithCancel(context.Background())
	r.working.Go(r.listen)
	r.working.Go(r.speak)
	return r
}

// leave sends what is still to be said, and ends the link.
func (r *replicas) leave() {
	r.mu.Lock() // a mirror either starts before this or sees it
	r.end()
	r.mu.Unlock()
	r.working.Wait()
	r.flush()
}

// pause reports, after a while, whether the link is still wanted.
func (r *replicas) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-r.life.Done():
		return false
	}
}

// tell queues a note. It never waits, so a slow database slows no stream.
func (r *replicas) tell(n note) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i, ok := r.latest[n.Key]; ok && r.outbox[i].absorb(n) {
		return
	}
	r.latest[n.Key], r.outbox = len(r.outbox), append(r.outbox, n)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// absorb makes a note say what the next one says too, if it can.
func (n *note) absorb(next note) bool {
	switch a, b := n.Event, next.Event; {
	case n.Kind != next.Kind || n.Request != "" || n.Running != next.Running:
		return false
	case a == nil && b == nil:
		n.After = next.After
	case a != nil && b != nil && isDraft(*a) && isDraft(*b) && a.Kind == b.Kind && n.After == next.After && n.Offset+len(a.Text) == next.Offset:
		a.Text += b.Text
	default:
		return false
	}
	return true
}

func (r *replicas) speak() {
	for r.pause(batchEvery) {
		select {
		case <-r.wake:
			r.flush()
		case <-r.life.Done():
		}
	}
}

func (r *replicas) flush() {
	r.mu.Lock()
	notes := r.outbox
	r.outbox = nil
	clear(r.latest)
	r.mu.Unlock()
	if len(notes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	message, err := json.Marshal(batch{r.name, notes})
	if err == nil {
		err = r.Broadcast(ctx, message)
	}
	if err != nil {
		r.server.log.Debug("the other replicas were not told", "error", err)
	}
}

func (r *replicas) listen() {
	for lost := false; ; {
		err := r.Listen(r.life, func(message []byte) {
			var b batch
			if message == nil {
				if lost {
					r.server.log.Info("the database is back")
				}
				lost = false
				r.working.Go(func() {
					if r.pause(2 * retryEvery) { // for running turns to take their locks again
						r.doubtMirrors()
					}
				})
			} else if json.Unmarshal(message, &b) == nil && b.From != r.name {
				for _, n := range b.Notes {
					r.hear(n)
				}
			}
		})
		if !lost && r.life.Err() == nil {
			lost = true
			r.server.log.Warn("the database is out of reach", "error", err)
		}
		if !r.pause(retryEvery) {
			return
		}
	}
}

// hear acts on another replica's note, without waiting for anything.
func (r *replicas) hear(n note) {
	r.mu.Lock()
	m, waiting := r.mirrors[n.Key], r.waiting[n.Request]
	r.mu.Unlock()
	switch {
	case n.Kind == noteFeed && m != nil:
		m.offer(n)
	case n.Kind == noteReply:
		select {
		case waiting <- n.Refusal:
		default:
		}
	}

	c, claim := r.server.conversations.claimed(n.Key)
	if claim == nil {
		return
	}
	reply := func(err error) {
		answer := note{Kind: noteReply, Key: n.Key, Request: n.Request}
		if err != nil {
			answer.Refusal = r.server.Explain(err)
		}
		r.tell(answer)
	}
	switch n.Kind {
	case noteFeed:
		if c.feed.overtakenBy(n.After) {
			claim.cancel(errTakenOver)
		}
	case noteDraft:
		c.feed.echoDraft()
	case noteStop:
		r.working.Go(func() { reply(c.stop(r.life)) })
	case noteDecide:
		reply(r.server.decide(r.life, c, n.Approval, n.Decision))
	default:
	}
}

// ask has the replica that runs a conversation's turn do something, and returns
// its answer. If nobody runs one, it returns idle.
func (r *replicas) ask(ctx context.Context, c *conversation, request note, idle error) error {
	if locked, err := r.Locked(ctx, c.id); err != nil {
		return err
	} else if !locked {
		return idle
	}
	request.Key, request.Request = c.key, rand.Text()
	answer := make(chan *api.Error, 1)
	r.mu.Lock()
	r.waiting[request.Request] = answer
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.waiting, request.Request)
	}()

	// Asking again is harmless: an approval takes only its first answer.
	for began, locked := time.Now(), true; time.Since(began) < replyTimeout; {
		r.tell(request)
		select {
		case refusal := <-answer:
			if refusal == nil {
				return nil
			}
			return refuse(refusal.Code, "%s", refusal.Message)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(2 * retryEvery):
		}
		if !locked { // and a reply that was on its way has had time to come
			return idle
		}
		var err error
		if locked, err = r.Locked(ctx, c.id); err != nil {
			return err
		}
	}
	return refuse(api.Unavailable, "the process that runs this turn does not answer: try again shortly")
}

// underClaim is the store as agents get it. The server has locked a session
// before it uses it, so that it can refuse a message before anyone hears of it.
type underClaim struct{ ferrule.Store }

func (underClaim) Lock(context.Context, string) (func(), error) { return func() {}, nil }
