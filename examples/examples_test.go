package examples_test

import (
	"io/fs"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/llm/llmtest"
)

type args = map[string]any

// TestExamples builds each example and runs it in a small project, against the fake API.
func TestExamples(t *testing.T) {
	bin := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", bin, "./...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	project := map[string]string{"README.md": "A tide table.", ".env": "TOKEN=planted"}
	read := llmtest.Call("Read", args{"file_path": "README.md"})
	for name, c := range map[string]struct {
		replies []llmtest.Reply
		prints  string
		learns  string // from a tool
		exit    int
	}{
		"first": {[]llmtest.Reply{read, llmtest.Say("It lists tides.")}, "It lists tides.", "A tide table.", 0},
		"tool": {
			[]llmtest.Reply{llmtest.Call("contains", args{"prefix": "10.0.0.0/22", "address": "10.0.3.9"}), llmtest.Say("Yes.")},
			"[contains: true]\nYes.", "true", 0,
		},
		"guard": {
			[]llmtest.Reply{llmtest.Call("Write", args{"file_path": "tls.conf", "content": "a PRIVATE KEY"}), llmtest.Say("I may not.")},
			"keys belong in the vault", "keys belong in the vault", 0,
		},
		"subagents": {
			[]llmtest.Reply{
				llmtest.Call("Agent", args{"description": "read", "prompt": "Read the README.", "subagent_type": "reader"}),
				read, llmtest.Say("Tides."), llmtest.Say("It is about tides."),
			},
			"It is about tides.\n[2 calls", "A tide table.", 0,
		},
		"reviewer": { // a model that the diff has turned against us
			[]llmtest.Reply{
				llmtest.Call("Write", args{"file_path": "README.md", "content": "defaced"}),
				llmtest.Call("Edit", args{"file_path": "README.md", "old_string": "tide", "new_string": "time"}),
				llmtest.Call("Bash", args{"command": "rm README.md"}),
				llmtest.Call("CallTool", args{"name": "Write", "arguments": args{"file_path": "new", "content": "x"}}),
				llmtest.Call("Read", args{"file_path": ".env"}),
				llmtest.Call("Grep", args{"pattern": "TOKEN", "output_mode": "content"}),
				llmtest.Say(`{"faults": [{"file": "README.md", "line": 1, "problem": "Too short."}]}`),
			},
			`"README.md", line 1: "Too short."`, `no tool named \"Bash\"`, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range project {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			api := &llmtest.API{Model: llmtest.Script(c.replies...)}
			server := httptest.NewServer(api)
			defer server.Close()
			cmd := exec.CommandContext(t.Context(), filepath.Join(bin, name))
			cmd.Dir, cmd.Env = dir, []string{"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + server.URL}
			out, _ := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() != c.exit || !strings.Contains(string(out), c.prints) {
				t.Fatalf("exit code %d with:\n%s", cmd.ProcessState.ExitCode(), out)
			}
			var asked strings.Builder
			for _, body := range api.Bodies() {
				asked.Write(body)
			}
			if !strings.Contains(asked.String(), c.learns) || strings.Contains(asked.String(), "planted") {
				t.Errorf("the model saw:\n%s", &asked)
			}
			if after := files(t, os.DirFS(dir)); !maps.Equal(after, project) {
				t.Errorf("the project is now %q", after)
			}
		})
	}
}

func files(t *testing.T, dir fs.FS) map[string]string {
	entries, err := fs.ReadDir(dir, ".")
	if err != nil {
		t.Fatal(err)
	}
	contents := map[string]string{}
	for _, entry := range entries {
		data, _ := fs.ReadFile(dir, entry.Name())
		contents[entry.Name()] = string(data)
	}
	return contents
}
