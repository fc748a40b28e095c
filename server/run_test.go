package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/client"
)

func TestConversation(t *testing.T) {
	f := start(t)
	f.want(200, "GET", "/health", "", `"healthy"`)
	f.want(200, "GET", "/models", "", `[{"id":"auto"`)
	f.want(200, "GET", "/api/info", "", `"model":"scripted"`)
	s := f.session()
	f.want(200, "GET", s, "", `"agent":"test"`)
	if stream := f.turn(s, `{"text":"hello"}`, "you said hello"); strings.Contains(stream, "SECRET") {
		t.Errorf("the system prompt was sent: %s", stream)
	}
	f.turn(s, `{"text":"list 3","model":"other"}`, `"model":"other"`, `"rows":3`)
	f.want(200, "GET", s+"/markdown", "", "> hello", "| 2 |", "`list`")

	f.want(204, "PATCH", s, `{"title":" Spring  clean "}`)
	f.want(200, "GET", "/api/sessions?search=SPRING", "", `"Spring clean"`)
	f.want(200, "GET", "/api/sessions?search=autumn", "", `[]`)

	f.want(204, "POST", s+"/reset", "")
	f.turn(s, `{"text":"afresh"}`)
	if n := len(last(f.model.Requests()).Messages); n != 1 {
		t.Errorf("after a reset the model saw %d messages", n)
	}
	f.want(200, "GET", s+"/markdown", "", "> hello", "context was reset")
	f.want(204, "DELETE", s, "")
	f.want(404, "GET", s+"/events", "")
}

func TestBadRequests(t *testing.T) {
	f := start(t, func(c *Config) { c.Limits.MessageBytes = 100 })
	s := f.session()
	for body, why := range map[string]string{
		`{`: "not the JSON", `{}{}`: "more after", `{"txt":"hi"}`: "unknown field", `{"text":" \n"}`: "empty", ``: "empty",
		`{"text":"hi","model":"gpt"}`: "not offered", `{"text":"hi","retry":true}`: "no message",
		`{"blocks":[{"kind":"tool_result"}]}`: "tool_result",
	} {
		f.want(400, "POST", s+"/messages", body, why)
	}
	f.want(413, "POST", s+"/messages", fmt.Sprintf(`{"text":"%0100d"}`, 0), "limit of 100 bytes")
	f.want(404, "POST", s+"/messages", `{"text":"hi","replace":9}`)
	f.want(400, "GET", s+"/events?after=x", "")
	f.want(400, "PATCH", s, `{"title":" "}`)
	f.want(404, "POST", "/api/sessions", `{"agent":"nobody"}`)
	f.turn(s, `{"retry":true}`, "no unfinished turn")
	f.turn(s, `{"text":"hi"}`, "you said hi")
}

func TestJoinMidAnswerStopAndEdit(t *testing.T) {
	f := start(t)
	s := f.session()
	first := f.follow(s + "/events")
	first(api.KindStatus)
	f.want(202, "POST", s+"/messages", `{"text":"stall"}`)
	prompt := last(first(ferrule.KindPrompt))
	for range 3 {
		first(ferrule.KindText)
	}
	f.want(409, "POST", s+"/messages", `{"text":"again"}`)

	second := f.follow(fmt.Sprint(s, "/events?after=", prompt.Seq))
	if got := second(api.KindStatus); len(got) != 2 || textOf(got) != "half an answer" || last(got).Text != api.Running {
		t.Errorf("joining mid-answer gave %+v", got)
	}
	f.want(204, "POST", s+"/stop", "")
	if r := last(second(ferrule.KindDone)).Result; r.Failure != ferrule.ErrInterrupted || r.Text != "half an answer" {
		t.Errorf("stopped with %+v", r)
	}

	f.turn(s, fmt.Sprintf(`{"text":"edited","replace":%d}`, prompt.Seq))
	if to := last(second(ferrule.KindRewind)).To; to != prompt.Seq {
		t.Errorf("rewound to %d", to)
	}
	if messages := last(f.model.Requests()).Messages; len(messages) != 1 || messages[0].Text() != "edited" {
		t.Errorf("after an edit the model saw %+v", messages)
	}
}

type flakyToolset struct{ down atomic.Bool }

func (s *flakyToolset) Tools(context.Context, ferrule.Principal) ([]*ferrule.Tool, error) {
	if s.down.Load() {
		return nil, errors.New("the inventory is down")
	}
	return nil, nil
}

