package server

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

// A network stands in for PostgreSQL's locks and notifications.
type network struct {
	mute  atomic.Bool
	locks sync.Map

	mu        sync.Mutex
	listeners []func([]byte)
	listening chan struct{}
}

type member struct {
	Store
	*network
}

func (m member) Lock(_ context.Context, session string) (func(), error) {
	token := new(int)
	if _, taken := m.locks.LoadOrStore(session, token); taken {
		return nil, ferrule.ErrBusy
	}
	return func() { m.locks.CompareAndDelete(session, token) }, nil
}

func (n *network) Locked(_ context.Context, session string) (bool, error) {
	_, locked := n.locks.Load(session)
	return locked, nil
}

func (*network) Disconnected(error) bool { return false }

func (n *network) Broadcast(_ context.Context, message []byte) error {
	if n.mute.Load() {
		return errors.New("no connection")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, hear := range n.listeners {
		hear(message)
	}
	return nil
}

func (n *network) Listen(ctx context.Context, hear func([]byte)) error {
	n.mu.Lock()
	n.listeners = append(n.listeners, hear)
	n.mu.Unlock()
	n.listening <- struct{}{}
	<-ctx.Done()
	return ctx.Err()
}

func startReplicas(t *testing.T) (a, b *fixture, n *network) {
	n = &network{listening: make(chan struct{}, 2)}
	join := func(cfg *Config) { cfg.Store = member{cfg.Store, n} }
	a = start(t, join)
	b = new(*a)
	b.boot(join)
	<-n.listening
	<-n.listening
	return a, b, n
}

// hear reads events until their text is want.
func hear(t *testing.T, next func(ferrule.Kind) []ferrule.Event, want string) {
	t.Helper()
	for got := ""; got != want; {
		if got += textOf(next(ferrule.KindText)); !strings.HasPrefix(want, got) {
			t.Fatalf("heard %q, want %q", got, want)
		}
	}
}

func TestAnotherReplicaFollowsAndStops(t *testing.T) {
	a, b, _ := startReplicas(t)
	session := a.session()
	here := a.follow(session + "/events")
	a.want(202, "POST", session+"/messages", `{"text": "stall"}`)
	hear(t, here, "half an answer")

	there := b.follow(session + "/events") // in the middle of the reply
	hear(t, there, "half an answer")
	b.want(409, "POST", session+"/messages", `{"text": "hello"}`)
	b.want(409, "POST", session+"/messages", `{"retry": true}`)
	b.want(204, "POST", session+"/stop", "")
	if events := there(ferrule.KindDone); last(events).Result.Failure != ferrule.ErrInterrupted || textOf(events) != "" {
		t.Errorf("got %+v", events)
	}
	here(ferrule.KindDone)

	for _, f := range []*fixture{b, a, b} {
		f.turn(session, `{"text": "one two"}`)
		for _, next := range []func(ferrule.Kind) []ferrule.Event{here, there} {
			if events := next(ferrule.KindDone); textOf(events) != "you said one two" {
				t.Errorf("got %+v", events)
			}
		}
	}
}

func TestAnotherReplicaTakesTheApproval(t *testing.T) {
	a, b, _ := startReplicas(t)
	session := b.session()
	next := b.follow(session + "/events")
	a.want(202, "POST", session+"/messages", `{"text": "write"}`)
	path := session + "/approvals/" + last(next(ferrule.KindAsk)).Approval.ID
	b.want(403, "POST", path, `{"allow": true, "mode": "bypassPermissions"}`)
	b.want(204, "POST", path, `{"allow": true}`)
	if call := last(next(ferrule.KindToolEnd)).Call; call.Text() != "written" {
		t.Errorf("got %+v", call)
	}
	next(ferrule.KindDone)
	b.want(404, "POST", path, `{"allow": true}`)
}

func TestFollowersCatchUpOnLostNotes(t *testing.T) {
	a, b, n := startReplicas(t)
	session := a.session()
	next := b.follow(session + "/events")
	next(api.KindStatus)
	n.mute.Store(true)
	a.turn(session, `{"text": "unheard"}`)
	b.server.replicas.doubtMirrors() // as when the connection is back
	if done := last(next(ferrule.KindDone)); done.Result.Text != "you said unheard" {
		t.Errorf("got %+v", done.Result)
	}
}

func TestTurnThatLostItsLockGivesWay(t *testing.T) {
	a, b, n := startReplicas(t)
	session := a.session()
	here, there := a.follow(session+"/events"), b.follow(session+"/events")
	a.want(202, "POST", session+"/messages", `{"text": "stall"}`)
	hear(t, there, "half an answer")
	n.locks.Clear()
	b.server.replicas.doubtMirrors()
	if e := last(there(api.KindStatus)); e.Text != api.Idle {
		t.Errorf("got %+v", e)
	}
	b.turn(session, `{"text": "hello"}`, "you said")
	for _, want := range []ferrule.Failure{ferrule.ErrSession, ""} {
		if done := last(here(ferrule.KindDone)); done.Result.Failure != want {
			t.Errorf("got %+v, want failure %q", done.Result, want)
		}
	}
}

func TestDeletedThreadStartsAfreshEverywhere(t *testing.T) {
	a, b, _ := startReplicas(t)
	chat := func(f *fixture, text string) {
		events, err := f.server.Chat(t.Context(), ferrule.Principal{}, "", "thread", api.Message{Text: text})
		f.must(err)
		for e, err := range events {
			if f.must(err); e.Result != nil && e.Result.Failure != "" {
				t.Fatal(e.Result.Error)
			}
		}
	}
	chat(a, "first")
	a.must(b.server.Delete(t.Context(), ferrule.Principal{}, ThreadID(ferrule.Principal{}, "test", "thread")))
	chat(b, "second")
	chat(a, "third")
	var said []string
	for _, m := range last(a.model.Requests()).Messages {
		said = append(said, m.Text())
	}
	if !slices.Equal(said, []string{"second", "you said second", "third"}) {
		t.Errorf("the model was sent %q", said)
	}
}

func TestAgentLimitAndReadiness(t *testing.T) {
	f := start(t, func(cfg *Config) { cfg.Agents[0].Turns = 1 })
	f.want(200, "GET", "/ready", "")
	first, second := f.session(), f.session()
	f.want(202, "POST", first+"/messages", `{"text": "stall"}`)
	f.want(429, "POST", second+"/messages", `{"text": "hello"}`, "test is at its limit of 1")
	f.want(204, "POST", first+"/stop", "")
	f.turn(second, `{"text": "hello"}`)
	<-f.server.slots.drain()
	f.want(503, "GET", "/ready", "")
}
