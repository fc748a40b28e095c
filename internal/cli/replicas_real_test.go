//go:build real && unix

package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/mcptool"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/client"
	"github.com/ferrule/ferrule/store/postgres"
)

// Each message makes the model call a tool that needs approval, and nginx sends
// the message, the stream and the approval to whichever replica is next.
func TestRealReplicasUnderKills(t *testing.T) {
	const conversations, messages = 200, 2
	type job struct {
		Name string `json:"name"`
	}
	var (
		ran    sync.Map
		asked  atomic.Int64
		moment = make(chan struct{}, 100)
	)
	tools := &mcptool.Server{Tools: []*ferrule.Tool{ferrule.NewTool("act", "Act.", func(_ context.Context, j job) (string, error) {
		if _, twice := ran.LoadOrStore(j.Name, nil); twice {
			t.Errorf("%s ran twice", j.Name)
		}
		<-time.After(100 * time.Millisecond)
		return "acted", nil
	})}}
	mcp := httptest.NewServer(tools)
	claude := httptest.NewServer(&llmtest.API{Model: &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if asked.Add(1)%140 == 0 {
			moment <- struct{}{}
		}
		reply := llmtest.Reply{Text: "One two three four five six seven eight nine ten.", Pace: 40 * time.Millisecond}
		if text := llmtest.LastText(req); strings.HasPrefix(text, "job ") {
			reply.Calls = []llmtest.ToolCall{{Name: "mcp__work__act", Input: job{text}}}
		}
		return reply
	}}})
	t.Cleanup(func() {
		_ = tools.Close()
		mcp.Close()
		claude.Close()
	})
	c := startCluster(t, `{name: worker, model: {provider: anthropic, name: sonnet}, instructions: {inline: Work.},
  tools: [{name: work, type: mcp, description: Work., transport: http, url: "`+mcp.URL+`"}]}`, claude.URL)

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	var talking sync.WaitGroup
	defer talking.Wait()
	defer cancel()
	people, began := make([]person, conversations), time.Now()
	for i := range people {
		p := &people[i]
		p.cluster = c
		talking.Go(func() {
			for n := range messages {
				p.say(ctx, fmt.Sprintf("job %d.%d", i, n))
			}
		})
	}
	kill := func(i int) func() {
		return func() {
			end(c.replicas[i], syscall.SIGKILL)
			c.start(i)()
		}
	}
	crash := func() { c.postgres("crash") }
	for _, blow := range []func(){kill(0), crash, kill(1), crash, kill(2)} {
		select {
		case <-moment:
			blow()
		case <-ctx.Done():
		}
	}
	talking.Wait()
	c.must(ctx.Err())

	store, err := postgres.Open(ctx, c.database)
	c.must(err)
	defer store.Close()
	retries, acted := 0, 0
	for _, p := range people {
		retries += p.retries
		log, err := ferrule.ReadTranscript(ctx, store, ferrule.Principal{ID: "alice"}, p.session)
		c.must(err)
		var prompts []string
		for _, e := range log {
			if e.Kind == ferrule.KindPrompt {
				prompts = append(prompts, llm.TextOf(e.Blocks))
			} else if e.Kind == ferrule.KindToolEnd && !e.Call.Failed {
				if _, ok := ran.Load(prompts[len(prompts)-1]); !ok {
					t.Errorf("%s is logged as done, but never ran", e.Call.Input)
				}
				acted++
			}
		}
		if !slices.Equal(prompts, p.said) || p.after > int64(len(log)) {
			t.Errorf("said %q and saw %d entries, but the log has %q in %d", p.said, p.after, prompts, len(log))
		}
	}
	t.Logf("%d turns in %v: %d retries, %d calls completed", conversations*messages, time.Since(began).Round(time.Second), retries, acted)
	if retries == 0 || acted < conversations*messages/2 {
		t.Error("the kills hit too few turns, or too many, to show anything")
	}
}

// One turn lives through a crash of PostgreSQL and then a SIGTERM to its replica.
func TestRealReplicasRideOutRestarts(t *testing.T) {
	thinking, resume := make(chan struct{}), make(chan struct{})
	claude := httptest.NewServer(&llmtest.API{Model: &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if llmtest.LastText(req) == "slow" {
			close(thinking)
			select {
			case <-resume:
			case <-t.Context().Done():
			}
		}
		return llmtest.Say("Done.")
	}}})
	t.Cleanup(claude.Close)
	c := startCluster(t, `{name: plain, model: {provider: anthropic, name: sonnet}, instructions: {inline: Answer.}}`, claude.URL)
	ask := func(url, text string) (err error) {
		session, err := (&client.Client{URL: url, Token: clusterToken}).Open(t.Context(), nil)
		if err == nil {
			for _, err = range session.Send(t.Context(), llm.Text(text)) { //nolint:revive // only the end matters
			}
		}
		return err
	}
	address, slow := "127.0.0.1:"+c.ports[0], make(chan error, 1)
	go func() { slow <- ask("http://"+address, "slow") }()
	<-thinking
	c.postgres("crash")
	c.must(c.replicas[0].Process.Signal(syscall.SIGTERM))
	for conn, err := net.Dial("tcp", address); err == nil; conn, err = net.Dial("tcp", address) {
		conn.Close()
		<-time.After(10 * time.Millisecond)
	}
	<-time.After(time.Second) // the pool checks only connections that have rested so long
	for range 6 {
		c.must(ask(c.url, "quick"))
	}
	close(resume)
	c.must(<-slow)
	c.must(c.replicas[0].Wait())
}

