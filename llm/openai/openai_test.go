package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// What every provider shares is tested in package llm. All streams here are synthetic.

func hello() *llm.Request { return &llm.Request{Messages: []llm.Message{llm.UserText("hello")}} }

func body(m *Model, req *llm.Request) gjson.Result {
	data, _ := json.Marshal(m.encode(req))
	return gjson.ParseBytes(data)
}

func parse(m *Model, stream string) (*llm.Response, error) {
	var r reply
	if err := r.read(strings.NewReader(stream), func(llm.Delta) {}); err != nil {
		return nil, err
	}
	return r.response(m, nil)
}

func streamOf(deltas ...string) string {
	var stream strings.Builder
	for _, delta := range deltas {
		fmt.Fprintf(&stream, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	return stream.String() + "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n"
}

func TestAddresses(t *testing.T) {
	const azure = "https://lab.openai.azure.com"
	for _, test := range []struct {
		provider            Provider
		base, version, want string
	}{
		{OpenAI, "", "", "https://api.openai.com/v1/x"},
		{OpenAI, "http://localhost:8080/", "", "http://localhost:8080/v1/x"},
		{OpenAI, "https://example.com/v1beta/openai/chat/completions", "", "https://example.com/v1beta/openai/x"},
		{Azure, azure + "/", "", azure + "/openai/v1/x"},
		{Azure, azure + "/openai/v1", "preview", azure + "/openai/v1/x?api-version=preview"},
		{Azure, azure + "/openai/deployments/chat/chat/completions?api-version=2024-10-21", "", azure + "/openai/v1/x"},
		{Azure, azure, "2024-10-21", azure + "/openai/deployments/chat/x?api-version=2024-10-21"},
		{Ollama, "", "", "http://127.0.0.1:11434/v1/x"},
		{Ollama, "gpu", "", "http://gpu:11434/v1/x"},
		{Ollama, ":9000", "", "http://127.0.0.1:9000/v1/x"},
		{Ollama, "https://example.com/v1/", "", "https://example.com/v1/x"},
	} {
		m := &Model{Provider: test.provider, Name: "chat", BaseURL: test.base, APIVersion: test.version}
		if req, err := m.newRequest(t.Context(), "/x", nil); err != nil || req.URL.String() != test.want {
			t.Errorf("%s %q: got %v, %v; want %s", test.provider, test.base, req.URL, err, test.want)
		}
	}
}

func TestCheck(t *testing.T) {
	for want, m := range map[string]*Model{
		"set OPENAI_API_KEY":        {Name: "gpt-4o"},
		"set AZURE_OPENAI_ENDPOINT": {Provider: Azure, Name: "chat", APIKey: "dummy"},
		"copy it again":             {Name: "gpt-4o", APIKey: `"dummy"`},
		"not an http":               {Name: "local", BaseURL: "localhost:8080"},
		"<nil>":                     {Name: "local", BaseURL: "http://localhost:8080"},
	} {
		if err := m.Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSamplingSkipsModelsThatRejectIt(t *testing.T) {
	for name, want := range map[string]bool{
		"gpt-4o": true, "gpt-oss:20b": true, "olmo2": true,
		"o3-mini": false, "GPT-5.1": false, "openai/gpt-6": false, "anthropic/claude-opus-5-5": false,
	} {
		if got := body(&Model{Name: name, Temperature: new(0.0)}, hello()).Get("temperature").Exists(); got != want {
			t.Errorf("%s: temperature sent = %t", name, got)
		}
	}
}

func TestSamplingIsDroppedOnceRefused(t *testing.T) {
	refusals := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent, _ := io.ReadAll(r.Body); gjson.GetBytes(sent, "temperature").Exists() {
			refusals++
			http.Error(w, `{"error": {"message": "no", "param": "temperature", "code": "unsupported_value"}}`, http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, streamOf(`{"content":"hi"}`))
	}))
	defer server.Close()
	m := &Model{Provider: Azure, Name: "prod", BaseURL: server.URL, Temperature: new(0.3)}
	for range 2 {
		if _, err := m.Generate(t.Context(), hello(), func(llm.Delta) {}); err != nil || refusals != 1 {
			t.Fatalf("got %v after %d refusals", err, refusals)
		}
	}
}

func TestHostedAndLocalServersDiffer(t *testing.T) {
	req := hello()
	req.Format = []byte(`{"type":"object"}`)
	req.Tools = []llm.ToolSpec{{Name: "count", Schema: req.Format}}
	const fields = `[max_tokens,0,max_completion_tokens,response_format.type]`
	if got := body(&Model{MaxTokens: 9}, req); got.Get("max_tokens").Exists() || got.Get(fields).Raw != `[9,"json_schema"]` {
		t.Errorf("OpenAI got %s", got)
	}
	if got := body(&Model{Provider: Ollama, MaxTokens: 9}, req); !got.Get("max_tokens").Exists() || got.Get(fields).Raw != `[9]` {
		t.Errorf("Ollama got %s", got)
	}
}

func TestIsStrict(t *testing.T) {
	closed := func(property string) string {
		return `{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":` + property + `}}`
	}
	for schema, want := range map[string]bool{
		closed(`{"type":"array","items":` + closed(`{"type":["string","null"]}`) + `}`): true,
		closed(`{"type":"object"}`):             false,
		closed(`{"oneOf":[{"type":"string"}]}`): false,
		closed(`true`):                          false,
		strings.Replace(closed(`{"type":"string"}`), `["a"]`, `[]`, 1): false,
	} {
		if got := isStrict(gjson.Parse(schema)); got != want {
			t.Errorf("isStrict(%s) = %t", schema, got)
		}
	}
}

func TestCallsFromLooseServers(t *testing.T) {
	resp, err := parse(new(Model), streamOf(
		`{"tool_calls":[{"function":{"name":"no_id"}}]}`,
		`{"tool_calls":[{"index":0,"id":"b","function":{"name":"same_index","arguments":{"n":1}}}]}`,
		`{"tool_calls":[{"index":0,"id":"c","function":{"name":"broken","arguments":"{n"}}]}`,
	))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, call := range resp.Message.ToolCalls() {
		got = append(got, fmt.Sprint(call.ID != "", " ", call.Name, string(call.Input)))
	}
	if want := `true no_id{}|true same_index{"n":1}|true broken"{n"`; strings.Join(got, "|") != want || resp.Stop != llm.StopToolUse {
		t.Errorf("got %s and %q", resp.Stop, got)
	}
}

func TestReasoningGoesBackOnlyToItsModel(t *testing.T) {
	m := &Model{Name: "thinker"}
	resp, err := parse(m, streamOf(`{"reasoning_content":"hmm"}`, `{"tool_calls":[{"id":"a","function":{"name":"f"},"extra_content":{"sig":"s"}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	req := hello()
	req.Messages = append(req.Messages, resp.Message)
	const extras = `messages.1.[reasoning_content,tool_calls.0.extra_content.sig]`
	if same, other := body(m, req).Get(extras).Raw, body(&Model{Name: "other"}, req).Get(extras).Raw; same != `["hmm","s"]` || other != `[]` {
		t.Errorf("its model got %s and another %s", same, other)
	}
}

func TestList(t *testing.T) {
	server := httptest.NewServer(&llmtest.ChatAPI{Model: llmtest.Script()})
	defer server.Close()
	models, err := (&Model{Provider: Ollama, BaseURL: server.URL}).List(t.Context())
	if err != nil || len(models) != 1 || models[0].ID != "scripted" || models[0].Provider != "ollama" {
		t.Errorf("got %v, %v", models, err)
	}
}

// However a server splits and interleaves arguments, each call gets its own.
func TestFragmentsReassemble(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded, to be repeatable
	for range 200 {
		want := []string{`{"site":"東京"}`, `{"q":"a\"b\n"}`, `{}`}
		var deltas []string
		left := make([][]rune, len(want))
		for i := range want {
			left[i] = []rune(want[i])
			deltas = append(deltas, fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"c%[1]d","function":{"name":"f"}}]}`, i))
		}
		for len(left[0])+len(left[1])+len(left[2]) > 0 {
			i := random.IntN(len(left))
			n := random.IntN(len(left[i]) + 1)
			deltas = append(deltas, fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"arguments":%q}}]}`, i, string(left[i][:n])))
			left[i] = left[i][n:]
		}
		resp, err := parse(new(Model), streamOf(deltas...))
		if err != nil {
			t.Fatal(err)
		}
		for i := range want {
			if got := resp.Message.ToolCalls()[i].Input; string(got) != want[i] {
				t.Fatalf("call %d got %s from %q", i, got, deltas)
			}
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(streamOf(`{"reasoning_content":"a","content":"b"}`, `{"tool_calls":[{"id":"a","extra_content":1,"function":{"arguments":"{"}}]}`))
	f.Add("data: {\"error\":{\"code\":429}}\n\ndata: [DONE]\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		resp, err := parse(new(Model), stream)
		if _, classified := errors.AsType[*llm.Error](err); err != nil && !classified {
			t.Errorf("unclassified error: %v", err)
		}
		if _, err := json.Marshal(resp); err != nil {
			t.Errorf("the reply cannot be stored: %v", err)
		}
	})
}
