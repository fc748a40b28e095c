package ferrule_test

import (
	"context"
	"errors"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/store/sqlite"
)

type word struct {
	Word string `json:"word,omitempty"`
}

// echo is a read-only tool that returns its word.
func echo() *ferrule.Tool {
	tool := ferrule.NewTool("echo", "Repeat a word.", func(_ context.Context, in word) (string, error) { return in.Word, nil })
	tool.ReadOnly = true
	return tool
}

// deploy is a tool with an effect, which it counts.
func deploy(runs *atomic.Int32) *ferrule.Tool {
	return ferrule.NewTool("deploy", "Deploy.", func(_ context.Context, in word) (string, error) {
		runs.Add(1)
		return "deployed " + in.Word, nil
	})
}

// claude serves a script through the strict fake API, so that every request
// must be one that Claude would accept.
func claude(t testing.TB, script *llmtest.Model) *anthropic.Model {
	server := httptest.NewServer(&llmtest.API{Model: script})
	t.Cleanup(server.Close)
	return &anthropic.Model{Name: llm.Sonnet, APIKey: "dummy", BaseURL: server.URL}
}

func newStore(t testing.TB) *sqlite.Store {
	t.Helper()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "sessions.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func open(t testing.TB, a *ferrule.Agent, opts *ferrule.SessionOptions) *ferrule.Session {
	t.Helper()
	s, err := a.Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

type runner interface {
	Run(context.Context, string) (*ferrule.Result, error)
}

func mustRun(t testing.TB, r runner, prompt string) *ferrule.Result {
	t.Helper()
	result, err := r.Run(t.Context(), prompt)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustFail(t testing.TB, r runner, want ferrule.Failure) *ferrule.Result {
	t.Helper()
	result, err := r.Run(t.Context(), "go")
	if !errors.Is(err, want) || result.Failure != want {
		t.Fatalf("got error %v and failure %q, want %q", err, string(result.Failure), string(want))
	}
	return result
}

// send returns a turn's events and its error.
func send(ctx context.Context, s *ferrule.Session, input ...llm.Block) (events []ferrule.Event, err error) {
	var e ferrule.Event
	for e, err = range s.Send(ctx, input...) {
		events = append(events, e)
	}
	return events, err
}

func ofKind(events []ferrule.Event, kind ferrule.Kind) []ferrule.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e ferrule.Event) bool { return e.Kind != kind })
}

func transcript(t testing.TB, s *ferrule.Session) []ferrule.Event {
	t.Helper()
	entries, err := s.Transcript(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func lastRequest(m *llmtest.Model) *llm.Request {
	requests := m.Requests()
	return requests[len(requests)-1]
}

// said returns all the text in a request's messages.
func said(req *llm.Request) string {
	text := ""
	for i := range req.Messages {
		text += llmtest.LastText(&llm.Request{Messages: req.Messages[:i+1]}) + "\n"
	}
	return text
}

func toolNames(req *llm.Request) []string {
	var names []string
	for _, tool := range req.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func calls(names ...string) llmtest.Reply {
	var reply llmtest.Reply
	for _, name := range names {
		reply.Calls = append(reply.Calls, llmtest.ToolCall{Name: name})
	}
	return reply
}

func always(reply llmtest.Reply) *llmtest.Model {
	return &llmtest.Model{Respond: func(*llm.Request) llmtest.Reply { return reply }}
}
