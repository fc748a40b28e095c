package server_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/server/agui"
	"github.com/ferrule/ferrule/server/holodeck"
	"github.com/ferrule/ferrule/server/mcpagent"
	"github.com/ferrule/ferrule/store/sqlite"
)

const alice, bob = "alice-0123456789abcdef", "bob-0123456789abcdef"

// A caller is one person at a server with every protocol.
type caller struct {
	*testing.T
	server     *server.Server
	url, token string
}

func serveProtocols(t *testing.T) caller {
	sites := ferrule.NewTool("sites", "", func(context.Context, struct{}) (ferrule.Output, error) {
		table := &ferrule.Table{Columns: []string{"name"}, Rows: [][]any{{"Albany"}}}
		return ferrule.Output{Blocks: []llm.Block{llm.Text("1 row")}, Display: &ferrule.Display{Table: table}}, nil
	})
	sites.ReadOnly = true
	write := ferrule.NewTool("write", "", func(context.Context, struct{}) (string, error) { return "written", nil })
	model := &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		switch text := llmtest.LastText(req); text {
		case "sites", "write":
			return llmtest.Reply{Thinking: "Hmm.", Text: "Looking.", Calls: []llmtest.ToolCall{{Name: text}}}
		case "stall":
			return llmtest.Reply{Text: "half", Stall: true}
		case "fail":
			return llmtest.Reply{Err: &llm.Error{Kind: llm.Rejected, Message: "out of order"}}
		default:
			return llmtest.Say(fmt.Sprintf("message %d: %s", len(req.Messages), text))
		}
	}}
	c := caller{T: t, token: alice}
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	c.must(err)
	auth, err := server.AccessTokens(map[string]string{"alice": alice, "bob": bob})
	c.must(err)
	agent := &server.Agent{Agent: &ferrule.Agent{Name: "net", Model: model, Tools: []*ferrule.Tool{sites, write}}, Turns: 1}
	c.server, err = server.New(server.Config{Agents: []*server.Agent{agent}, Store: store, Auth: auth})
	c.must(err)
	holodeck.Register(c.server)
	agui.Register(c.server)
	mcpagent.Register(c.server, "test")
	web := httptest.NewServer(c.server)
	t.Cleanup(func() {
		c.must(c.server.Shutdown(t.Context()))
		web.Close()
		c.must(store.Close())
	})
	c.url = web.URL
	return c
}

func (c caller) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c caller) as(token string) caller {
	c.token = token
	return c
}

func (c caller) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.token)
	return http.DefaultTransport.RoundTrip(r)
}

func (c caller) do(route, body string) *http.Response {
	c.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	c.must(err)
	if strings.HasSuffix(path, "/multipart") {
		req.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	}
	resp, err := c.RoundTrip(req)
	c.must(err)
	return resp
}

// want checks a response's status, and that its body has the texts in order.
func (c caller) want(status int, route, body string, texts ...string) string {
	c.Helper()
	resp := c.do(route, body)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	c.must(err)
	pattern := "(?s)"
	for _, text := range texts {
		pattern += regexp.QuoteMeta(text) + ".*"
	}
	if resp.StatusCode != status || !regexp.MustCompile(pattern).Match(got) {
		c.Errorf("%s: got %d %s\nwant %d with %q", route, resp.StatusCode, got, status, texts)
	}
	return string(got)
}

func TestHoloDeckChat(t *testing.T) {
	const chat = "POST /agent/net/chat"
	c := serveProtocols(t)
	first := c.want(200, chat, `{"message": "sites"}`, `Looking.\n\n| name`, "Albany", "1 row", `"total_tokens"`, `"name":"sites","status":"success"`)
	id := gjson.Get(first, "session_id").Str
	again := fmt.Sprintf(`{"message": "more", "session_id": %q}`, id)
	c.want(200, chat, again, "message 5: more", id)
	c.as(bob).want(200, chat, again, "message 1: more")
	c.as(bob).want(204, "DELETE /sessions/"+id, "")
	c.want(200, chat, again, "message 7: more")
	c.want(204, "DELETE /sessions/"+id, "")
	c.want(204, "DELETE /sessions/"+id, "")
	c.want(200, chat, again, "message 1: more")

	c.want(200, chat+"/stream", `{"message": "write"}`,
		"event: stream_start", "message_delta", "tool_call_start", "tool_call_args", "tool_call_end", `"error"`, "approval", "stream_end")
	c.want(200, chat+"/stream", `{"message": "fail"}`, "event: error", "out of order")
	c.want(502, chat, `{"message": "fail"}`, "backend_error")
	c.want(422, chat, `{"message": " "}`, `"detail":[`)
	c.want(404, "POST /agent/other/chat", `{"message": "hi"}`, `"title":"Not Found"`)
	c.want(200, "GET /health/agent", "", `"agent_name":"net"`, `"status":"healthy"`)
	for _, route := range []string{chat, "POST /awp", "POST /mcp", "DELETE /sessions/x"} {
		c.as("").want(401, route, "{}")
	}
}

