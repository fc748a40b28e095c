package settings_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/mcptool"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/settings"
)

func TestNothingIsReadUnasked(t *testing.T) {
	f := lay(t, files{projectSettings: "{", "project/CLAUDE.md": "x", "user/CLAUDE.md": "x", "user.json": "{", "enterprise/managed-settings.json": "{"})
	f.opts.Sources = nil
	if f.apply(); f.agent.System != "" || len(f.agent.Hooks) > 0 {
		t.Errorf("the agent changed: %+v", f.agent)
	}
}

func TestPrecedence(t *testing.T) {
	file := func(mode, rule string) string {
		return fmt.Sprintf(`{"model":"for %s","permissions":{"defaultMode":%[1]q,"deny":[%q]}}`, mode, rule)
	}
	content := files{
		"user/settings.json": file("plan", "Read(/a)"), projectSettings: "\ufeff" + file("dontAsk", "Read(/b)") + "\r\n",
		"project/.claude/settings.local.json": file("acceptEdits", "C"), "enterprise/managed-settings.json": file("default", "D"),
	}
	all := []settings.Source{settings.Enterprise, settings.Local, settings.Project, settings.User}
	for i, want := range []string{"default", "acceptEdits", "dontAsk", "plan"} {
		f := lay(t, content)
		f.opts.Sources = all[i:]
		f.opts.Model = func(name string) (llm.Model, error) { return &llmtest.Model{About: llm.Info{ID: name}}, nil }
		p := f.apply().agent.Policy
		if string(p.Mode) != want || f.agent.Model.Info().ID != "for "+want || len(p.Deny) != 4-i || p.Deny[0].Root != f.path("user") {
			t.Errorf("%v: got %+v", all[i:], p)
		}
	}
	f := lay(t, content)
	f.opts.Sources, f.agent.Policy.Mode = all[1:], permission.Plan
	if mode := f.apply().agent.Policy.Mode; mode != permission.Plan {
		t.Errorf("a file changed the agent's own mode to %s", mode)
	}
}

func TestBadInputNamesFileAndLine(t *testing.T) {
	hook := func(entry string) string { return `{"hooks":{"PreToolUse":[` + "\n" + entry + `]}}` }
	for _, c := range []struct{ file, text, want string }{
		{projectSettings, "{\n\"a\": 1,\n}", ":3: invalid character"},
		{projectSettings, "\n[]", ":2: the file: want an object"},
		{projectSettings, "\n\n{\"permissions\":{\"deny\":[\n\"Read\",\n\"Bash(rm\"]}}", `:5: deny: permission rule "Bash(rm"`},
		{projectSettings, "{\"permissions\":{\n\"deny\":\"Bash\"}}", ":2: deny: want a list"},
		{projectSettings, "{\"permissions\":{\"deny\":[\"A\"],\n\"deny\":[]}}", ":2: deny: the key is there twice"},
		{projectSettings, `{"permissions":{"denny":[]}}`, `:1: denny: unknown key; did you mean "deny"`},
		{projectSettings, `{"Permissions":{}}`, `:1: Permissions: unknown key`},
		{projectSettings, `{"permissions":{"allow":["mcp__*"]}}`, ":1: allow: allow rule"},
		{projectSettings, `{"permissions":{"defaultMode":"yolo"}}`, ":1: defaultMode: unknown permission mode"},
		{projectSettings, `{"hooks":{"PreTooluse":[]}}`, `:1: PreTooluse: unknown hook event`},
		{projectSettings, hook(`{"matcher":"(","hooks":[]}`), ":2: matcher:"},
		{projectSettings, hook(`{"command":"x"}`), `:2: PreToolUse: want {"matcher"`},
		{projectSettings, hook(`{"hooks":["x"]}`), ":2: hooks: want an object"},
		{projectSettings, hook(`{"hooks":[{"type":"comand"}]}`), ":2: hooks: unknown hook type"},
		{projectSettings, hook(`{"hooks":[{"type":"http"}]}`), ":2: hooks: an http hook needs"},
		{projectSettings, hook(`{"hooks":[{"command":"x","timeout":"5"}]}`), ":2: timeout: want a number"},
		{projectSettings, hook(`{"hooks":[{"command":"x","if":"Bash("}]}`), ":2: if: permission rule"},
		{"project/.mcp.json", "{\"mcpServers\":{\n\"a\":{}}}", ":2: a: MCP server a: give either"},
		{"project/.claude/agents/a.md", "---\nname: a\n---\nx", ":1: a subagent needs"},
		{"project/.claude/agents/a.md", "---\nname: a\ndescription: b\ndisallowedTools: Bash(x\n---", ":4: disallowedTools: permission rule"},
		{"project/.claude/rules/a.md", "---\npaths: [\"a\"\n---\nx", ":2: paths:"},
		{"project/.claude/rules/a.md", "---\npaths: \"a[\"\n---\nx", ":2: paths: \"a[\" is not a glob"},
		{"project/.claude/commands/a.md", "---\ndescription: a\nbody", ":1: the front matter has no closing"},
		{"project/CLAUDE.md", "caf\xe9", ": line 1"},
	} {
		f := lay(t, files{c.file: c.text, "user/settings.json": `{"permissions":{"allow":["Bash"]}}`})
		_, err := settings.Apply(f.agent, f.opts)
		if holds(t, err, f.path(c.file)+c.want); len(f.agent.Policy.Allow) > 0 {
			t.Errorf("%s: the agent was changed", c.text)
		}
	}
}

