package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/client"
	"github.com/ferrule/ferrule/store/sqlite"
)

const (
	aliceToken = "alice-token-0123456789"
	bobToken   = "bob-token-0123456789"
)

// A fixture is a server whose agent does what the prompt's first word says.
type fixture struct {
	*testing.T
	server *Server
	web    *httptest.Server
	model  *llmtest.Model
	path   string
	header http.Header // sent with every request
}

func respond(req *llm.Request) llmtest.Reply {
	switch word, rest, _ := strings.Cut(llmtest.LastText(req), " "); word {
	case "stall":
		return llmtest.Reply{Text: "half an answer", Stall: true}
	case "fail":
		return llmtest.Reply{Err: &llm.Error{Kind: llm.Rejected, Message: "out of order"}}
	case "list":
		return llmtest.Call("list", map[string]any{"rows": json.Number(rest)})
	case "write":
		return llmtest.Call("write", nil)
	default:
		return llmtest.Say("you said " + llmtest.LastText(req))
	}
}

func testAgent(model llm.Model) *Agent {
	type listInput struct {
		Rows int    `json:"rows"`
		Name string `json:"name,omitempty"`
	}
	list := ferrule.NewTool("list", "", func(ctx context.Context, in listInput) (ferrule.Output, error) {
		table := &ferrule.Table{Columns: []string{"n", "name"}}
		for n := range in.Rows {
			table.Rows = append(table.Rows, []any{n, in.Name + ferrule.CallFrom(ctx).Principal.ID})
		}
		return ferrule.Output{Blocks: []llm.Block{llm.Text("listed")}, Display: &ferrule.Display{Table: table}}, nil
	})
	list.ReadOnly = true
	write := ferrule.NewTool("write", "", func(context.Context, struct{}) (string, error) { return "written", nil })
	other := &llmtest.Model{About: llm.Info{ID: "other", Price: &llm.Price{}}, Respond: respond}
	return &Agent{
		Agent:  &ferrule.Agent{Name: "test", System: "SECRET-SYSTEM-PROMPT", Model: model, Tools: []*ferrule.Tool{list, write}},
		Models: []llm.Model{other, llm.Ladder{other}},
		Actions: []api.Action{
			{Name: "console", Title: "Console", Tool: "list", Input: json.RawMessage(`{"rows":1}`), Edit: "name"},
			{Name: "write", Title: "Write", Tool: "write"},
		},
	}
}

func start(t *testing.T, adjust ...func(*Config)) *fixture {
	f := &fixture{T: t, model: &llmtest.Model{Respond: respond}, path: filepath.Join(t.TempDir(), "db"), header: http.Header{}}
	f.boot(adjust...)
	return f
}

func (f *fixture) boot(adjust ...func(*Config)) {
	store, err := sqlite.Open(f.Context(), f.path)
	f.must(err)
	cfg := Config{Agents: []*Agent{testAgent(f.model)}, Store: store, Version: "test"}
	for _, change := range adjust {
		change(&cfg)
	}
	server, err := New(cfg)
	f.must(err)
	web := httptest.NewServer(server)
	f.server, f.web = server, web
	f.Cleanup(func() {
		f.must(server.Shutdown(f.Context()))
		web.Close()
		f.must(store.Close())
	})
}

func withTokens(cfg *Config) {
	cfg.Auth, _ = AccessTokens(map[string]string{"alice": aliceToken, "bob": bobToken})
}

func (f *fixture) as(token string) *fixture {
	other := *f
	other.header = http.Header{"Authorization": {"Bearer " + token}}
	return &other
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) request(method, path, body string) *http.Response {
	f.Helper()
	req, err := http.NewRequestWithContext(f.Context(), method, f.web.URL+path, strings.NewReader(body))
	f.must(err)
	req.Header = f.header.Clone()
	if host := f.header.Get("Host"); host != "" {
		req.Host = host
	}
	resp, err := f.web.Client().Do(req)
	f.must(err)
	return resp
}

// want makes a request, and checks its status, that the body holds each of
// the texts, and that openapi.yaml describes the response.
func (f *fixture) want(status int, method, path, body string, texts ...string) (http.Header, string) {
	f.Helper()
	resp := f.request(method, path, body)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	f.must(err)
	if resp.StatusCode != status {
		f.Fatalf("%s %s: got %d %s, want %d", method, path, resp.StatusCode, got, status)
	}
	for _, text := range texts {
		if !bytes.Contains(got, []byte(text)) {
			f.Errorf("%s %s: %s lacks %q", method, path, got, text)
		}
	}
	f.conforms(resp, got)
	return resp.Header, string(got)
}

// session starts one and returns its path.
func (f *fixture) session() string {
	f.Helper()
	_, body := f.want(201, "POST", "/api/sessions", "")
	var s api.Session
	f.must(json.Unmarshal([]byte(body), &s))
	return "/api/sessions/" + s.ID
}

// turn runs one to its end and returns the stream.
func (f *fixture) turn(session, message string, texts ...string) string {
	f.Helper()
	f.header.Set("Accept", eventStream)
	defer f.header.Del("Accept")
	_, body := f.want(200, "POST", session+"/messages", message, texts...)
	return body
}

// follow returns a function that reads a session's events up to one of a kind.
func (f *fixture) follow(path string) func(until ferrule.Kind) []ferrule.Event {
	resp := f.request("GET", path, "")
	next, stop := iter.Pull2(sse.Data(resp.Body))
	f.Cleanup(func() {
		resp.Body.Close()
		stop()
	})
	return func(until ferrule.Kind) (events []ferrule.Event) {
		f.Helper()
		for len(events) == 0 || events[len(events)-1].Kind != until {
			data, err, ok := next()
			if f.must(err); !ok {
				f.Fatalf("the stream ended before a %s, with %v", until, events)
			}
			f.conforms(resp, []byte("data: "+string(data)+"\n\n"))
			var e ferrule.Event
			f.must(json.Unmarshal(data, &e))
			events = append(events, e)
		}
		return events
	}
}

func (f *fixture) open(opts *client.Options) *client.Session {
	f.Helper()
	s, err := (&client.Client{URL: f.web.URL}).Open(f.Context(), opts)
	f.must(err)
	return s
}

func last[T any](list []T) T { return list[len(list)-1] }

func textOf(events []ferrule.Event) (text string) {
	for _, e := range events {
		if e.Kind == ferrule.KindText {
			text += e.Text
		}
	}
	return text
}