func TestUploadsReachTheModel(t *testing.T) {
	c := serveProtocols(t)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	c.must(form.SetBoundary("b"))
	c.must(form.WriteField("message", "Read"))
	file, err := form.CreateFormFile("files", "Racks.CSV")
	c.must(err)
	_, _ = io.WriteString(file, "\ufeffrack;units\nR1;42\n")
	c.must(form.Close())
	c.want(200, "POST /agent/net/chat/multipart", body.String(), "Racks.CSV", "| R1 | 42 |")
	c.want(422, "POST /agent/net/chat/multipart", body.String()[:body.Len()-20])

	with := func(mediaType, data string) string {
		return fmt.Sprintf(`{"message": "Read", "files": [{"mime_type": %q, "content": %q}]}`, mediaType, base64.StdEncoding.EncodeToString([]byte(data)))
	}
	c.want(200, "POST /agent/net/chat", with("text/plain; charset=utf-8", "a note"), "a note")
	c.want(200, "POST /agent/net/chat", with("image/png", "\x89PNG\r\n\x1a\n"))
	c.want(422, "POST /agent/net/chat", with("image/png", "not one"), "cannot be read")
	c.want(413, "POST /agent/net/chat", with("text/plain", strings.Repeat("a ", 1<<20)), "limit")
}

func TestLeavingStopsTheTurnThatHeldTheLimit(t *testing.T) {
	c := serveProtocols(t)
	stalled := c.do("POST /agent/net/chat/stream", `{"message": "stall", "session_id": "s"}`)
	c.as(bob).want(429, "POST /agent/net/chat", `{"message": "hi"}`, `"active_sessions":1`, "capacity_exceeded", `"max_sessions":1`)

	events := c.do("GET /api/sessions/"+server.ThreadID(ferrule.Principal{ID: "alice"}, "net", "s")+"/events", "")
	defer events.Body.Close()
	c.must(stalled.Body.Close())
	for seen, buffer := "", make([]byte, 4096); !strings.Contains(seen, `"failure":"interrupted"`); {
		n, err := events.Body.Read(buffer)
		c.must(err)
		seen += string(buffer[:n])
	}
}

func TestAGUI(t *testing.T) {
	c := serveProtocols(t)
	run := func(content, more string) string {
		return `{"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": ` + content + `}]` + more + `}`
	}
	c.want(200, "POST /awp", run(`"sites"`, ""), "RUN_STARTED", "REASONING_START", "REASONING_END", "TEXT_MESSAGE_START", "TEXT_MESSAGE_END",
		"TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END", "TOOL_CALL_RESULT", "Albany", "TEXT_MESSAGE_END", "RUN_FINISHED")
	c.want(200, "POST /awp", run(`[{"type": "text", "text": "more"}, {"type": "document", "source": {"type": "data", "mimeType": "text/plain", "value": "bm90ZQ=="}}]`,
		`, "context": [{"description": "page", "value": "home"}], "state": {"tab":2}, "tools": [{"name": "paint"}], "forwardedProps": {"effort": "low"}`),
		`["tools.paint","forwardedProps.effort"]`, "5: ", "more", "home", "tab", "note")
	c.want(200, "POST /awp", run(`"fail"`, ""), "out of order", "RUN_ERROR")
	c.want(400, "POST /awp", run(`"hi"`, `, "forwardedProps": {"model": "other"}`), "not offered")
	c.want(400, "POST /awp", run(`[{"type": "image", "source": {"type": "url", "value": "`+c.url+`"}}]`, ""), "not fetched")
	c.want(400, "POST /awp", `{"threadId": "t", "messages": []}`, "last message")
}

func TestAgentAsMCPTool(t *testing.T) {
	c := serveProtocols(t)
	transport := &mcp.StreamableClientTransport{Endpoint: c.url + "/mcp", HTTPClient: &http.Client{Transport: c}}
	steps := make(chan string, 8)
	options := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) { steps <- n.Params.Message }}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil)
	c.must(err)
	defer session.Close()
	ask := func(message, thread, want string, failed bool) string {
		call := &mcp.CallToolParams{Name: "ask_net", Arguments: map[string]string{"message": message, "thread": thread}}
		call.SetProgressToken(message)
		result, err := session.CallTool(t.Context(), call)
		c.must(err)
		text := result.Content[0].(*mcp.TextContent).Text
		if !strings.Contains(text, want) || result.IsError != failed {
			t.Errorf("%s: got %s, error %v", message, text, result.IsError)
		}
		return gjson.Get(text, "thread").Str
	}
	ask("more", ask("sites", "", "Albany", false), "message 5: more", false)
	ask("fail", "", "out of order", true)
	if step := <-steps; !strings.Contains(step, "sites") {
		t.Errorf("progress: %s", step)
	}
}
