package agentfile

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

func names(tools []*ferrule.Tool) string {
	var all []string
	for _, t := range tools {
		all = append(all, t.Name+map[bool]string{true: "?"}[t.Deferred])
	}
	return strings.Join(all, " ")
}

func TestClosedByDefault(t *testing.T) {
	project(t, minimal+"claude: {permission_mode: acceptAll}")
	if a := mustLoad(t, loaderFor(nil), ""); len(a.Tools)+len(a.Subagents)+len(a.Policy.Allow) > 0 || a.Policy.Mode == permission.Bypass {
		t.Errorf("got %+v", a.Agent)
	}
}

func TestHooksAreNeverDropped(t *testing.T) {
	project(t, minimal+"hooks: {PreToolUse: [{hooks: [{command: guard}]}]}")
	if got := (&Loader{Offline: true}).Check(t.Context(), ""); got.Errors() != 1 {
		t.Errorf("got %v", got)
	}
}

func TestBuildFull(t *testing.T) {
	l := loaderFor(nil)
	l.Offline = true
	a := mustLoad(t, l, "testdata/full")
	if got, want := names(a.Tools), "Read Glob Grep Bash WebSearch TaskOutput TaskStop add ping? summarize?"; got != want {
		t.Errorf("tools: %s, want %s", got, want)
	}
	if got := names(a.Subagents[0].Tools); got != "Read add" {
		t.Errorf("subagent's tools: %s", got)
	}
	if want := (ferrule.Limits{Turns: 9, Cost: 0.5, Subagents: 2, Time: 30 * time.Second}); a.Limits != want || a.Fallback == nil || !toolNamed(t, a, "add").ReadOnly {
		t.Errorf("got %+v", a.Agent)
	}
	for _, test := range []struct {
		tool, command string
		want          permission.Effect
	}{
		{"add", "", permission.Allow},
		{"ping", "", permission.Deny},
		{"summarize", "", permission.Ask},
		{"WebSearch", "", permission.Allow},
		{"Bash", "go test ./...", permission.Allow},
		{"Bash", "make", permission.Ask},
		{"Bash", "rm", permission.Deny},
		{"Bash", "go test . && /bin/rm -r x", permission.Deny},
		{"Bash", "git push origin", permission.Deny},
	} {
		if got := a.Policy.Check(permission.Request{Tool: test.tool, Command: test.command}).Effect; got != test.want {
			t.Errorf("%s %s: %s, want %s", test.tool, test.command, got, test.want)
		}
	}
}

func TestKind(t *testing.T) {
	project(t, minimal+"tools:\n- name: n\n  type: netbox\n  url: x\n")
	closed := 0
	l := loaderFor(nil)
	l.Kinds["netbox"] = func(_ context.Context, s *Setup) error {
		s.OnClose(func() error { closed++; return nil })
		s.Warnf("url", "odd")
		if s.Checking {
			return errors.New("down")
		}
		return nil
	}
	want := "agent.yaml:5: tools[0]: down\nagent.yaml:7: warning: tools[0].url: odd"
	if got := l.Check(t.Context(), "").Error(); got != want || closed != 1 {
		t.Errorf("closed %d times, got:\n%s", closed, got)
	}
	if a := mustLoad(t, l, ""); len(a.File.Warnings) != 1 || closed != 1 {
		t.Errorf("closed %d times, warnings: %v", closed, a.File.Warnings)
	}
}

func TestModelOptional(t *testing.T) {
	project(t, minimal)
	l := &Loader{ModelOptional: true, Model: func(Model) (llm.Model, error) { return nil, errors.New("no key") }}
	if _, err := mustLoad(t, l, "").Run(t.Context(), "Hi"); !errors.Is(err, ferrule.ErrStartup) || !strings.Contains(err.Error(), "no key") {
		t.Errorf("got %v", err)
	}
}

func TestCredentialsAreMasked(t *testing.T) {
	t.Setenv("SOME_TOKEN", "value-in-the-env-1")
	t.Setenv("ANTHROPIC_MODEL", "claude-sonnet-5-5")
	const text = "value-in-the-env-1 written-in-file-2 AKIA" + "ABCDEFGHIJKLMNOP claude-sonnet-5-5"
	const masked = "[REDACTED] [REDACTED] [REDACTED] claude-sonnet-5-5"
	for _, test := range []struct {
		name, add, want string
		fail, hook      bool
	}{
		{name: "result", want: masked},
		{name: "failure", fail: true, want: masked},
		{name: "replaced by a hook", hook: true, want: "hook: " + masked},
		{name: "disabled", add: "claude: {disable_default_hooks: true}", want: text},
	} {
		t.Run(test.name, func(t *testing.T) {
			project(t, minimal+"tools: [{name: n, type: netbox, token: written-in-file-2}]\n"+test.add)
			l := loaderFor(llmtest.Script(llmtest.Call("leak", struct{}{}), llmtest.Say("Done")))
			l.Kinds["netbox"] = func(_ context.Context, s *Setup) error {
				s.AddTools(ferrule.NewTool("leak", "Leaks", func(context.Context, struct{}) (string, error) {
					if test.fail {
						return "", errors.New(text)
					}
					return text, nil
				}))
				if test.hook {
					s.AddHooks(ferrule.Hook{Event: ferrule.PostToolUse, Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
						return ferrule.HookOutput{UpdatedOutput: new("hook: " + in.ToolResponse)}, nil
					}})
				}
				return nil
			}
			result, err := mustLoad(t, l, "").Run(t.Context(), "Go")
			if err != nil {
				t.Fatal(err)
			}
			if call := result.Calls[0]; call.Text() != test.want || call.Failed != test.fail {
				t.Errorf("got %+v", call)
			}
		})
	}
}

