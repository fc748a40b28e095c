package anthropic

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func serve(t *testing.T, name string, h http.Handler) *Model {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return &Model{Name: name, APIKey: "dummy-key-1234", BaseURL: server.URL + "/v1/"}
}

func hello() *llm.Request { return &llm.Request{Messages: []llm.Message{llm.UserText("hello")}} }

func ignore(llm.Delta) {}

// syntheticStream is written from the documented event shapes, not recorded.
const syntheticStream = `event: message_start
data: {"type":"message_start","message":{"id":"msg_1","usage":{"input_tokens":5,"cache_read_input_tokens":7,"cache_creation_input_tokens":9,"cache_creation":{"ephemeral_1h_input_tokens":4}}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":"","title":"kept"}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"from_the_future","n":12345678901234567890}}

data: {"type":"content_block_start","index":2,"content_block":{"type":"text","text":""}}

data: {"type":"content_block_delta","index":2,"delta":{"type":"citations_delta","citation":{"url":"https://example.com","title":"T"}}}

data: {"type":"content_block_delta","index":2,"delta":{"type":"text_delta","text":"a \"b\"\n\ud83d\ude00"}}

data: {"type":"an_unknown_event"}

data: {"type":"content_block_start","index":3,"content_block":{"type":"server_tool_use","id":"srv_1","name":"web_search","input":{}}}

data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"query\":"}}

data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":" \"x\"}"}}

data: {"type":"message_delta","delta":{"stop_reason":"pause_turn"},"usage":{"input_tokens":null,"output_tokens":3,"server_tool_use":{"web_search_requests":1}}}

data: {"type":"message_stop"}

`

func TestReplyIsReplayedExactly(t *testing.T) {
	resp, err := readStream(sse.Data(strings.NewReader(syntheticStream)), ignore)
	if err != nil {
		t.Fatal(err)
	}
	if want := (llm.Usage{Input: 5, Output: 3, CacheRead: 7, CacheWrite: 9, CacheWriteHour: 4, WebSearches: 1}); resp.Usage != want || resp.Stop != llm.StopPause {
		t.Errorf("%+v", resp)
	}
	want := []llm.Block{{Kind: llm.BlockText, Text: "a \"b\"\n😀", Sources: []llm.Source{{Title: "T", URL: "https://example.com"}}}}
	if diff := cmp.Diff(want, resp.Message.Blocks); diff != "" {
		t.Error(diff)
	}

	req, m := hello(), &Model{Name: "opus"}
	req.Messages = append(req.Messages, resp.Message)
	body, err := m.encode(req, m.Info())
	const replayed = `[{"type":"thinking","thinking":"","signature":"sig","title":"kept"},{"type":"from_the_future","n":12345678901234567890},` +
		`{"type":"text","text":"a \"b\"\n😀","citations":[{"url":"https://example.com","title":"T"}]},` +
		`{"type":"server_tool_use","id":"srv_1","name":"web_search","input":{"query":"x"}}]`
	if got := gjson.GetBytes(body, "messages.1.content").Raw; got != replayed || err != nil {
		t.Errorf("replayed %s, %v", got, err)
	}
}

func TestEveryTruncationOfAStreamIsATemporaryError(t *testing.T) {
	for n := range len(syntheticStream) {
		_, err := readStream(sse.Data(strings.NewReader(syntheticStream[:n])), ignore)
		if failure, ok := errors.AsType[*llm.Error](err); !ok || !failure.Temporary() {
			t.Fatalf("cut at %d: %v", n, err)
		}
	}
}

func TestAnyTextSurvivesTheWire(t *testing.T) {
	script := new(llmtest.Model)
	m := serve(t, "sonnet", &llmtest.API{Model: script})
	rapid.Check(t, func(rt *rapid.T) {
		text, input := rapid.String().Draw(rt, "text"), rapid.MapOf(rapid.String(), rapid.String()).Draw(rt, "input")
		script.Respond = func(*llm.Request) llmtest.Reply {
			return llmtest.Reply{Text: text, Calls: []llmtest.ToolCall{{Name: "t", Input: input}}}
		}
		streamed := ""
		resp, err := m.Generate(t.Context(), hello(), func(d llm.Delta) { streamed += d.Text })
		if err != nil {
			rt.Fatal(err)
		}
		want, _ := json.Marshal(input)
		if got := resp.Message.ToolCalls()[0].Input; resp.Message.Text() != text || streamed != text || string(got) != string(want) {
			rt.Fatalf("got %q and %s", resp.Message.Text(), got)
		}
	})
}

