package llm_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// TestContract holds every provider to the same behaviour.
func TestContract(t *testing.T) {
	clauses := map[string]func(*testing.T, provider){
		"streams text and counts tokens": streamsText,
		"carries tool calls and results": carriesTools,
		"takes over a conversation":      takesOver,
		"asks for structured output":     asksForFormat,
		"says why a reply stopped":       mapsStops,
		"classifies failures":            classifiesFailures,
		"hides a refused key":            hidesKey,
		"follows no redirect":            followsNoRedirect,
		"stops when cancelled":           stopsWhenCancelled,
		"outlasts a lingering server":    outlastsLingering,
	}
	for _, p := range providers {
		for name, clause := range clauses {
			t.Run(p.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				clause(t, p)
			})
		}
	}
}

func (p provider) play(t *testing.T, replies ...llmtest.Reply) (llm.Model, *llmtest.Model) {
	t.Helper()
	script := llmtest.Script(replies...)
	return p.client(serve(t, p.fake(script)), goodKey), script
}

func greeting() *llm.Request {
	return &llm.Request{System: "Be brief.", Messages: []llm.Message{llm.UserText("hello")}}
}

func discard(llm.Delta) {}

func mustGenerate(t *testing.T, m llm.Model, req *llm.Request) *llm.Response {
	t.Helper()
	resp, err := m.Generate(t.Context(), req, discard)
	if err != nil {
		t.Fatal(err)
	}
	return resp
}

func failureOf(t *testing.T, m llm.Model) *llm.Error {
	t.Helper()
	resp, err := m.Generate(t.Context(), greeting(), discard)
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || resp != nil {
		t.Fatalf("got %v and %v, want only an *llm.Error", resp, err)
	}
	return failure
}

func streamsText(t *testing.T, p provider) {
	const text = "Zürich has\n\n3 <racks> & 東京 \"two\""
	usage := llm.Usage{Input: 10, CacheRead: 90, Output: 7}
	m, script := p.play(t, llmtest.Reply{Thinking: "counting", Text: text, Usage: &usage})
	if err := m.(interface{ Check() error }).Check(); err != nil {
		t.Fatal(err)
	}
	shown := map[llm.DeltaKind][]string{}
	resp, err := m.Generate(t.Context(), greeting(), func(d llm.Delta) { shown[d.Kind] = append(shown[d.Kind], d.Text) })
	if err != nil {
		t.Fatal(err)
	}
	if words := shown[llm.DeltaText]; len(words) < 2 || strings.Join(words, "") != text || strings.Join(shown[llm.DeltaThinking], "") != "counting" {
		t.Errorf("deltas = %v", shown)
	}
	if resp.Message.Text() != text || resp.Stop != llm.StopEnd || resp.Usage != usage || resp.Model != m.Info().ID {
		t.Errorf("response = %+v", resp)
	}
	if got := script.Requests()[0]; got.System != "Be brief." || llmtest.LastText(got) != "hello" {
		t.Errorf("the model saw %+v", got)
	}
}

func carriesTools(t *testing.T, p provider) {
	long := strings.Repeat("long_", 20)
	script := &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if len(req.Messages) > 1 {
			return llmtest.Say("done")
		}
		return llmtest.Reply{Thinking: "both", Calls: []llmtest.ToolCall{
			{Name: req.Tools[0].Name, Input: map[string]string{"site": "Zürich"}}, {Name: req.Tools[1].Name},
		}}
	}}
	m := p.client(serve(t, p.fake(script)), goodKey)
	req := greeting()
	req.Tools = []llm.ToolSpec{
		{Name: "count", Schema: json.RawMessage(`{"type":"object","properties":{"site":{"type":"string"}}}`)},
		{Name: long, Schema: json.RawMessage(`{"type":"object"}`)},
	}
	resp := mustGenerate(t, m, req)
	calls := resp.Message.ToolCalls()
	var got []string
	for _, call := range calls {
		got = append(got, call.Name, string(call.Input))
	}
	if diff := cmp.Diff([]string{"count", `{"site":"Zürich"}`, long, "{}"}, got); diff != "" || resp.Stop != llm.StopToolUse {
		t.Fatalf("stop %s, calls:\n%s", resp.Stop, diff)
	}

	picture := []byte("\x89PNG synthetic")
	req.Messages = append(req.Messages, resp.Message, llm.Message{Role: llm.User, Blocks: []llm.Block{
		{Kind: llm.BlockToolResult, ID: calls[0].ID, Content: []llm.Block{llm.Text("42 devices"), llm.Image("image/png", picture)}},
		{Kind: llm.BlockToolResult, ID: calls[1].ID, Content: []llm.Block{llm.Text("no access")}, IsError: true},
	}})
	mustGenerate(t, m, req)
	seen := script.Requests()[1].Messages
	results := seen[2].Blocks
	if !strings.HasPrefix(llm.TextOf(results[0].Content), "42 devices") || !results[1].IsError && llm.TextOf(results[1].Content) != "Error: no access" {
		t.Errorf("the model saw the results %+v", results)
	}
	if !slices.ContainsFunc(slices.Concat(results[0].Content, seen[len(seen)-1].Blocks), func(b llm.Block) bool { return bytes.Equal(b.Data, picture) }) {
		t.Error("the model did not see the tool's image")
	}
}

