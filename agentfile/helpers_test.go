package agentfile

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// minimal takes three lines.
const minimal = "name: a\nmodel: {provider: anthropic, name: sonnet}\ninstructions: {inline: Help.}\n"

// project makes a folder with an agent.yaml, and pairs of name and text, the current one.
func project(t *testing.T, agent string, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for files = append(files, "agent.yaml", agent); len(files) > 0; files = files[2:] {
		if err := os.MkdirAll(filepath.Dir(files[0]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(files[0], []byte(files[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func loaderFor(model llm.Model, env ...string) *Loader {
	if model == nil {
		model = llmtest.Script()
	}
	nothing := func(context.Context, *Setup) error { return nil }
	return &Loader{
		Model:    func(Model) (llm.Model, error) { return model, nil },
		Kinds:    map[string]Kind{"mcp": nothing, "netbox": nothing, "vectorstore": nothing, "hierarchical_document": nothing},
		Settings: nothing,
		Env: func(name string) (string, bool) {
			for i := 0; i < len(env); i += 2 {
				if env[i] == name {
					return env[i+1], true
				}
			}
			return "", false
		},
	}
}

func mustRead(t *testing.T, l *Loader, name string) *File {
	t.Helper()
	f, err := l.Read(name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func mustLoad(t *testing.T, l *Loader, name string) *Agent {
	t.Helper()
	a, err := l.Load(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.Close(); err != nil {
			t.Error(err)
		}
	})
	return a
}

func toolNamed(t *testing.T, a *Agent, name string) *ferrule.Tool {
	t.Helper()
	for _, tool := range a.Tools {
		if tool.Name == name {
			return tool
		}
	}
	t.Fatalf("no tool %s", name)
	return nil
}

// invoke returns a tool's text, followed by its error.
func invoke(t *testing.T, a *Agent, name, input string) string {
	t.Helper()
	out, err := toolNamed(t, a, name).Invoke(t.Context(), ferrule.Call{Input: json.RawMessage(input)})
	if err != nil {
		return llm.TextOf(out.Blocks) + "error: " + err.Error()
	}
	return llm.TextOf(out.Blocks)
}