func TestUnsupportedSettingsAreNamedOnce(t *testing.T) {
	text := `{"statusLine":{},"env":{"ANTHROPIC_API_KEY":"dummy"},"permissions":{"defaultMode":"auto"},
		"hooks":{"FileChanged":[],"Stop":[{"hooks":[{"type":"prompt","prompt":"x"}]}]}}`
	f := lay(t, files{
		"user/settings.json": text, projectSettings: text,
		"project/.claude/agents/a.md": "---\nname: a\ndescription: b\nmemory: user\n---",
	}).apply()
	for _, name := range []string{"statusLine", "ANTHROPIC_API_KEY", "auto mode", "FileChanged", "type prompt", "memory"} {
		if n := strings.Count(fmt.Sprint(f.applied.Warnings), name); n != 1 {
			t.Errorf("%s is named %d times in %v", name, n, f.applied.Warnings)
		}
	}
}

func TestEnvReachesBash(t *testing.T) {
	needBash(t)
	f := lay(t, files{
		"user/settings.json": `{"env":{"STAGE":"user","PORT":8080,"ANTHROPIC_API_KEY":"dummy"}}`,
		projectSettings:      `{"env":{"STAGE":"project"},"permissions":{"allow":["Bash"]}}`,
	}).apply()
	holds(t, f.calls("go", bash(`echo "[$STAGE $PORT$ANTHROPIC_API_KEY]"`))[0].Text(), "[project 8080]")
}

func TestBypassIsGuarded(t *testing.T) {
	bypass := `{"permissions":{"defaultMode":"bypassPermissions"}}`
	if f := lay(t, files{projectSettings: bypass}).apply(); f.agent.Policy.Mode != "" {
		t.Error("a project's shared file turned on bypass")
	}
	f := lay(t, files{"user/settings.json": bypass, "enterprise/managed-settings.json": `{"permissions":{"disableBypassPermissionsMode":"disable"}}`})
	_, err := settings.Apply(f.agent, f.opts)
	holds(t, err, "may not be bypassPermissions")

	f.opts.Sources = []settings.Source{settings.Enterprise}
	f.apply().agent.Policy.Mode = permission.Bypass
	holds(t, f.calls("go", bash("true"))[0].Text(), "settings forbid")
}