func TestAnEditThatCannotStartWithdrawsNothing(t *testing.T) {
	set := new(flakyToolset)
	f := start(t, func(c *Config) { c.Agents[0].Toolsets = []ferrule.Toolset{set} })
	s := f.session()
	f.turn(s, `{"text":"first"}`)
	prompt := last(f.follow(s + "/events")(ferrule.KindPrompt))
	set.down.Store(true)
	f.want(503, "POST", s+"/messages", fmt.Sprintf(`{"text":"edited","replace":%d}`, prompt.Seq), "inventory is down")
	f.want(503, "POST", s+"/messages", `{"text":"second"}`, "inventory is down")
	f.want(200, "GET", s+"/markdown", "", "you said first")
}

// Followers join at every moment of a run of turns, and each must see every
// entry once and each reply's text whole or not at all.
func TestFollowersSeeNoGapOrRepeat(t *testing.T) {
	f := start(t)
	const answer = "a b c d e f g h"
	f.model.Respond = func(*llm.Request) llmtest.Reply { return llmtest.Reply{Text: answer, Pace: 200 * time.Microsecond} }
	s := f.open(nil)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 20 {
			for range s.Send(t.Context(), llm.Text("go")) { //nolint:revive // only the followers matter
			}
		}
	}()
	var followers []func(ferrule.Kind) []ferrule.Event
	for range 15 {
		followers = append(followers, f.follow("/api/sessions/"+s.ID()+"/events"))
	}
	<-done
	for _, read := range followers {
		seq := int64(0)
		for range 20 {
			events := read(ferrule.KindDone)
			for _, e := range events {
				if e.Seq != 0 && e.Seq != seq+1 {
					t.Fatalf("entry %d came after %d", e.Seq, seq)
				}
				seq = max(seq, e.Seq)
			}
			if text := textOf(events); text != "" && text != answer {
				t.Fatalf("streamed %q", text)
			}
		}
	}
}

func TestSlowClientHoldsNobodyUp(t *testing.T) {
	f := start(t)
	f.model.Respond = func(*llm.Request) llmtest.Reply {
		return llmtest.Say(strings.Repeat(strings.Repeat("x", 64<<10)+" ", 48))
	}
	s := f.open(nil)
	deaf, err := net.Dial("tcp", f.web.Listener.Addr().String())
	f.must(err)
	defer deaf.Close()
	fmt.Fprintf(deaf, "GET /api/sessions/%s/events HTTP/1.1\r\nHost: localhost\r\n\r\n", s.ID())
	_, err = deaf.Read(make([]byte, 1))
	f.must(err)
	for _, err := range s.Send(t.Context(), llm.Text("go")) {
		f.must(err)
	}
}

func TestApprovals(t *testing.T) {
	f := start(t, withTokens).as(aliceToken)
	s := f.session()
	read := f.follow(s + "/events")
	f.want(202, "POST", s+"/messages", `{"text":"write"}`)
	approval := s + "/approvals/" + last(read(ferrule.KindAsk)).Approval.ID
	f.want(404, "POST", s+"/approvals/other", `{"allow":true}`)
	f.as(bobToken).want(404, "POST", approval, `{"allow":true}`)
	f.want(403, "POST", approval, `{"allow":true,"mode":"bypassPermissions"}`)
	f.want(204, "POST", approval, `{"allow":true,"by":"bob"}`)
	f.want(404, "POST", approval, `{"allow":false}`)
	if d := last(read(ferrule.KindAnswer)).Decision; !d.Allow || d.By != "alice" {
		t.Errorf("decided %+v", d)
	}
	if text := last(read(ferrule.KindDone)).Result.Text; text != "you said written" {
		t.Errorf("answered %q", text)
	}
	f.turn(s, `{"text":"write","unattended":true}`, `"denied":true`)
}

func TestRestartKeepsTheConversation(t *testing.T) {
	f := start(t)
	s := f.session()
	read := f.follow(s + "/events")
	f.want(202, "POST", s+"/messages", `{"text":"stall"}`)
	read(ferrule.KindText)
	now, cancel := context.WithCancel(t.Context())
	cancel()
	f.must(f.server.Shutdown(now))
	if r := last(read(ferrule.KindDone)).Result; !strings.Contains(r.Error, "shutting down") {
		t.Errorf("ended with %q", r.Error)
	}
	f.want(503, "POST", s+"/messages", `{"text":"hi"}`)

	f.model = llmtest.Script(llmtest.Say("the rest"))
	f.boot()
	f.turn(s, `{"retry":true}`, "the rest")
}