func takesOver(t *testing.T, p provider) {
	m, script := p.play(t, llmtest.Say("yes"))
	req := greeting()
	req.Messages = append(req.Messages,
		llm.Message{Role: llm.Assistant, Native: &llm.Native{Provider: "other", Content: []byte(`"secret form"`)}, Blocks: []llm.Block{
			{Kind: llm.BlockThinking, Text: "unsigned"}, llm.Text("Looking."),
			{Kind: llm.BlockToolCall, ID: "functions.count:0", Name: "count", Input: []byte(`"{broken"`)},
		}},
		llm.Message{Role: llm.User, Blocks: []llm.Block{{Kind: llm.BlockToolResult, ID: "functions.count:0", Content: []llm.Block{llm.Text("7")}}}},
		llm.UserText("Still there?"),
	)
	mustGenerate(t, m, req)
	if seen := script.Requests()[0]; seen.Messages[1].Text() != "Looking." || llmtest.LastText(seen) != "Still there?" {
		t.Errorf("the model saw %+v", seen.Messages)
	}
}

func asksForFormat(t *testing.T, p provider) {
	m, script := p.play(t, llmtest.Say(`{"racks":3}`))
	req := greeting()
	req.Format = json.RawMessage(`{"type":"object","properties":{"racks":{"type":"integer","minimum":0}}}`)
	mustGenerate(t, m, req)
	if format := script.Requests()[0].Format; !bytes.Contains(format, []byte(`"racks"`)) {
		t.Errorf("the model saw the format %s", format)
	}
}

func mapsStops(t *testing.T, p provider) {
	for _, stop := range []llm.StopReason{llm.StopMaxTokens, llm.StopRefusal} {
		m, _ := p.play(t, llmtest.Reply{Text: "half", Stop: stop, Calls: []llmtest.ToolCall{{Name: "count", Input: map[string]int{"n": 1}}}})
		resp := mustGenerate(t, m, greeting())
		if _, err := json.Marshal(resp); resp.Stop != stop || err != nil {
			t.Errorf("stop = %s, want %s; storing it: %v", resp.Stop, stop, err)
		}
	}
}

func classifiesFailures(t *testing.T, p provider) {
	for _, kind := range []llm.ErrorKind{llm.Overloaded, llm.RateLimited, llm.Unavailable, llm.TooLong, llm.NoSuchModel, llm.Rejected} {
		m, _ := p.play(t, llmtest.Reply{Err: &llm.Error{Kind: kind, Message: "as scripted", RetryAfter: 2 * time.Second}})
		if got := failureOf(t, m); got.Kind != kind || got.RetryAfter != 2*time.Second || !strings.Contains(got.Message, "as scripted") {
			t.Errorf("%s arrived as %+v", kind, *got)
		}
	}
	m, _ := p.play(t, llmtest.Reply{Text: "half", Err: &llm.Error{Kind: llm.Overloaded}}, llmtest.Reply{Text: "half", Cut: true})
	for _, kind := range []llm.ErrorKind{llm.Overloaded, llm.Unreachable} {
		if got := failureOf(t, m); got.Kind != kind {
			t.Errorf("in mid-stream, %s arrived as %v", kind, got)
		}
	}
}

func hidesKey(t *testing.T, p provider) {
	got := failureOf(t, p.client(serve(t, p.fake(llmtest.Script())), "a-wrong-secret"))
	if got.Kind != llm.Unauthorized || strings.Contains(got.Error(), "a-wrong-secret") {
		t.Errorf("got %v", got)
	}
}

func followsNoRedirect(t *testing.T, p provider) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the key went where a redirect pointed") }))
	if got := failureOf(t, p.client(serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)), goodKey)); got.Temporary() {
		t.Errorf("got %v", got)
	}
}

func stopsWhenCancelled(t *testing.T, p provider) {
	m, _ := p.play(t, llmtest.Reply{Text: "wait", Stall: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := llm.Retry{}.Generate(ctx, m, greeting(), func(llm.Delta) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func outlastsLingering(t *testing.T, p provider) {
	fake := p.fake(llmtest.Script(llmtest.Say("whole")))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fake.ServeHTTP(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	if got := mustGenerate(t, p.client(url, goodKey), greeting()).Message.Text(); got != "whole" {
		t.Errorf("got %q", got)
	}
}
