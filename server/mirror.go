package server

import (
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

// How long a mirror may hear nothing before it looks for itself. The first is
// how soon followers learn that a replica has died.
const (
	checkRunning = 2 * time.Second
	checkIdle    = 2 * time.Minute
)

// A mirror fills a conversation's feed with what happens on other replicas,
// for as long as someone follows it here.
type mirror struct {
	*replicas
	c         *conversation
	followers int // guarded by the replicas' mutex
	stop      context.CancelFunc
	notes     chan note
	doubt     chan struct{} // notes may have been lost

	updating sync.Mutex
}

// mirror brings a conversation's feed up to date, and keeps it so until ctx ends.
func (r *replicas) mirror(ctx context.Context, c *conversation) error {
	r.mu.Lock()
	if r.life.Err() != nil {
		r.mu.Unlock()
		return errShuttingDown
	}
	m := r.mirrors[c.key]
	if m == nil || m.c != c {
		life, stop := context.WithCancel(r.life)
		m = &mirror{replicas: r, c: c, stop: stop, notes: make(chan note, 64), doubt: make(chan struct{}, 1)}
		r.mirrors[c.key] = m
		r.working.Go(func() { m.run(life) })
	}
	m.followers++
	r.mu.Unlock()

	context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if m.followers--; m.followers > 0 {
			return
		}
		if m.stop(); r.mirrors[c.key] == m {
			delete(r.mirrors, c.key)
		}
	})
	return m.check(ctx)
}

func (r *replicas) doubtMirrors() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.mirrors {
		m.suspect()
	}
}

func (m *mirror) suspect() {
	select {
	case m.doubt <- struct{}{}:
	default:
	}
}

func (m *mirror) offer(n note) {
	select {
	case m.notes <- n:
	default:
		m.suspect()
	}
}

func (m *mirror) run(ctx context.Context) {
	timer := time.NewTimer(checkRunning)
	defer timer.Stop()
	for {
		var err error
		select {
		case n := <-m.notes:
			err = m.update(ctx, n)
		case <-m.doubt:
			err = m.check(ctx)
		case <-timer.C:
			err = m.check(ctx)
		case <-ctx.Done():
			return
		}
		if timer.Reset(checkIdle); err != nil || m.c.feed.place().running {
			timer.Reset(checkRunning)
		}
	}
}

// check updates the feed from the lock and the log alone.
func (m *mirror) check(ctx context.Context) error {
	m.updating.Lock()
	defer m.updating.Unlock()
	if m.c.holder() != nil {
		return nil
	}
	at := m.c.feed.place()
	running, err := m.Locked(ctx, m.c.id)
	if err != nil {
		return err
	}
	events, err := m.entries(ctx, at, math.MaxInt64)
	if err != nil {
		return err
	}
	if n := len(events); running && n > 0 && events[n-1].Kind == ferrule.KindDone {
		events = events[:n-1] // whoever hears of the end must be able to begin again
	}
	if running != at.running {
		events = append(events, status(running))
	}
	if m.c.adopt(at, events); running {
		m.tell(note{Kind: noteDraft, Key: m.c.key})
	}
	return nil
}

// update updates the feed from a note.
func (m *mirror) update(ctx context.Context, n note) error {
	m.updating.Lock()
	defer m.updating.Unlock()
	at := m.c.feed.place()
	if n.After < at.seq {
		return nil // the log has said more since
	}
	events, err := m.entries(ctx, at, n.After)
	if err != nil {
		return err
	}
	isStatus := n.Event != nil && n.Event.Kind == api.KindStatus
	if isStatus && n.Running && len(at.draft) > 0 { // a turn begins, so the last one died
		events = append(events, status(false), status(true))
	} else if n.Running != at.running {
		events = append(events, status(n.Running))
	}
	if !m.c.adopt(at, events) {
		m.suspect()
		return nil
	}
	if n.Event == nil || isStatus {
		return nil
	}

	e, at := *n.Event, m.c.feed.place()
	if isDraft(e) {
		known := len(at.drafted(e.Kind)) - n.Offset
		if known < 0 {
			m.tell(note{Kind: noteDraft, Key: m.c.key})
		}
		if known < 0 || known >= len(e.Text) {
			return nil
		}
		e.Text = e.Text[known:]
	}
	m.c.adopt(at, []ferrule.Event{e})
	return nil
}

// entries returns what the log has from a place up to a Seq. Followers who have
// heard part of a reply get the rest of its text before its entry.
func (m *mirror) entries(ctx context.Context, at place, upTo int64) ([]ferrule.Event, error) {
	if upTo <= at.seq {
		return nil, nil
	}
	var events []ferrule.Event
	heard := at.drafted(ferrule.KindText)
	for e, err := range m.server.store.Entries(ctx, m.c.id, at.seq) {
		if err != nil {
			return nil, err
		}
		if heard != "" && e.Kind == ferrule.KindReply && e.Parent == "" {
			rest, continues := strings.CutPrefix(e.Reply.Message.Text(), heard)
			if !continues {
				events = append(events, ferrule.Event{Kind: ferrule.KindRetry, Text: "the reply was interrupted"})
			}
			if heard = ""; rest != "" {
				events = append(events, ferrule.Event{Kind: ferrule.KindText, Text: rest})
			}
		} else if e.Kind == ferrule.KindDone {
			heard = ""
		}
		if events = append(events, e); e.Seq >= upTo {
			break
		}
	}
	return events, nil
}

// adopt publishes events that follow a place, unless work here has the feed or
// has moved it on.
func (c *conversation) adopt(at place, events []ferrule.Event) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claim != nil || isReady(at.next) {
		return false
	}
	for _, e := range events {
		c.feed.publish(e)
	}
	return true
}
