package tui

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/tools"
)

func (s session) RewindFiles(ctx context.Context, prompt int64, opts *tools.RewindOptions) ([]string, error) {
	return tools.Rewind(ctx, s.Session, prompt, opts)
}

func TestRewindUndoesEditsAndPrompts(t *testing.T) {
	dir := t.TempDir()
	write := func(name string) llmtest.Reply {
		return llmtest.Call("Write", map[string]string{"file_path": name, "content": "new"})
	}
	meddle := readOnlyTool(func(context.Context) (string, error) {
		return "", os.WriteFile(filepath.Join(dir, "b"), []byte("mine"), 0o600)
	})
	done := llmtest.Say("done")
	model := llmtest.Script(write("a"), done, write("b"), llmtest.Call("tool", struct{}{}), done, done)
	agent := &ferrule.Agent{
		Model: model, Tools: append(tools.Must("Write"), meddle),
		Policy: permission.Policy{Mode: permission.AcceptEdits, Dirs: []string{dir}},
	}
	out := chat(t, agent, "/rewind", "first", "second", "/rewind 3", "/rewind", "1", "/rewind 1 force", "third")
	wantInOrder(t, out, "nothing to rewind", "from 1 to 2", "1. second", "2. first", "force", "Put back", `before "second"`)

	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 1 || filepath.Base(left[0]) != "a" {
		t.Errorf("the files are %v, want only a", left)
	}
	requests := model.Requests()
	if got := requests[len(requests)-1].Messages; len(got) != 5 || llm.TextOf(got[4].Blocks) != "third" {
		t.Errorf("the model saw %+v", got)
	}
}
