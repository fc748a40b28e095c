//go:build real

package cli

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// The MCP server and the index are real. The model and its judge are scripted, behind OpenAI's protocol.
func TestRealWholeTestRun(t *testing.T) {
	dir := t.TempDir()
	server := filepath.Join(os.Getenv("FERRULE_MCP_PEERS"), "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
	if _, err := os.Stat(server); err != nil {
		t.Fatalf("FERRULE_MCP_PEERS must be a folder where the filesystem server is installed: %v", err)
	}
	for name, text := range map[string]string{
		"spares.md": "# Spares\n\nSpare optics are kept in rack R12.\n",
		"agent.yaml": fmt.Sprintf(`name: whole
model: {provider: openai, name: gpt-4o}
instructions: {inline: Help.}
tools:
  - {name: docs, type: vectorstore, description: Search., source: spares.md, search_mode: keyword}
  - {name: files, type: mcp, command: node, args: [%q, %q], is_retrieval: true}
evaluations: {metrics: [{metric: contains, values: [R12]}, {metric_type: faithfulness}]}
test_cases:
  - {input: search, expected_tools: [docs]}
  - {input: read, expected_tools: [read_text_file]}
  - {input: write, evaluations: [{metric: contains, values: [read-only]}]}
`, server, dir),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	api := httptest.NewServer(&llmtest.ChatAPI{Model: &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		switch text := llmtest.LastText(req); {
		case text == "search":
			return llmtest.Call("docs_search", map[string]string{"query": "optics"})
		case text == "read":
			return llmtest.Call("mcp__files__read_text_file", map[string]string{"path": filepath.Join(dir, "spares.md")})
		case text == "write":
			return llmtest.Call("mcp__files__write_file", map[string]string{"path": filepath.Join(dir, "new.txt"), "content": "x"})
		case strings.HasPrefix(text, "<retrieval_context>"):
			return llmtest.Say(`{"items":[{"text":"R12","verdict":"yes"}]}`)
		default:
			return llmtest.Say(text)
		}
	}}})
	defer api.Close()

	for _, run := range []struct{ flag, key string }{{"--record", "dummy"}, {"--replay", ""}} {
		out, err := ferruleIn(t, dir, []string{"OPENAI_API_KEY=" + run.key, "OPENAI_BASE_URL=" + api.URL + "/v1"}, "test", run.flag, "recording.json")
		if err != nil || !strings.Contains(out, "3 of 3 passed") || !strings.Contains(out, "faithfulness 1.00") || !strings.Contains(out, "Denied mcp__files__write_file") {
			t.Fatalf("%s: %v\n%s", run.flag, err, out)
		}
		api.Close()
	}
	if _, err := os.Stat(filepath.Join(dir, "new.txt")); err == nil {
		t.Error("a test wrote a file")
	}
	if processes, err := exec.CommandContext(t.Context(), "ps", "-eww", "-o", "args").Output(); err != nil || strings.Contains(string(processes), dir) {
		t.Errorf("the server is still running, or ps failed: %v", err)
	}
}