func FuzzReadStream(f *testing.F) {
	f.Add(syntheticStream)
	f.Fuzz(func(t *testing.T, stream string) {
		if resp, err := readStream(sse.Data(strings.NewReader(stream)), ignore); err == nil {
			if _, err := json.Marshal(resp); err != nil {
				t.Errorf("a reply that cannot be stored: %v", err)
			}
		}
	})
}

func TestEverySettingIsValidOnEveryModel(t *testing.T) {
	api := &llmtest.API{Model: &llmtest.Model{Respond: func(*llm.Request) llmtest.Reply { return llmtest.Say("ok") }}}
	base := serve(t, "", api)
	for _, info := range llm.Claude() {
		for _, thinking := range []Thinking{{}, {On: true}, {Off: true}, {On: true, Budget: 100_000}, {On: true, Budget: 1000}} {
			m := *base
			m.Name, m.Thinking, m.Effort, m.MaxTokens, m.CacheForAnHour = info.ID, thinking, "high", thinking.Budget*2, thinking.On
			req := hello()
			req.System, req.WebSearch = "Be brief.", &llm.WebSearch{AllowedDomains: []string{"go.dev"}}
			if _, err := m.Generate(t.Context(), req, ignore); err != nil {
				t.Errorf("%s with %+v: %v", info.ID, thinking, err)
			}
		}
	}
}

func TestErrorsAreClassified(t *testing.T) {
	for _, c := range []struct {
		reply llmtest.Reply
		want  llm.ErrorKind
	}{
		{llmtest.Reply{Err: &llm.Error{Kind: llm.Overloaded}}, llm.Overloaded},
		{llmtest.Reply{Err: &llm.Error{Kind: llm.Overloaded}, Text: "in mid-stream"}, llm.Overloaded},
		{llmtest.Reply{Err: &llm.Error{Kind: llm.RateLimited, RetryAfter: 90 * time.Second}}, llm.RateLimited},
		{llmtest.Reply{Err: &llm.Error{Kind: llm.RateLimited, Message: "enforced_spend_limit_reached"}}, llm.Rejected},
		{llmtest.Reply{Err: &llm.Error{Kind: llm.TooLong}}, llm.TooLong},
		{llmtest.Reply{Err: &llm.Error{Kind: llm.Unauthorized, Message: "bad key dummy-key-1234"}}, llm.Unauthorized},
		{llmtest.Reply{Text: "half", Cut: true}, llm.Unreachable},
	} {
		_, err := serve(t, "haiku", &llmtest.API{Model: llmtest.Script(c.reply)}).Generate(t.Context(), hello(), ignore)
		got, ok := errors.AsType[*llm.Error](err)
		if !ok || got.Kind != c.want || c.reply.Err != nil && got.RetryAfter != c.reply.Err.RetryAfter || strings.Contains(err.Error(), "dummy-key") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestTheKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := serve(t, "", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed the redirect") }))
	m := serve(t, "haiku", http.RedirectHandler(elsewhere.BaseURL, http.StatusTemporaryRedirect))
	if _, err := m.Generate(t.Context(), hello(), ignore); err == nil {
		t.Error("a redirect passed for a reply")
	}
}

func TestSchemasAreReducedToWhatTheAPIEnforces(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"object","properties":{"minimum":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"integer","minimum":1,"description":"d"}}}`: `{"additionalProperties":false,"properties":{"minimum":{"description":"d; minimum: 1","type":"integer"}},"type":"object"}`,
		`{"type":"object","properties":{"next":{"$ref":"#"}}}`:                                                                           "null",
		`{"type":"object","additionalProperties":{"type":"string"}}`:                                                                     "null",
		`{"type":"object","properties":{"anything":{}}}`:                                                                                 "null",
	} {
		reduced, err := enforceable(json.RawMessage(schema))
		if got, _ := json.Marshal(reduced); string(got) != want || err != nil {
			t.Errorf("%s became %s, %v", schema, got, err)
		}
	}
}