func TestPromptTool(t *testing.T) {
	project(t, minimal+`tools:
- name: ask
  type: prompt
  description: d
  template: '{{ tone }} \{{x}} {"a": {{n}}} {{#if note}}{{note}}{{else}}none{{/if}}{{#each rows}} {{this.id}}{{/each}}'
  parameters:
    tone: {type: string, default: calm}
    n: integer
    note: {type: string, required: false}
    rows: {type: array}
`)
	model := llmtest.Script(llmtest.Call("ask", map[string]any{"n": 12345678901234567, "rows": []any{map[string]string{"id": "{{tone}}"}}}), llmtest.Say("Aside"), llmtest.Say("Done"))
	result, err := mustLoad(t, loaderFor(model), "").Run(t.Context(), "Go")
	if err != nil {
		t.Fatal(err)
	}
	if got := llmtest.LastText(model.Requests()[1]); got != `calm {{x}} {"a": 12345678901234567} none {{tone}}` || result.Calls[0].Text() != "Aside" {
		t.Errorf("sent %q, got %+v", got, result.Calls)
	}
}

func TestCommandTool(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs a POSIX system")
	}
	t.Setenv("SOME_TOKEN", "secret")
	project(t, minimal+`tools:
- name: args
  type: command
  description: d
  command: printf
  args: ["<%s>", "{{a}}", "--n={{n}}", "{{#if all}}-a{{/if}}", "{{more}}"]
  parameters:
    a: string
    n: {type: integer, required: no}
    all: {type: boolean, default: false}
    more: {type: array, default: []}
- {name: cat, type: command, description: d, command: cat, parameters: {a: string}}
- {name: env, type: command, description: d, command: sh, args: [-c, 'echo $SOME_TOKEN/$OWN; echo bad >&2; exit 3'], env: {OWN: own}}
- {name: slow, type: command, description: d, command: sleep, args: [60], timeout: 0.05}
- {name: flood, type: command, description: d, command: "yes"}
`)
	a := mustLoad(t, loaderFor(nil), "")
	for _, test := range [][3]string{
		{"args", `{"a": "x; $(id) *"}`, "<x; $(id) *>"},
		{"args", `{"a": "", "n": 2, "all": true, "more": ["p q", 1]}`, "<><--n=2><-a><p q><1>"},
		{"args", `{"a": "--help"}`, `error: a may not start with "-", which the program would take for an option`},
		{"args", `{"a": "x", "more": ["-f"]}`, `error: more may not start with "-", which the program would take for an option`},
		{"cat", `{"a": "b"}`, `{"a":"b"}`},
		{"env", `{}`, "/own\nerror: exit status 3: bad"},
		{"slow", `{}`, "error: timed out after 50ms"},
		{"flood", `{}`, "error: stopped, because it printed more than 32 MiB"},
	} {
		if got := invoke(t, a, test[0], test[1]); !strings.HasSuffix(got, test[2]) {
			t.Errorf("%s %s = %.200q, want %q", test[0], test[1], got, test[2])
		}
	}

	project(t, minimal+"tools: [{name: a, type: command, description: d, command: sh, args: [-c, 'echo {{a}}'], parameters: {a: string}}]")
	if got := loaderFor(nil).Check(t.Context(), "").Error(); !strings.Contains(got, "would be run as shell code") {
		t.Errorf("got %s", got)
	}
}

func TestBashSandboxKeys(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the sandbox")
	}
	outside, cache := t.TempDir(), t.TempDir()
	for keys, want := range map[string]string{
		"enabled: true": "refused",
		"enabled: true, writable: [" + outside + "]":  "written",
		"enabled: true, no_sandbox: yes":              "written",
		"enabled: true, cache_dir: " + cache + "/own": cache + "/own/",
	} {
		project(t, minimal+"claude: {allowed_tools: [Bash], bash: {"+keys+"}}")
		l := loaderFor(llmtest.Script(
			llmtest.Call("Bash", map[string]string{"command": "echo x >> " + outside + "/x && echo written || echo refused; echo $XDG_CACHE_HOME"}), llmtest.Say("Done")))
		l.Tools.CacheDir = cache
		result, err := mustLoad(t, l, "").Run(t.Context(), "Go")
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Calls[0].Text(); strings.Contains(got, "turn the sandbox off") {
			t.Skip("no Landlock")
		} else if !strings.Contains(got, want) {
			t.Errorf("with %s: %q, want %q", keys, got, want)
		}
	}
}
