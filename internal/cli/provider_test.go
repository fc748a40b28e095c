package cli

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// appWith returns an app whose providers see only the given NAME=value pairs.
func appWith(t *testing.T, vars string) *app {
	t.Helper()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if prefix, _, _ := strings.Cut(name, "_"); slices.Contains(strings.Fields("ANTHROPIC CLAUDE AWS CLOUD GOOGLE GCLOUD OPENAI AZURE OLLAMA"), prefix) {
			t.Setenv(name, "")
		}
	}
	t.Setenv("FERRULE_HOME", t.TempDir())
	for entry := range strings.FieldsSeq(vars) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return &app{getenv: os.Getenv, log: slog.New(slog.DiscardHandler)}
}

func TestWaysOfReachingClaude(t *testing.T) {
	const both = "ANTHROPIC_API_KEY=key ANTHROPIC_AUTH_TOKEN=token ANTHROPIC_BASE_URL=http://127.0.0.1:1"
	for _, test := range []struct{ auth, env, want string }{
		{"", "", "set ANTHROPIC_API_KEY"},
		{"", both, "uses token"},
		{"api_key", both + " CLAUDE_CODE_USE_BEDROCK=1", "uses key"},
		{"custom", both, "uses token"},
		{"custom", "ANTHROPIC_API_KEY=key", "set ANTHROPIC_AUTH_TOKEN"},
		{"custom", "ANTHROPIC_AUTH_TOKEN=token", "ANTHROPIC_BASE_URL"},
		{"oauth_token", both, "Anthropic's own apps"},
		{"", "CLAUDE_CODE_OAUTH_TOKEN=dummy", "Anthropic's own apps"},
		{"", "ANTHROPIC_API_KEY=sk-ant-oat01-dummy", "Anthropic's own apps"},
		{"bedrock", "", "AWS_REGION"},
		{"", both + " CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=us-east-1", "uses *bedrock.Cloud"},
		{"", "CLAUDE_CODE_USE_BEDROCK=0 CLAUDE_CODE_USE_VERTEX=True CLOUD_ML_REGION=global GCLOUD_PROJECT=lab", "uses *vertex.Cloud"},
		{"", "CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_FOUNDRY_RESOURCE=lab ANTHROPIC_FOUNDRY_API_KEY=key", "uses *foundry.Cloud"},
	} {
		t.Run(test.auth+" "+test.env, func(t *testing.T) {
			model, err := appWith(t, test.env).model(agentfile.Model{Provider: "anthropic", Name: "opus", AuthProvider: test.auth})
			if err != nil {
				t.Fatalf("only Check may find fault with credentials: %v", err)
			}
			got := fmt.Sprint((&ferrule.Agent{Model: model}).Check())
			if m, _ := model.(*anthropic.Model); got == "<nil>" {
				if got = "uses " + m.AuthToken + m.APIKey; m.Cloud != nil {
					got = fmt.Sprintf("uses %T", m.Cloud)
				}
			}
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func modelIDs(models []llm.Model) string {
	var ids []string
	for _, m := range models {
		ids = append(ids, m.Info().ID)
	}
	return strings.Join(ids, " ")
}

func TestAuto(t *testing.T) {
	a := appWith(t, "")
	for want, spec := range map[string]agentfile.Model{
		"claude-haiku-5-5 claude-sonnet-5-5 claude-opus-5-5": {Provider: "anthropic"},
		"qwen3 claude-opus-5-5":                              {Provider: "anthropic", Tiers: []string{"ollama/qwen3", "opus"}},
		"auto has no tiers on ollama":                        {Provider: "ollama"},
		"auto cannot be one of its own tiers":                {Provider: "anthropic", Tiers: []string{"auto"}},
	} {
		spec.Name = "auto"
		model, err := a.model(spec)
		got := fmt.Sprint(err)
		if err == nil {
			got = modelIDs(model.(llm.Ladder))
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestModelList(t *testing.T) {
	const tiers = "auto claude-haiku-5-5 claude-sonnet-5-5 claude-opus-5-5"
	claude := agentfile.Model{Provider: "anthropic", Name: "sonnet"}
	if got := modelIDs(appWith(t, "").models(t.Context(), claude)); got != tiers {
		t.Errorf("with no key: %s", got)
	}
	api, chat := httptest.NewServer(new(llmtest.API)), httptest.NewServer(&llmtest.ChatAPI{Model: llmtest.Script()})
	defer api.Close()
	defer chat.Close()
	a := appWith(t, "ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL="+api.URL+" OLLAMA_HOST="+chat.URL)
	if got := modelIDs(a.models(t.Context(), claude)); !strings.HasPrefix(got, tiers) || !strings.Contains(got, "claude-fable-5-2") {
		t.Errorf("with the Models API: %s", got)
	}
	if got := modelIDs(a.models(t.Context(), claude.With("ollama/qwen3"))); got != "qwen3 scripted" {
		t.Errorf("on Ollama: %s", got)
	}
}

func TestPriceOverrides(t *testing.T) {
	a := appWith(t, "")
	for _, test := range []struct{ file, model, want string }{
		{"\ufeffclaude-sonnet-5-5:\r\n  input: \"1.5\"\r\n  output: 7\r\n", "sonnet", "&{1.5 7 1.5 0 1}"},
		{"gpt-4o: {input: 2, output: 8, cache_read: 1}", "openai/gpt-4o", "&{2 8 1 0 1}"},
		{"# none yet\n", "opus", "&{4 20 0.2 0 0}"},
		{"gpt-4o: {input: 2}", "openai/gpt-4o", "gpt-4o needs input and output"},
		{"gpt-4o: {inptu: 2}", "opus", `unknown field "inptu"`},
	} {
		if err := os.WriteFile(filepath.Join(os.Getenv("FERRULE_HOME"), "prices.yaml"), []byte(test.file), 0o600); err != nil {
			t.Fatal(err)
		}
		model, err := a.model(agentfile.Model{Provider: "anthropic"}.With(test.model))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(model.Info().Price)
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q: got %s, want %s", test.file, got, test.want)
		}
	}
}
