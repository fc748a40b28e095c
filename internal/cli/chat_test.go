package cli

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/server"
)

// invoke runs the command in this process, and returns all that it printed.
func invoke(t *testing.T, a *app, stdin string, args ...string) string {
	t.Helper()
	var out strings.Builder
	a.stdin, a.stdout, a.stderr = strings.NewReader(stdin), &out, &out
	root := a.rootCommand()
	root.SetArgs(args)
	if code := a.exit(t.Context(), root.ExecuteContext(t.Context())); code != 0 {
		fmt.Fprintf(&out, "exit %d", code)
	}
	return out.String()
}

func TestChatWithAServer(t *testing.T) {
	token := strings.Repeat("dummy", 5)
	a := appWith(t, "FERRULE_TOKEN=")
	store, err := a.openStore(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	auth, err := server.AccessTokens(map[string]string{"tester": token})
	if err != nil {
		t.Fatal(err)
	}
	other := llmtest.Script(llmtest.Say("Second answer."))
	other.About.ID = "other"
	handler, err := server.New(server.Config{Store: store, Auth: auth, Agents: []*server.Agent{{
		Agent:  &ferrule.Agent{Name: "helper", Model: llmtest.Script(llmtest.Say("First answer."))},
		Models: []llm.Model{other},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(handler)
	defer site.Close()
	defer func() { _ = handler.Shutdown(t.Context()) }()

	if out := invoke(t, a, "", "chat", "--url", site.URL); !strings.Contains(out, "set FERRULE_TOKEN") || !strings.HasSuffix(out, "exit 2") {
		t.Errorf("with no token:\n%s", out)
	}
	t.Setenv("FERRULE_TOKEN", token)
	if out := invoke(t, a, "", "chat", "nobody", "--url", site.URL); !strings.Contains(out, "it has helper") {
		t.Errorf("with a wrong agent:\n%s", out)
	}
	out := invoke(t, a, "one\n/model missing\n/model other\ntwo\n/cost\n", "chat", "--url", site.URL)
	for _, want := range []string{"First answer.", `does not offer the model "missing"`, "Second answer.", "This session: 6 tokens in", "exit 3"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
}

func TestSessionsCanBeReadAndDeleted(t *testing.T) {
	a := appWith(t, "")
	store, err := a.openStore(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	count := ferrule.NewTool("count", "", func(context.Context, struct{}) (ferrule.Output, error) {
		out := ferrule.TextOutput("1 row")
		out.Display = &ferrule.Display{Table: &ferrule.Table{Columns: []string{"racks"}, Rows: [][]any{{4217}}}}
		return out, nil
	})
	count.ReadOnly = true
	agent := &ferrule.Agent{Store: store, Tools: []*ferrule.Tool{count}, Model: llmtest.Script(llmtest.Call("count", nil), llmtest.Say("Many."))}
	result, err := agent.Run(t.Context(), "How many\x1b[2J racks?")
	if err != nil {
		t.Fatal(err)
	}
	const want = "> How many racks?\n\n✓ count\n\nracks\n─────\n 4217\n1 row\n\nMany.\n"
	if out := invoke(t, a, "", "sessions", "show", result.SessionID); !strings.HasPrefix(out, want) {
		t.Errorf("got:\n%s", out)
	}
	if out := invoke(t, a, "", "sessions", "rm", result.SessionID) + invoke(t, a, "", "sessions", "list"); out != "No sessions.\n" {
		t.Errorf("after rm:\n%s", out)
	}
}

func TestAnotherAgentsSessionIsRefused(t *testing.T) {
	a := appWith(t, "ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=http://127.0.0.1:1")
	store, err := a.openStore(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	result, err := (&ferrule.Agent{Name: "other", Store: store, Model: llmtest.Script(llmtest.Say("Hello."))}).Run(t.Context(), "Hi")
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"run", "chat"} {
		if out := invoke(t, a, "", command, "code", "--resume", result.SessionID); !strings.Contains(out, "belongs to the agent other, not code") {
			t.Errorf("%s: %s", command, out)
		}
	}
}

func TestPlansStayUnderFerruleHome(t *testing.T) {
	a := appWith(t, "ANTHROPIC_API_KEY=dummy")
	agent, err := a.loadAgent(t.Context(), "code", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	if !strings.HasPrefix(agent.PlanDir, a.getenv("FERRULE_HOME")) {
		t.Errorf("plans go to %q", agent.PlanDir)
	}
}
