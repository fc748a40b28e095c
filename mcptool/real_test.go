//go:build real

package mcptool_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/mcptool"
	"github.com/ferrule/ferrule/permission"
)

func peers(t *testing.T) string {
	dir := os.Getenv("FERRULE_MCP_PEERS")
	if dir == "" {
		t.Fatal("FERRULE_MCP_PEERS is not set: run .ci/steps/55-mcp")
	}
	return dir
}

func peer(t *testing.T, name string) string {
	return filepath.Join(peers(t), "node_modules", ".bin", "mcp-server-"+name)
}

// everythingOverHTTP uses a Unix socket, because on a port the server listens on every interface.
func everythingOverHTTP(t *testing.T, mode, path string, transport mcptool.Transport) (c *mcptool.Client, restart func()) {
	socket := filepath.Join(t.TempDir(), "s")
	var server *exec.Cmd
	stop := func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		_ = os.Remove(socket)
	}
	start := func() {
		server = exec.CommandContext(t.Context(), peer(t, "everything"), mode)
		server.Env = []string{"PATH=" + os.Getenv("PATH"), "PORT=" + socket}
		if err := server.Start(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the server listens", func() bool { _, err := os.Stat(socket); return err == nil })
	}
	start()
	t.Cleanup(stop)
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return &mcptool.Client{
		Name: "everything", URL: "http://localhost" + path, Transport: transport,
		HTTPClient: &http.Client{Transport: &http.Transport{DialContext: dial}},
	}, func() { stop(); start() }
}

func TestRealEverything(t *testing.T) {
	t.Run("stdio", func(t *testing.T) {
		t.Setenv("ANTHROPIC_API_KEY", "dummy-key")
		c := closing(t, &mcptool.Client{Name: "everything", Command: peer(t, "everything"), Env: map[string]string{"GIVEN_TOKEN": "given"}})
		useEverything(t, c)
		if env := text(t, c, "get-env", none{}); strings.Contains(env, "dummy-key") || !strings.Contains(env, "GIVEN_TOKEN") {
			t.Error("the server has the wrong environment")
		}
	})
	for _, mode := range []struct {
		name, path string
		transport  mcptool.Transport
	}{{"streamableHttp", "/mcp", mcptool.HTTP}, {"sse", "/sse", mcptool.SSE}} {
		t.Run(mode.name, func(t *testing.T) {
			c, restart := everythingOverHTTP(t, mode.name, mode.path, mode.transport)
			useEverything(t, closing(t, c))
			restart()
			contains(t, text(t, c, "echo", map[string]string{"message": "back"}), "back")
		})
	}
}

func useEverything(t *testing.T, c *mcptool.Client) {
	contains(t, text(t, c, "get-sum", map[string]int{"a": 2, "b": 40}), "42")
	contains(t, text(t, c, "get-structured-content", map[string]string{"location": "Chicago"}), "temperature")
	if out, err := invoke(t, c, "get-tiny-image", none{}, ferrule.Call{}); !slices.ContainsFunc(out.Blocks, func(b llm.Block) bool { return b.MediaType == "image/png" }) {
		t.Errorf("no image: %v", err)
	}

	uri, _, _ := strings.Cut(text(t, c, "list_resources", none{}), " ")
	contains(t, text(t, c, "read_resource", map[string]string{"uri": uri}), "Everything")
	contains(t, text(t, c, "read_resource", map[string]string{"uri": "demo://resource/dynamic/blob/1"}), "Resource 1")

	var steps atomic.Int32
	_, err := invoke(t, c, "trigger-long-running-operation", map[string]any{"duration": 0.3, "steps": 3}, ferrule.Call{Progress: func(string) { steps.Add(1) }})
	if err != nil || steps.Load() == 0 {
		t.Errorf("%d progress reports: %v", steps.Load(), err)
	}

	// The server adds this tool after the handshake, and announces a change.
	eventually(t, "the list has changed", func() bool { return named(list(t, c), "trigger-elicitation-request") != nil })
	out, err := invoke(t, c, "trigger-elicitation-request", none{}, ferrule.Call{Approve: func(_ context.Context, a *ferrule.Approval) (ferrule.Decision, error) {
		answers := map[string]string{}
		for _, q := range a.Questions {
			name, _, _ := strings.Cut(q.Question, ":")
			answers[q.Question] = map[string]string{"name": "Tester", "integer": "7", "check": "yes"}[name]
		}
		return ferrule.Decision{Allow: true, Answers: answers}, nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, llm.TextOf(out.Blocks), `"name": "Tester"`, `"integer": 7`, `"check": true`)
}

func TestRealFilesystem(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "note.txt")
	agent := &ferrule.Agent{
		Model: llmtest.Script(
			llmtest.Call("mcp__fs__write_file", map[string]string{"path": path, "content": "hello"}),
			llmtest.Call("mcp__fs__read_text_file", map[string]string{"path": path}),
			llmtest.Call("mcp__fs__read_text_file", map[string]string{"path": path + ".missing"}),
			llmtest.Call("mcp__fs__move_file", map[string]string{"source": path, "destination": path + ".moved"}),
			llmtest.Say("done")),
		Toolsets: []ferrule.Toolset{closing(t, &mcptool.Client{Name: "fs", Command: peer(t, "filesystem"), Args: []string{dir}, TrustReadOnly: true})},
		Policy:   permission.Policy{Allow: permission.MustRules("mcp__fs__write_*")},
	}
	result, err := agent.Run(t.Context(), "go")
	if err != nil {
		t.Fatal(err)
	}
	if calls := result.Calls; calls[1].Text() != "hello" || !calls[2].Failed || !calls[3].Denied {
		t.Errorf("read %q, then %q, then %q", calls[1].Text(), calls[2].Text(), calls[3].Text())
	}
}

func TestRealTypeScriptClient(t *testing.T) {
	script, err := os.ReadFile("testdata/client.mjs")
	if err != nil {
		t.Fatal(err)
	}
	for name, target := range map[string]string{"stdio": os.Args[0], "http": serve(t, sampleServer())} {
		t.Run(name, func(t *testing.T) {
			node := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", string(script), target)
			node.Dir = peers(t)
			if out, err := node.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}
