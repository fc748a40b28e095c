package mcptool_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/mcptool"
	"github.com/ferrule/ferrule/permission"
)

func TestSessionsShareOneServer(t *testing.T) {
	c := closing(t, selfClient("server"))
	var sessions sync.WaitGroup
	pids := make([]string, 8)
	for i := range pids {
		sessions.Go(func() {
			agent := &ferrule.Agent{
				Model:    llmtest.Script(llmtest.Call("mcp__s__pid", none{}), llmtest.Say("done")),
				Toolsets: []ferrule.Toolset{c}, Policy: permission.Policy{Allow: permission.MustRules("mcp__s")},
			}
			result, err := agent.Run(t.Context(), "go")
			if err != nil {
				t.Error(err)
				return
			}
			pids[i] = result.Calls[0].Text()
		})
	}
	sessions.Wait()
	for _, pid := range pids {
		if want := text(t, c, "pid", none{}); pid != want {
			t.Errorf("a session used process %q, want %s", pid, want)
		}
	}
}

func TestReadOnlyHintNeedsTrust(t *testing.T) {
	url := serve(t, sampleServer())
	for _, trust := range []bool{false, true} {
		tools := list(t, closing(t, &mcptool.Client{Name: "s", URL: url, TrustReadOnly: trust}))
		if named(tools, "echo").ReadOnly != trust || named(tools, "fail").ReadOnly {
			t.Errorf("trust %v: wrong tools are read-only", trust)
		}
		contains(t, tools[0].Guide, "Echo when asked.")
	}
}

func TestCredentialsAreNotInherited(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "dummy")
	c := closing(t, selfClient("server"))
	c.Env["GITHUB_TOKEN"] = "given"
	if got := text(t, c, "getenv", textIn{"ANTHROPIC_API_KEY"}) + text(t, c, "getenv", textIn{"GITHUB_TOKEN"}); got != "given" {
		t.Errorf("the server saw %q", got)
	}
}

func TestDeadServerRestartsWithoutRepeatingTheCall(t *testing.T) {
	c, tally := closing(t, selfClient("server")), filepath.Join(t.TempDir(), "tally")
	first := text(t, c, "pid", none{})
	_, err := invoke(t, c, "crash", textIn{tally}, ferrule.Call{})
	contains(t, err, "outcome is unknown", "exit status 1")
	if text(t, c, "pid", none{}) == first {
		t.Error("the server was not restarted")
	}
	if runs, _ := os.ReadFile(tally); string(runs) != "x" {
		t.Errorf("the call ran %d times", len(runs))
	}
}

func TestRemoteServerRestart(t *testing.T) {
	var (
		current atomic.Pointer[mcptool.Server]
		cut     atomic.Int32
	)
	current.Store(sampleServer())
	c := closing(t, &mcptool.Client{Name: "s", URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && cut.Load() > 0 {
			cut.Add(1)
			panic(http.ErrAbortHandler)
		}
		current.Load().ServeHTTP(w, r)
	}))})
	list(t, c)
	current.Store(sampleServer())
	contains(t, text(t, c, "echo", textIn{"again"}), "again")

	cut.Store(1)
	_, err := invoke(t, c, "echo", textIn{"lost"}, ferrule.Call{})
	contains(t, err, "outcome is unknown")
	if sent := cut.Swap(0) - 1; sent != 1 {
		t.Errorf("a call whose answer was lost was sent %d times", sent)
	}
	contains(t, text(t, c, "echo", textIn{"back"}), "back")
}

func TestStartErrors(t *testing.T) {
	broken, silent := selfClient("broken"), selfClient("sleeper")
	broken.Env["SERVICE_KEY"], silent.StartTimeout = "hunter2hunter2", 50*time.Millisecond
	hangUp := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for want, c := range map[string]*mcptool.Client{
		"exit status 3: bad key $SERVICE_KEY": broken,
		"no answer in 50ms":                   silent,
		"no-such-program":                     {Name: "s", Command: "no-such-program"},
		"either a command or a url":           {Name: "s"},
		"must start with http":                {Name: "s", URL: "example"},
		"another server's":                    {Name: "s__t", URL: hangUp},
		"EOF":                                 {Name: "s", URL: hangUp + "/mcp?key=hunter2"},
	} {
		_, err := closing(t, c).Tools(t.Context(), ferrule.Principal{})
		contains(t, err, "MCP server s", want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("a secret is in %q", err)
		}
	}
}

