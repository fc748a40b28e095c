package mcptool_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/mcptool"
)

func TestServedTools(t *testing.T) {
	for name, c := range map[string]*mcptool.Client{"stdio": selfClient("server"), "http": {Name: "s", URL: serve(t, sampleServer())}} {
		t.Run(name, func(t *testing.T) {
			closing(t, c)
			long := strings.Repeat("long ", 100_000)
			if text(t, c, "echo", textIn{long}) != long {
				t.Error("a long text came back changed")
			}
			_, err := invoke(t, c, "fail", none{}, ferrule.Call{})
			contains(t, err, "no luck")

			if named(list(t, c), "count_racks") != nil {
				t.Error("a deferred tool is listed")
			}
			contains(t, text(t, c, "ToolSearch", map[string]string{"query": "rack"}), "count_racks")
			contains(t, text(t, c, "CallTool", map[string]string{"name": "count_racks"}), "42")
			_, err = invoke(t, c, "CallTool", map[string]string{"name": "count_rack"}, ferrule.Call{})
			contains(t, err, `did you mean "count_racks"`)

			for answer, want := range map[string]string{"yes": "true", "no": "false the user declined it"} {
				out, err := invoke(t, c, "rename", none{}, ferrule.Call{Approve: func(_ context.Context, a *ferrule.Approval) (ferrule.Decision, error) {
					contains(t, a.Reason, "Apply?", "update sw1", "name: sw1 → sw2")
					return ferrule.Decision{Allow: true, Answers: map[string]string{a.Questions[0].Question: answer}}, nil
				}})
				if got := llm.TextOf(out.Blocks); got != want || err != nil {
					t.Errorf("answer %s: got %q, %v", answer, got, err)
				}
			}
			contains(t, text(t, c, "rename", none{}), "false")
		})
	}
}

func TestHandshakeDoesNotWaitForToolsets(t *testing.T) {
	asked := make(chan struct{})
	server := &mcptool.Server{Toolsets: []ferrule.Toolset{toolsetFunc(func(ctx context.Context, _ ferrule.Principal) ([]*ferrule.Tool, error) {
		close(asked)
		<-ctx.Done()
		return nil, ctx.Err()
	})}}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, serverIn, serverOut) }()

	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	defer serverOut.Close()
	go func() { _, _ = session.ListTools(t.Context(), nil) }()
	<-asked
	if err := session.Ping(t.Context(), nil); err != nil {
		t.Error(err)
	}
	stop()
	if err := <-served; !errors.Is(err, context.Canceled) {
		t.Errorf("Serve returned %v", err)
	}
}

func TestEachCallerIsAPrincipal(t *testing.T) {
	server := sampleServer()
	server.Principal = func(r *http.Request) (ferrule.Principal, error) {
		if user := r.Header.Get("X-User"); user != "" {
			return ferrule.Principal{ID: user}, nil
		}
		return ferrule.Principal{}, errors.New("say who you are")
	}
	url := serve(t, server)
	for _, user := range []string{"one", "two"} {
		c := closing(t, &mcptool.Client{Name: "s", URL: url, Headers: map[string]string{"X-User": user}})
		contains(t, text(t, c, "whoami", none{}), user)
	}

	post := func(body string, headers ...string) (status int, session string) {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
		headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		for i := 0; i < len(headers); i += 2 {
			req.Header.Set(headers[i], headers[i+1])
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		_, _ = io.Copy(io.Discard, resp.Body)
		return resp.StatusCode, resp.Header.Get("Mcp-Session-Id")
	}
	_, session := post(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, "X-User", "one")
	for want, headers := range map[int][]string{
		http.StatusOK:           {"X-User", "one"},
		http.StatusNotFound:     {"X-User", "two"},
		http.StatusUnauthorized: nil,
		http.StatusForbidden:    {"X-User", "one", "Sec-Fetch-Site", "cross-site"},
	} {
		if got, _ := post(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`, append(headers, "Mcp-Session-Id", session)...); got != want {
			t.Errorf("%v: status %d, want %d", headers, got, want)
		}
	}
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func TestScopeEndsWithTheSession(t *testing.T) {
	closed := make(chan struct{})
	server := &mcptool.Server{Tools: []*ferrule.Tool{ferrule.NewTool("open", "", func(ctx context.Context, _ none) (string, error) {
		ferrule.Scoped(ferrule.CallFrom(ctx).Scope, none{}, func() closerFunc { return func() error { close(closed); return nil } })
		return "", nil
	})}}
	c := &mcptool.Client{Name: "s", URL: serve(t, server)}
	text(t, c, "open", none{})
	text(t, c, "open", none{})
	_ = c.Close()
	<-closed
}