func TestManagedOnly(t *testing.T) {
	own := `"permissions":{"allow":["%s"]},"hooks":{"Stop":[{"hooks":[{"command":"%[1]s"}]}]}`
	f := lay(t, files{
		projectSettings:                    "{" + fmt.Sprintf(own, "Mine") + "}",
		"enterprise/managed-settings.json": `{"allowManagedHooksOnly":true,"allowManagedPermissionRulesOnly":true,` + fmt.Sprintf(own, "Theirs") + "}",
	})
	f.opts.Sources = []settings.Source{settings.Project, settings.Enterprise}
	holds(t, f.apply().agent.Policy.Allow, "Theirs", "!Mine")
	stops := 0
	for _, hook := range f.agent.Hooks {
		if hook.Event == ferrule.Stop {
			stops++
		}
	}
	if stops != 1 {
		t.Errorf("%d Stop hooks, want the administrator's alone", stops)
	}
}

func TestInstructions(t *testing.T) {
	f := lay(t, files{
		"user/CLAUDE.md": "PERSONAL", "AGENTS.md": "ABOVE", "outside.md": "OUTSIDE", "project/AGENTS.md": "SHADOWED",
		"project/CLAUDE.md": "ROOT @docs/a.md. Ask @ops. `@code.md` @../outside.md @.env @link.md @logo.png\n<!-- a\nCOMMENT -->\n```\n@code.md\n```",
		"project/docs/a.md": "IMPORT @b.md", "project/docs/b.md": "DEEPER @../CLAUDE.md", "project/code.md": "INCODE",
		"project/.env": "SECRET", "project/logo.png": "\x89PNG\x00", "project/CLAUDE.local.md": "LOCAL",
		"project/.claude/rules/sub/always.md": "ALWAYS", "project/.claude/rules/skip.md": "SKIPPED",
		projectSettings: `{"permissions":{"deny":["Read(.env)"]},"claudeMdExcludes":["**/skip.md"]}`,
	})
	_ = os.Symlink(f.path("outside.md"), f.path("project/link.md"))
	system, at := f.apply().agent.System, 0
	for _, word := range []string{"PERSONAL", "ABOVE", "ROOT", "IMPORT", "DEEPER", "ALWAYS", "LOCAL"} {
		if strings.Count(system, word) != 1 || strings.Index(system, word) < at {
			t.Errorf("%s is not there once, in order:\n%s", word, system)
		}
		at = strings.Index(system, word)
	}
	holds(t, system, "!OUTSIDE", "!SHADOWED", "!INCODE", "!SECRET", "!COMMENT", "!SKIPPED")
	holds(t, f.applied.Warnings, "outside the project", "@.env is not imported", "@logo.png is not imported", "!@ops")
}

func TestScopedInstructionsFollowARead(t *testing.T) {
	f := lay(t, files{
		"project/.claude/rules/go.md": "---\npaths: **/*.{go,mod}, cmd\n---\nGORULE", "project/.claude/rules/js.md": "---\npaths:\n  - \"**/*.js\"\n---\nJSRULE",
		"project/api/CLAUDE.md": "APINOTE", "project/api/v1/a.go": "a", "project/api/b.go": "b", "project/c.txt": "c",
	}).apply()
	for range 2 { // each session is told afresh
		calls := f.calls("go", read("c.txt"), read("api/v1/a.go"), read("api/b.go"))
		holds(t, calls[0].Text()+calls[2].Text(), "!GORULE", "!APINOTE")
		holds(t, calls[1].Text(), "GORULE", "APINOTE", "!JSRULE")
		holds(t, f.model.Requests()[3].System, "!GORULE", "!APINOTE")
	}
}