func TestLimits(t *testing.T) {
	f := start(t, withTokens, func(c *Config) { c.Limits = Limits{UserTurns: 1, Turns: 2, DailySpend: 1} })
	alice, bob := f.as(aliceToken), f.as(bobToken)
	s := alice.session()
	alice.want(202, "POST", s+"/messages", `{"text":"stall"}`)
	alice.want(429, "POST", alice.session()+"/messages", `{"text":"hi"}`, "limit for one person")
	bob.turn(bob.session(), `{"text":"hi"}`)
	alice.want(204, "POST", s+"/stop", "")

	f.model.Respond = func(*llm.Request) llmtest.Reply {
		reply := llmtest.Call("list", map[string]int{"rows": 1})
		reply.Usage = &llm.Usage{Output: 80_000} // $0.40
		return reply
	}
	alice.turn(s, `{"text":"loop"}`, `"failure":"cost_limit"`, "spent $1.20 today")
	alice.want(204, "DELETE", s, "")
	alice.want(429, "POST", alice.session()+"/messages", `{"text":"hi"}`, "daily limit is $1.00")
	bob.turn(bob.session(), `{"text":"hi","model":"other"}`, "you said hi")
}

func TestNoUsableModel(t *testing.T) {
	f := start(t, func(c *Config) {
		c.Limits.DailySpend = 1
		c.Agents[0].Model, c.Agents[0].Models = &llmtest.Model{About: llm.Info{ID: "unpriced"}}, nil
	})
	f.want(200, "GET", "/api/info", "", `"available":false`, `"setup":"cannot start: a cost limit cannot hold`)
	f.want(503, "POST", f.session()+"/messages", `{"text":"hi"}`, "price of unpriced")
	f.want(200, "POST", "/api/agents/test/actions/console", `{"text":"typed"}`, `"typed"`)
	f.want(403, "POST", "/api/agents/test/actions/write", "", "read-only")
	f.want(400, "POST", "/api/agents/test/actions/write", `{"text":"x"}`)
	f.want(404, "POST", "/api/agents/test/actions/other", "")
}

func TestClient(t *testing.T) {
	f := start(t)
	s := f.open(&client.Options{Approve: func(context.Context, *ferrule.Approval) (ferrule.Decision, error) {
		return ferrule.Decision{Allow: true}, nil
	}})
	run := func(prompt string) (r *ferrule.Result, err error) {
		var e ferrule.Event
		for e, err = range s.Send(t.Context(), llm.Text(prompt)) {
			r = e.Result
		}
		return r, err
	}
	if r, err := run("list 2500"); err != nil || len(r.Displays()[0].Table.Rows) != 2500 {
		t.Errorf("list: %+v, %v", r, err)
	}
	if r, err := run("write"); err != nil || r.Text != "you said written" {
		t.Errorf("write: %+v, %v", r, err)
	}
	if _, err := run("fail"); !errors.Is(err, ferrule.ErrProvider) || !strings.Contains(err.Error(), "out of order") {
		t.Errorf("fail: %v", err)
	}
	for e := range s.Send(t.Context(), llm.Text("stall")) {
		if e.Kind == ferrule.KindText {
			break
		}
	}
	entries, err := f.open(&client.Options{Resume: s.ID()}).Transcript(t.Context())
	if f.must(err); last(entries).Result.Failure != ferrule.ErrInterrupted {
		t.Errorf("leaving the loop did not stop the turn: %+v", last(entries))
	}
	if _, err := (&client.Client{URL: f.web.URL}).Open(t.Context(), &client.Options{Resume: "none"}); !errors.Is(err, ferrule.ErrNotFound) {
		t.Errorf("resuming nothing: %v", err)
	}
}

func TestClientReconnects(t *testing.T) {
	for _, words := range []int{10, 400} { // the turn ends before it is back, or after
		f := start(t)
		answer := strings.Repeat("word ", words)
		f.model.Respond = func(*llm.Request) llmtest.Reply { return llmtest.Reply{Text: answer, Pace: time.Millisecond} }
		var events []ferrule.Event
		for e, err := range f.open(nil).Send(t.Context(), llm.Text("go")) {
			f.must(err)
			if events = append(events, e); len(events) == 4 {
				f.web.CloseClientConnections()
			}
		}
		if got := textOf(events); got != answer {
			t.Errorf("got %d bytes of %d", len(got), len(answer))
		}
	}
}
