package server

import (
	"context"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/internal/wire"
)

// A feed carries a session's live events to its followers.
//
// It is a linked list, and each follower holds its own place in it. So
// publishing never waits, nothing is dropped, and what all have read is garbage.
type feed struct {
	mu      sync.Mutex
	next    *link // not filled in yet
	seq     int64 // of the last entry published
	running bool

	// The reply in progress, for those who join in the middle of it.
	thinking, text strings.Builder

	echo func(note) // tells other replicas, while the work is done here
}

type link struct {
	ready chan struct{} // closed once the rest is set
	event ferrule.Event
	after int64 // the last entry before the event
	next  *link
}

func newLink() *link { return &link{ready: make(chan struct{})} }

func isReady(l *link) bool {
	select {
	case <-l.ready:
		return true
	default:
		return false
	}
}

func status(running bool) ferrule.Event {
	if running {
		return ferrule.Event{Kind: api.KindStatus, Text: api.Running}
	}
	return ferrule.Event{Kind: api.KindStatus, Text: api.Idle}
}

// isDraft reports whether an event is part of the reply in progress.
func isDraft(e ferrule.Event) bool {
	return e.Parent == "" && (e.Kind == ferrule.KindText || e.Kind == ferrule.KindThinking)
}

func (f *feed) publish(e ferrule.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	offset := 0
	switch {
	case isDraft(e):
		draft := &f.text
		if e.Kind == ferrule.KindThinking {
			draft = &f.thinking
		}
		offset = draft.Len()
		draft.WriteString(e.Text)
	case e.Parent != "":
	case e.Kind == api.KindStatus:
		f.running = e.Text == api.Running
		fallthrough
	case e.Kind == ferrule.KindReply, e.Kind == ferrule.KindRetry, e.Kind == ferrule.KindDone:
		f.text.Reset()
		f.thinking.Reset()
	}
	l := f.next
	l.event, l.after, l.next = public(e), f.seq, newLink()
	f.next, f.seq = l.next, max(f.seq, e.Seq)
	close(l.ready)

	if f.echo != nil {
		n := note{After: f.seq, Running: f.running && e.Kind != ferrule.KindDone, Offset: offset}
		if e.Seq == 0 {
			n.Event = new(l.event)
		}
		f.echo(n)
	}
}

func (f *feed) setEcho(echo func(note)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.echo = echo
}

// echoDraft echoes the reply in progress from its start.
func (f *feed) echoDraft() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range f.draft() {
		if f.echo != nil {
			f.echo(note{After: f.seq, Running: f.running, Event: &e})
		}
	}
}

// overtakenBy reports whether another replica's entry shows that the work here has lost its lock.
func (f *feed) overtakenBy(seq int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.echo != nil && seq > f.seq
}

// A place is a moment in a feed.
type place struct {
	next    *link
	seq     int64
	running bool
	draft   []ferrule.Event
}

func (f *feed) place() place {
	f.mu.Lock()
	defer f.mu.Unlock()
	return place{next: f.next, seq: f.seq, running: f.running, draft: f.draft()}
}

func (f *feed) draft() (events []ferrule.Event) {
	if f.thinking.Len() > 0 {
		events = append(events, ferrule.Event{Kind: ferrule.KindThinking, Text: f.thinking.String()})
	}
	if f.text.Len() > 0 {
		events = append(events, ferrule.Event{Kind: ferrule.KindText, Text: f.text.String()})
	}
	return events
}

// drafted returns the text or the thinking of the reply in progress.
func (p place) drafted(kind ferrule.Kind) string {
	for _, e := range p.draft {
		if e.Kind == kind {
			return e.Text
		}
	}
	return ""
}

// Two kinds of event tell a follower about its own stream, and are not for clients.
const (
	kindPause ferrule.Kind = "pause" // nothing more is ready, so flush
	kindQuiet ferrule.Kind = "quiet" // nothing has come for wire.QuietPeriod
)

// live yields the events from l on, less what a follower who has read the log
// up to seq already knows. When ctx ends it yields what is ready, then the cause.
func live(ctx context.Context, l *link, seq int64) iter.Seq2[ferrule.Event, error] {
	return func(yield func(ferrule.Event, error) bool) {
		quiet := time.NewTicker(wire.QuietPeriod)
		defer quiet.Stop()
		for {
			if isReady(l) {
				known := l.event.Seq <= seq
				if l.event.Seq == 0 {
					known = l.after < seq && l.event.Kind != api.KindStatus
				}
				if !known && !yield(l.event, nil) {
					return
				}
				l = l.next
				continue
			}
			if ctx.Err() != nil {
				yield(ferrule.Event{}, context.Cause(ctx))
				return
			}
			if !yield(ferrule.Event{Kind: kindPause}, nil) {
				return
			}
			select {
			case <-l.ready:
			case <-ctx.Done():
			case <-quiet.C:
				if !yield(ferrule.Event{Kind: kindQuiet}, nil) {
					return
				}
			}
		}
	}
}

// follow yields a session's entries above after, the reply in progress from
// its start, a status, and then live events until ctx ends. Range over it once.
func (s *Server) follow(ctx context.Context, c *conversation, after int64) iter.Seq2[ferrule.Event, error] {
	if s.replicas != nil {
		if err := s.replicas.mirror(ctx, c); err != nil {
			return func(yield func(ferrule.Event, error) bool) { yield(ferrule.Event{}, err) }
		}
	}
	at := c.feed.place()
	return func(yield func(ferrule.Event, error) bool) {
		for e, err := range s.store.Entries(ctx, c.id, after) {
			if err == nil && e.Seq > at.seq && (at.running || isReady(at.next)) {
				break // the feed has it, in its place among the live events
			}
			if !yield(public(e), err) || err != nil {
				return
			}
			after = e.Seq
		}
		for _, e := range append(at.draft, status(at.running)) {
			if !yield(e, nil) {
				return
			}
		}
		next := at.next
		at = place{} // or it would keep every later event alive
		live(ctx, next, after)(yield)
	}
}

// public returns an event without what only the model and the tools need.
// Displays lose their content, which clients read in pages.
func public(e ferrule.Event) ferrule.Event {
	e.Data = nil
	if e.Call != nil && e.Call.Display != nil {
		call := *e.Call
		call.Display, e.Call = heading(*call.Display), &call
	}
	if e.Approval != nil && e.Approval.Display != nil {
		approval := *e.Approval
		approval.Display, e.Approval = heading(*approval.Display), &approval
	}
	if e.Result != nil {
		result := *e.Result
		result.Calls, e.Result = nil, &result
	}
	if e.Kind == ferrule.KindNote {
		e.Text = ""
	}
	if e.Epoch != nil {
		e.Epoch = &ferrule.Epoch{Clear: e.Epoch.Clear, Summary: e.Epoch.Summary}
	}
	if e.Reply != nil {
		reply := *e.Reply
		reply.Message.Native, e.Reply = nil, &reply
	}
	return e
}

func heading(d ferrule.Display) *ferrule.Display {
	return &ferrule.Display{ID: d.ID, Kind: d.Kind, Rows: d.Rows, Title: d.Title, Note: d.Note}
}