func TestRealReplicasTakeOverFromSQLite(t *testing.T) {
	claude := httptest.NewServer(&llmtest.API{Model: &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		return llmtest.Say("You began with " + req.Messages[0].Text())
	}}})
	defer claude.Close()
	c := startCluster(t, `{name: plain, model: {provider: anthropic, name: sonnet}, instructions: {inline: Answer.}}`, claude.URL)
	run := func(stdin []byte, args ...string) []byte {
		cmd := c.ferrule(args...)
		cmd.Stdin = bytes.NewReader(stdin)
		out, err := cmd.Output()
		c.must(err)
		return out
	}
	var first ferrule.Result
	c.must(json.Unmarshal(run(nil, "run", ".", "Albany", "--output-format", "json"), &first))
	export := run(nil, "sessions", "export")
	c.env = append(c.env, "FERRULE_DATABASE_URL="+c.database)
	if run(export, "sessions", "import", "-"); !bytes.Equal(run(nil, "sessions", "export"), export) {
		t.Error("PostgreSQL's export differs from SQLite's")
	}
	if out := run(nil, "run", ".", "And?", "--resume", first.SessionID); !bytes.Contains(out, []byte("You began with Albany")) {
		t.Errorf("got %s", out)
	}
}

// A person is a client that does what the manual says after each failure.
type person struct {
	*cluster
	session string
	said    []string
	retries int

	after            int64 // the last entry seen
	prompt           string
	answered         bool
	waitingToApprove string
}

func (p *person) request(ctx context.Context, method, path string, body any) *http.Response {
	data, _ := json.Marshal(body)
	if body == nil {
		data = nil
	}
	req, _ := http.NewRequestWithContext(ctx, method, p.url+"/api/sessions"+path, bytes.NewReader(data))
	req.Header.Set("Authorization", "Bearer "+clusterToken)
	resp, err := http.DefaultClient.Do(req)
	if err == nil && resp.StatusCode < 300 {
		return resp
	} else if err == nil {
		resp.Body.Close()
	}
	<-time.After(200 * time.Millisecond)
	return nil
}

func (p *person) post(ctx context.Context, path string, body, into any) bool {
	resp := p.request(ctx, "POST", path, body)
	if resp == nil {
		return false
	}
	defer resp.Body.Close()
	return into == nil || json.NewDecoder(resp.Body).Decode(into) == nil
}

// say returns once a message has its answer.
func (p *person) say(ctx context.Context, text string) {
	for p.session == "" && ctx.Err() == nil {
		var s api.Session
		p.post(ctx, "", nil, &s)
		p.session = s.ID
	}
	p.said, p.answered = append(p.said, text), false
	for !p.answered && ctx.Err() == nil {
		m := api.Message{Text: text}
		if p.prompt == text {
			m = api.Message{Retry: true}
			p.retries++
		}
		acknowledged := p.post(ctx, "/"+p.session+"/messages", m, nil)
		for !p.follow(ctx) && ctx.Err() == nil { //nolint:revive // each try waits
		}
		if acknowledged && p.prompt != text && ctx.Err() == nil {
			p.Errorf("%s was acknowledged and then lost", text)
		}
	}
	if !p.answered {
		p.Errorf("%s has no answer after entry %d and %d retries", text, p.after, p.retries)
	}
}

// follow reports whether the stream lasted until the session was idle.
func (p *person) follow(ctx context.Context) bool {
	resp := p.request(ctx, "GET", fmt.Sprintf("/%s/events?after=%d", p.session, p.after), nil)
	if resp == nil {
		return false
	}
	defer resp.Body.Close()
	draft, caughtUp := "", false
	for data, err := range sse.Data(resp.Body) {
		var e ferrule.Event
		if err != nil || json.Unmarshal(data, &e) != nil {
			break
		}
		if e.Seq > 0 {
			if p.after++; e.Seq != p.after {
				p.Errorf("entry %d came in place of %d", e.Seq, p.after)
			}
		}
		switch e.Kind {
		case ferrule.KindPrompt:
			p.prompt = llm.TextOf(e.Blocks)
		case ferrule.KindText:
			draft += e.Text
		case ferrule.KindReply, ferrule.KindRetry:
			if e.Reply != nil && draft != "" && draft != e.Reply.Message.Text() {
				p.Errorf("streamed %q for %q", draft, e.Reply.Message.Text())
			}
			draft, p.answered = "", e.Reply != nil && e.Reply.Stop == llm.StopEnd
		case ferrule.KindAsk:
			p.waitingToApprove = e.Approval.ID
		case ferrule.KindAnswer, ferrule.KindDone:
			p.waitingToApprove = ""
		case api.KindStatus:
			if caughtUp = true; e.Text == api.Idle {
				p.waitingToApprove = ""
				return true
			}
		default:
		}
		if caughtUp && p.waitingToApprove != "" {
			if !p.post(ctx, "/"+p.session+"/approvals/"+p.waitingToApprove, ferrule.Decision{Allow: true}, nil) {
				return false
			}
			p.waitingToApprove = ""
		}
	}
	return false
}
