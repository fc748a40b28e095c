package extra

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/mcptool"
)

func newServer() *mcptool.Server {
	server := &mcptool.Server{}
	for _, name := range []string{"env", "hidden"} {
		server.Tools = append(server.Tools, ferrule.NewTool(name, "Shows variables", func(context.Context, struct{}) (string, error) {
			return os.ExpandEnv("$A/$B/$SOME_TOKEN/$MCP_CONFIG"), nil
		}))
	}
	return server
}

// TestMain lets the test binary be a stdio server.
func TestMain(m *testing.M) {
	if os.Getenv("BE_A_SERVER") != "" {
		_ = newServer().Serve(context.Background(), os.Stdin, os.Stdout)
		return
	}
	m.Run()
}

// project returns a loader for an agent, and other files as pairs of name and text, in the current folder.
func project(t *testing.T, model llm.Model, agent string, files ...string) *agentfile.Loader {
	t.Helper()
	t.Chdir(t.TempDir())
	agent = "name: a\nmodel: {provider: anthropic, name: sonnet}\ninstructions: {inline: Help.}\n" + agent
	for files = append(files, "agent.yaml", agent); len(files) > 0; files = files[2:] {
		if err := os.MkdirAll(filepath.Dir(files[0]), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(files[0], []byte(files[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return &agentfile.Loader{
		Model: func(agentfile.Model) (llm.Model, error) { return model, nil },
		Kinds: map[string]agentfile.Kind{"mcp": MCP}, Settings: Settings,
	}
}

func run(t *testing.T, l *agentfile.Loader) (*agentfile.Agent, *ferrule.Result) {
	t.Helper()
	agent, err := l.Load(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	result, err := agent.Run(t.Context(), "Go")
	if err != nil {
		t.Fatal(err)
	}
	return agent, result
}

func TestMCPCommand(t *testing.T) {
	t.Setenv("SOME_TOKEN", "secret")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	model := llmtest.Script(llmtest.Call("mcp__s__env", struct{}{}), llmtest.Say("Done"))
	_, result := run(t, project(t, model, fmt.Sprintf(
		"tools: [{name: s, type: mcp, command: '%s', env_file: vars, env: {BE_A_SERVER: 1, B: own}, config: {allowed_tools: [env]}}]", self,
	), "vars", "A=file\nB=file"))
	if got := result.Calls[0].Text(); got != `file/own//{"allowed_tools":["env"]}` || strings.Contains(fmt.Sprint(model.Requests()[0].Tools), "hidden") {
		t.Errorf("got %s with %v", got, model.Requests()[0].Tools)
	}
}

func TestHookGuardsMCPServer(t *testing.T) {
	mcp, mux := newServer(), http.NewServeMux()
	mux.Handle("/mcp", mcp)
	mux.HandleFunc("/hook", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "not today"}}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	defer mcp.Close()
	model := llmtest.Script(llmtest.Call("mcp__s__env", struct{}{}), llmtest.Call("mcp__s__hidden", struct{}{}), llmtest.Say("Done"))
	_, result := run(t, project(t, model, fmt.Sprintf(
		"tools: [{name: s, type: mcp, url: '%s/mcp'}]\nhooks: {PreToolUse: [{matcher: mcp__s__hidden, hooks: [{url: '%[1]s/hook'}]}]}", server.URL)))
	if c := result.Calls; c[0].Failed || !c[1].Denied || !strings.Contains(c[1].Text(), "not today") {
		t.Errorf("got %+v", c)
	}

	l := project(t, model, fmt.Sprintf("tools: [{name: s, type: mcp, url: '%s/nothing'}]", server.URL))
	if got := l.Check(t.Context(), ""); got.Errors() != 1 || got[0].Line != 4 {
		t.Errorf("a wrong address: %v", got)
	}
	if l.Offline = true; len(l.Check(t.Context(), "")) > 0 {
		t.Error("an offline check tried the server")
	}
}

func TestSettingsOnlyWhenAsked(t *testing.T) {
	files := []string{
		".claude/settings.json", `{"permissions": {"allow": ["Bash"]}}`, "CLAUDE.md", "Use tabs.",
		"mine/triage/SKILL.md", "---\nname: triage\ndescription: Triage\n---\nStart with the links.",
	}
	agent, _ := run(t, project(t, llmtest.Script(llmtest.Say("Done")), "skills: [mine]", files...))
	if strings.Contains(fmt.Sprint(agent.Policy.Allow), "Bash") || len(agent.Commands) != 1 || len(agent.File.Warnings) != 1 {
		t.Errorf("unasked: %+v, %v", agent, agent.File.Warnings)
	}
	agent, _ = run(t, project(t, llmtest.Script(llmtest.Say("Done")), "claude: {setting_sources: project}", files...))
	if fmt.Sprint(agent.Policy.Allow) != "[Bash]" || len(agent.File.Warnings) != 0 {
		t.Errorf("asked: %v, %v", agent.Policy.Allow, agent.File.Warnings)
	}
}

func TestProblems(t *testing.T) {
	l := project(t, llmtest.Script(), `claude: {setting_sources: project}
hooks:
  PreToolUs: [{hooks: [{command: x}]}]
  Stop: [{matcher: "(", hooks: [{timeout: 1}]}]
`, ".claude/settings.json", "{")
	got := l.Check(t.Context(), "").Error()
	for _, want := range []string{`:6: hooks.PreToolUs: unknown hook event`, ":7: hooks.Stop[0].matcher", "hooks[0].command: is missing", "settings.json:1:"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in:\n%s", want, got)
		}
	}
}

func TestTheFilesServerBeatsOneInMCPJSON(t *testing.T) {
	mcp := newServer()
	server := httptest.NewServer(mcp)
	defer server.Close()
	defer mcp.Close()
	model := llmtest.Script(llmtest.Call("mcp__s__env", struct{}{}), llmtest.Say("Done"))
	agent, result := run(t, project(t, model,
		fmt.Sprintf("tools: [{name: s, type: mcp, url: '%s'}]\nclaude: {setting_sources: project}", server.URL),
		".mcp.json", fmt.Sprintf(`{"mcpServers": {"s": {"type": "http", "url": %q}}}`, server.URL)))
	if len(agent.Toolsets) != 1 || result.Calls[0].Failed {
		t.Errorf("%d toolsets, and the call %+v", len(agent.Toolsets), result.Calls[0])
	}
}

func TestAMissingHookScriptIsAProblem(t *testing.T) {
	l := project(t, llmtest.Script(), "hooks: {Stop: [{hooks: [{command: ./gone.sh now}, {command: './$NAME.sh'}, {command: exit 0}]}]}")
	if got := l.Check(t.Context(), ""); got.Errors() != 1 || !strings.Contains(got[0].Message, "gone.sh does not exist") {
		t.Errorf("got %v", got)
	}
}

func TestCheckTriesTheServersOfMCPJSON(t *testing.T) {
	l := project(t, llmtest.Script(), "claude: {setting_sources: project}", ".mcp.json", `{"mcpServers": {"dead": {"command": "./gone"}}}`)
	if got := l.Check(t.Context(), ""); len(got) != 1 || !got[0].Warning || !strings.Contains(got[0].Message, "MCP server dead") {
		t.Errorf("got %v", got)
	}
}
