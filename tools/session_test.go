package tools

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

func call(name, input string) llmtest.Reply { return llmtest.Call(name, json.RawMessage(input)) }

func (p *project) agent(replies ...llmtest.Reply) *ferrule.Agent {
	p.Helper()
	tools, err := p.options.Named(Names()...)
	if err != nil {
		p.Fatal(err)
	}
	return &ferrule.Agent{Model: llmtest.Script(replies...), Tools: tools, Policy: p.call.Policy}
}

func TestEveryToolShowsThePolicyWhatItTouches(t *testing.T) {
	p := newProject(t, map[string]string{"work/a": "a", "outside": "private"})
	t.Setenv("HOME", p.dir)
	p.call.Policy = permission.Policy{Mode: permission.AcceptEdits, Dirs: []string{filepath.Join(p.dir, "work")}}
	replies := []llmtest.Reply{
		call("Read", `{"file_path":"../outside"}`),
		call("Read", `{"file_path":"~/outside"}`),
		call("Grep", `{"pattern":"private","path":".."}`),
		call("Glob", `{"pattern":"../*"}`),
		call("Glob", `{"pattern":"~/**"}`),
		call("Write", `{"file_path":"../new","content":""}`),
		call("Edit", `{"file_path":"../outside","old_string":"private","new_string":""}`),
		call("Bash", `{"command":"cat ../outside"}`),
	}
	result, err := p.agent(append(replies, llmtest.Say("done"))...).Run(t.Context(), "go")
	if err != nil || len(result.Calls) != len(replies) {
		t.Fatalf("Run = %+v, %v", result, err)
	}
	for _, c := range result.Calls {
		if !c.Denied {
			t.Errorf("%s %s was not denied: %s", c.Name, c.Input, c.Text())
		}
	}
	if r := Must("WebFetch")[0].Access(json.RawMessage(`{"url":"https://site.test"}`)); r.URL != "https://site.test" {
		t.Errorf("WebFetch describes itself as %+v", r)
	}
}

func TestRewind(t *testing.T) {
	p := newProject(t, map[string]string{"a": "one"})
	p.call.Policy.Mode = permission.AcceptEdits
	s, err := p.agent(
		call("Edit", `{"file_path":"a","old_string":"one","new_string":"two"}`), llmtest.Say("done"),
		call("Edit", `{"file_path":"a","old_string":"two","new_string":"three"}`),
		call("Write", `{"file_path":"b","content":"new"}`), llmtest.Say("done"),
	).Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var lastPrompt int64
	for range 2 {
		if _, err := s.Run(t.Context(), "go"); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := s.Transcript(t.Context())
	for _, e := range entries {
		if e.Kind == ferrule.KindPrompt {
			lastPrompt = e.Seq
		}
	}
	rewind := func(since int64, opts *RewindOptions, wantFiles int, wantA string) {
		t.Helper()
		if files, err := Rewind(t.Context(), s, since, opts); len(files) != wantFiles || (err != nil) != (wantFiles == 0) {
			t.Errorf("Rewind(%d, %+v) = %v, %v; want %d files", since, opts, files, err, wantFiles)
		}
		p.wantFile("a", wantA)
	}
	rewind(lastPrompt, &RewindOptions{DryRun: true}, 2, "three")
	p.write("b", "the person's")
	rewind(lastPrompt, nil, 0, "three")
	rewind(lastPrompt, &RewindOptions{Force: true}, 2, "two")
	rewind(0, nil, 1, "one")
	if _, err := os.Stat(filepath.Join(p.dir, "b")); err == nil {
		t.Error("the created file is still there")
	}
}

func TestTodoWriteRunsTaskCompleted(t *testing.T) {
	p := newProject(t, nil)
	update := call("TodoWrite", `{"todos":[{"content":"Build","status":"completed"},{"content":"Test","status":"completed","activeForm":"Testing"}]}`)
	agent := p.agent(update, update, llmtest.Say("done"))
	var seen []string
	agent.Hooks = []ferrule.Hook{{Event: ferrule.TaskCompleted, Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
		seen = append(seen, in.TaskSubject)
		return ferrule.HookOutput{Block: len(seen) == 2, Reason: "tests fail"}, nil
	}}}
	result, err := agent.Run(t.Context(), "go")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(seen, []string{"Build", "Test", "Test"}) {
		t.Errorf("the hook saw %v", seen)
	}
	if first := result.Calls[0]; !strings.Contains(first.Text(), "tests fail") || first.Display.Markdown != "- [x] Build\n- [ ] **Testing**\n" || result.Calls[1].Failed {
		t.Errorf("the first update gave %q and showed %q", first.Text(), first.Display.Markdown)
	}
	p.wantError("TodoWrite", `{"todos":[{"content":"x","status":"done"}]}`, "unknown status")
}