func TestSubagents(t *testing.T) {
	f := lay(t, files{
		"project/CLAUDE.md": "HOUSE STYLE", "user/agents/r.md": "---\nname: reviewer\ndescription: old\n---\nOLD",
		"project/.claude/agents/r.md":          "---\r\nname: reviewer\r\ndescription: Use when: reviewing. Examples: <a>\r\ntools: Read, Grep\r\nskills: [tone]\r\nmodel: inherit\r\n---\r\nREVIEW",
		"project/.claude/skills/tone/SKILL.md": "BE KIND",
	}).apply()
	holds(t, f.agent.Subagents[0].Description, "Use when: reviewing. Examples: <a>")
	f.calls("go", llmtest.Call("Agent", input{"description": "d", "prompt": "p", "subagent_type": "reviewer"}), llmtest.Say("fine"))
	request := f.model.Requests()[1]
	holds(t, request.System, "REVIEW", "BE KIND", "HOUSE STYLE", "!OLD")
	holds(t, request.Tools, "{Read ", "!{Bash ", "!{Write ")
}

func TestMCPServers(t *testing.T) {
	server := &mcptool.Server{Tools: []*ferrule.Tool{ferrule.NewTool("ping", "", func(context.Context, struct{}) (string, error) { return "pong", nil })}}
	web := httptest.NewServer(server)
	t.Cleanup(web.Close)
	t.Setenv("TEST_MCP_URL", web.URL)
	f := lay(t, files{
		"user.json": `{"numStartups":3,"mcpServers":{"web":{"command":"weaker"}}}`,
		"project/.mcp.json": `{"mcpServers":{"web":{"type":"http","url":"${TEST_MCP_URL}${TEST_UNSET:-/mcp}","alwaysLoad":true},
			"down":{"command":"no-such-program"},"keyless":{"command":"x","env":{"K":"${TEST_UNSET}"}},"off":{"command":"x"}}}`,
		projectSettings: `{"permissions":{"allow":["mcp__web"]},"disabledMcpjsonServers":["off"]}`,
	}).apply()
	holds(t, f.calls("go", llmtest.Call("mcp__web__ping", input{}))[0].Text(), "pong")
	holds(t, f.applied.Warnings, "keyless: this server is not started, because TEST_UNSET", "!numStartups")
	holds(t, f.notices, "Going on without MCP server down", "!server off")
}

// Any text in any file gives an agent that can start, or an error that names the file.
func FuzzFiles(f *testing.F) {
	for _, seed := range []string{
		`{"permissions":{"deny":["Read(a)"]},"hooks":{"Stop":[{"hooks":[{"command":"x"}]}]},"mcpServers":{"a":{"command":"b"}}}`,
		"---\nname: a\ndescription: b: c\ntools: Read, Bash(x y)\npaths:\n- \"{a,b}\"\n---\n<!-- c -->\n```\n$0 !`x`", "---\n: x\n---", "---\n---",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "@", "") // an import could name any file
		for _, content := range []files{
			{projectSettings: text, "project/.mcp.json": text},
			{"project/.claude/agents/a.md": text, "project/.claude/rules/a.md": text, "project/.claude/commands/a.md": text},
		} {
			f := lay(t, content)
			f.agent.Model = llmtest.Script()
			if _, err := settings.Apply(f.agent, f.opts); err != nil {
				holds(t, err, f.root)
			} else if err := f.agent.Check(); err != nil {
				t.Error(err)
			}
		}
	})
}

func BenchmarkApply(b *testing.B) {
	content := files{projectSettings: `{"permissions":{"allow":["Read"` + strings.Repeat(`,"Bash(go test *)"`, 500) + `]}}`}
	for i := range 100 {
		content[fmt.Sprintf("project/.claude/skills/s%d/SKILL.md", i)] = "---\ndescription: Does a thing.\nallowed-tools: Read\n---\n" + strings.Repeat("Step.\n", 200)
	}
	f := lay(b, content)
	for b.Loop() {
		agent := *f.agent
		if _, err := settings.Apply(&agent, f.opts); err != nil {
			b.Fatal(err)
		}
	}
}
