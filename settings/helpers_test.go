package settings_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/settings"
	"github.com/ferrule/ferrule/tools"
)

type (
	files = map[string]string
	input = map[string]any
)

const projectSettings = "project/.claude/settings.json"

// A fixture is a folder that holds project, user and enterprise, and an agent that works in the first.
type fixture struct {
	testing.TB
	root    string
	agent   *ferrule.Agent
	opts    settings.Options
	applied *settings.Applied
	model   *llmtest.Model
	notices []string
}

func lay(t testing.TB, content files) *fixture {
	t.Helper()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{TB: t, root: root}
	for _, dir := range []string{"project", "user", "enterprise"} {
		_ = os.Mkdir(f.path(dir), 0o700)
	}
	for name, text := range content {
		if err := errors.Join(os.MkdirAll(filepath.Dir(f.path(name)), 0o700), os.WriteFile(f.path(name), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	builtIn, _ := tools.Options{NoSandbox: true}.Named("Read", "Write", "Bash")
	f.agent = &ferrule.Agent{Tools: builtIn, Policy: permission.Policy{Dirs: []string{f.path("project")}}}
	f.opts = settings.Options{Sources: []settings.Source{"all"}, UserDir: f.path("user"), EnterpriseDir: f.path("enterprise")}
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) apply() *fixture {
	f.Helper()
	var err error
	if f.applied, err = settings.Apply(f.agent, f.opts); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = f.applied.Close() })
	return f
}

// run plays one turn, which ends with "done" after the replies.
func (f *fixture) run(prompt string, replies ...llmtest.Reply) (result *ferrule.Result, err error) {
	f.Helper()
	f.model = llmtest.Script(append(replies, llmtest.Say("done"))...)
	f.agent.Model = f.model
	session, err := f.agent.Open(f.Context(), nil)
	if err != nil {
		f.Fatal(err)
	}
	defer session.Close()
	for event, failure := range session.Send(f.Context(), llm.Text(prompt)) {
		if result, err = event.Result, failure; event.Kind == ferrule.KindNotice {
			f.notices = append(f.notices, event.Text)
		}
	}
	return result, err
}

func (f *fixture) calls(prompt string, replies ...llmtest.Reply) []ferrule.ToolCall {
	f.Helper()
	result, err := f.run(prompt, replies...)
	if err != nil {
		f.Fatal(err)
	}
	return result.Calls
}

func (f *fixture) read(name string) string {
	data, _ := os.ReadFile(f.path(name))
	return string(data)
}

func bash(command string) llmtest.Reply { return llmtest.Call("Bash", input{"command": command}) }
func read(path string) llmtest.Reply    { return llmtest.Call("Read", input{"file_path": path}) }

func needBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("these hooks are Bash scripts")
	}
}

// holds checks for each text, or with a leading "!" for its absence.
func holds(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(fmt.Sprint(got), text) == absent {
			t.Errorf("want %q in:\n%v", want, got)
		}
	}
}