func TestTimeoutAndCloseEndACall(t *testing.T) {
	c := closing(t, selfClient("server"))
	c.CallTimeout = 50 * time.Millisecond
	_, err := invoke(t, c, "hang", none{}, ferrule.Call{})
	contains(t, err, "no answer in 50ms")

	c = closing(t, selfClient("server"))
	_, err = invoke(t, c, "hang", none{}, ferrule.Call{Progress: func(string) { go c.Close() }})
	contains(t, err, "MCP server s")
	_, err = c.Tools(t.Context(), ferrule.Principal{})
	contains(t, err, "closed")
}

func addTool(server *mcp.Server, name string) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: map[string]string{"name": name}}, nil
		})
}

func sdkServer(t testing.TB, opts *mcp.ServerOptions) (*mcp.Server, *mcptool.Client) {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk"}, opts)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: opts != nil})
	return server, closing(t, &mcptool.Client{Name: "s", URL: serve(t, handler)})
}

func TestListChangesAndAwkwardNames(t *testing.T) {
	server, c := sdkServer(t, nil)
	names := []string{"a.b", "a_b", strings.Repeat("x", 127) + "1", strings.Repeat("x", 127) + "2"}
	for _, name := range names {
		addTool(server, name)
	}
	tools := list(t, c)
	if err := (&ferrule.Agent{Model: llmtest.Script(), Tools: tools}).Check(); err != nil || len(tools) != len(names) {
		t.Fatalf("%d tools: %v", len(tools), err)
	}
	contains(t, text(t, c, "a_b", none{}), `{"name":"a_b"}`)
	addTool(server, "late")
	eventually(t, "the new tool is listed", func() bool { return named(list(t, c), "late") != nil })
}

func TestServerWithOnlyTheNewestProtocol(t *testing.T) {
	server, c := sdkServer(t, &mcp.ServerOptions{SupportedProtocolVersions: []string{"2026-07-28"}})
	addTool(server, "new")
	contains(t, text(t, c, "new", none{}), "new")
}

func TestDeferredToolsStayOutOfThePrompt(t *testing.T) {
	model := llmtest.Script(llmtest.Call("CallTool", map[string]any{"name": "mcp__s__echo", "arguments": textIn{"hi"}}), llmtest.Say("done"))
	c := closing(t, &mcptool.Client{Name: "s", URL: serve(t, sampleServer()), Defer: true, TrustReadOnly: true})
	result, err := (&ferrule.Agent{Model: model, Toolsets: []ferrule.Toolset{c}}).Run(t.Context(), "go")
	if err != nil || result.Calls[0].Text() != "hi" {
		t.Fatalf("%+v, %v", result, err)
	}
	for _, spec := range model.Requests()[0].Tools {
		if strings.HasPrefix(spec.Name, "mcp__") {
			t.Errorf("%s is in the prompt", spec.Name)
		}
	}
}

func BenchmarkClient(b *testing.B) {
	server, c := sdkServer(b, nil)
	for i := range 1000 {
		addTool(server, fmt.Sprint("tool", i))
	}
	b.Run("connect to 1000 tools", func(b *testing.B) {
		for b.Loop() {
			fresh := &mcptool.Client{Name: "s", URL: c.URL}
			list(b, fresh)
			_ = fresh.Close()
		}
	})
	b.Run("turn with 1000 deferred tools", func(b *testing.B) {
		c.Defer = true
		list(b, c)
		for b.Loop() {
			if _, err := (&ferrule.Agent{Model: llmtest.Script(llmtest.Say("hi")), Toolsets: []ferrule.Toolset{c}}).Run(b.Context(), "go"); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("stdio call", func(b *testing.B) {
		local := closing(b, selfClient("server"))
		list(b, local)
		for b.Loop() {
			text(b, local, "pid", none{})
		}
	})
}
