package agentfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/ferrule/ferrule/llm"
)

func TestReadFull(t *testing.T) {
	f := mustRead(t, loaderFor(nil, "EMBED_KEY", "embed-key-123"), "testdata/full")
	search, expected := f.Tools[4].Search, f.TestCases[0].ExpectedTools
	for name, pair := range map[string][2]any{
		"warnings":      {len(f.Warnings), 0},
		"instructions":  {f.Instructions.Text, "Be exact about ${THINGS}."},
		"front matter":  {f.Instructions.Front, FrontMatter{Version: "1.10", Tags: []string{"a", "b"}, Extra: map[string]any{"owner": "ops"}}},
		"max_tokens":    {f.Model.MaxTokens, 0},
		"thinking":      {*f.Model.Thinking, Thinking{Enabled: true, BudgetTokens: 10000}},
		"prompt model":  {f.Tools[2].Prompt.Model.Provider + "/" + f.Tools[2].Prompt.Model.Name, "anthropic/haiku"},
		"transport":     {f.Tools[3].MCP.Transport, "stdio"},
		"source":        {search.Source, filepath.Join(f.Dir, "docs")},
		"database":      {search.Database.Options, map[string]any{"schema": "kb"}},
		"max_changes":   {f.Tools[5].NetBox.MaxChanges, 100},
		"action":        {string(f.Actions[0].Input), `{"a":1,"b":2}`},
		"ground truth":  {f.TestCases[0].GroundTruth, "3"},
		"bare tool":     {expected[0], ExpectedTool{Name: "docs", Count: 1}},
		"matcher":       {expected[1].Args, map[string]any{"a": 1.0, "b": map[string]any{"regex": `\d`}}},
		"metric type":   {f.TestCases[0].Evaluations[0].Type, "standard"},
		"nested absent": {f.Observability.Traces.SampleRate, 1.0},
		"hook":          {f.Hooks["PreToolUse"][0].Hooks[0].Command, "${CLAUDE_PROJECT_DIR}/guard"},
	} {
		if diff := cmp.Diff(pair[1], pair[0]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}

	saved := string(f.Redacted())
	for _, secret := range []string{"embed-key-123", "written-out-token-1", "written-out-token-2", "hunter2"} {
		if strings.Contains(saved, secret) {
			t.Errorf("Redacted holds %s", secret)
		}
		if !strings.Contains(strings.Join(f.Secrets(), " "), secret) {
			t.Errorf("Secrets lacks %s", secret)
		}
	}
	if !json.Valid([]byte(saved)) || !strings.Contains(saved, `"api_key":"${EMBED_KEY}"`) {
		t.Errorf("Redacted = %s", saved)
	}
}

func TestProblems(t *testing.T) {
	search := "tools:\n- {name: kb, type: vectorstore, description: d, source: agent.yaml}\n"
	for _, test := range []struct{ add, want string }{
		{"descriptiin: x", `4: descriptiin: unknown key; did you mean "description"?`},
		{"claude:\n  max_turns: many", `5: claude.max_turns: must be a plain number`},
		{"claude: {max_turns: 1.5}", `must be a whole number`},
		{"claude: {max_budget_usd: \"0,5\"}", `must be a plain number`},
		{"claude: {effort: hihg}", `did you mean "high"?`},
		{"claude: {web_search: maybe}", `must be true or false`},
		{"claude: {permission_mode: acceptAll}", `i_understand_this_is_unsafe`},
		{"claude: {allowed_tools: [\"Bash(\"]}", `claude.allowed_tools[0]: `},
		{"claude: {disallowed_tools: [bash]}", `warning: claude.disallowed_tools[0]: no tool is called "bash"; did you mean "Bash"?`},
		{"claude: {tools: [Fetch]}", `claude.tools[0]: "Fetch" is not one of`},
		{"claude: {agents: {a: {description: d}}}", `claude.agents.a.prompt: is missing`},
		{"claude: {agents: {a: {description: d, prompt: p, tools: [Bash]}}}", `warning: claude.agents.a.tools[0]: the agent does not have Bash`},
		{"description: ${NOPE}", `4: description: NOPE is not set`},
		{"response_format: agent.json", `4: response_format: agent.json does not exist`},
		{"response_format: {type: objekt}", `the type "objekt"`},
		{"response_format: {properties: {a: {pattern: \"(\"}}}", `is not a valid JSON Schema`},
		{"response_format: [a]", `it must hold keys`},
		{search, `5: tools[0].search_mode: semantic search needs embeddings`},
		{search + "embedding_provider: {provider: anthropic, name: x}", `anthropic has no embeddings`},
		{"embedding_provider: {provider: openai, name: x, auth_provider: bedrock}", `warning: embedding_provider.auth_provider: applies only to anthropic`},
		{"tools: [{name: a, type: netbox}, {name: a, type: netbox}]", `another tool is called "a"`},
		{"tools: [{name: a b, type: netbox}]", `letters, digits`},
		{"claude: {bash: {writable: [nowhere]}}", "nowhere does not exist"},
		{"tools: [{name: a, type: funktion, file: x}]", `did you mean "function"?`},
		{"tools: [{name: a, tpye: mcp, command: x}]", `did you mean "type"?`},
		{"tools: [{name: a, type: command, description: d, command: uvx}]", `uvx is not on PATH; install uv`},
		{"tools: [{name: a, type: command, description: d, command: ls -l}]", `its arguments under args`},
		{"tools: [{name: a, type: prompt, description: d, template: '{{txet}}', parameters: {text: string}}]", `did you mean "text"?`},
		{"tools: [{name: a, type: prompt, description: d, template: '{{#if a}}', parameters: {a: string}}]", `is not closed`},
		{"actions: [{label: l, tool: nope}]", `actions[0].tool: the agent has no tool "nope"`},
		{"test_cases: [{input: a, turns: [{input: b}]}]", `cannot stand beside turns`},
		{"test_cases: [{input: a, evaluations: [{type: rag}]}]", `metric_type: is required for a rag metric`},
		{"deployment: {port: \"${PORT}\"}", `4: warning: deployment: has no effect`},
		{"name: b", `4: warning: name: repeats the key on line 1`},
		{"description: a: b", `4: not valid YAML`},
		{"description:\u00a0x\nauthor: y", `4: not valid YAML: a no-break space`},
		{"description: *x", `has no &x above it`},
		{"---\nname: b", `a second YAML document`},
		{"description: caf\xe9", `is not UTF-8 text`},
	} {
		t.Run(test.want, func(t *testing.T) {
			project(t, minimal+test.add)
			t.Setenv("PATH", "")
			got := loaderFor(nil).Check(t.Context(), "")
			if len(got) != 1 || !strings.Contains(got.Error(), test.want) {
				t.Errorf("got:\n%v", got)
			}
		})
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	project(t, `name: a
model: {provider: anthropic, name: sonnet}
instructions: {file: promt.md}
test_cases_file: cases.yaml
claude: {fallback_model: haiku, max_turn: 3}
`, "prompt.md", "Help.", "cases.yaml", "test_cases:\n- input: a\n- ground_truth: b\n", "CLAUDE.md", "# Notes")
	l := loaderFor(nil)
	l.Model = func(Model) (llm.Model, error) { return nil, errors.New("no key") }
	places := func() (all []string) {
		for _, p := range l.Check(t.Context(), ".") {
			all = append(all, fmt.Sprint(p.File, ":", p.Line, " ", p.Field))
		}
		return all
	}
	want := []string{"agent.yaml:2 model", "agent.yaml:3 instructions", "agent.yaml:3 instructions.file", "agent.yaml:5 claude.max_turn", "cases.yaml:3 test_cases[1].input"}
	if diff := cmp.Diff(want, places()); diff != "" {
		t.Error(diff)
	}
	l.Offline = true
	if diff := cmp.Diff(want[1:], places()); diff != "" {
		t.Error("offline:", diff)
	}
}

func TestVariablesCannotChangeStructure(t *testing.T) {
	project(t, minimal+`# ${IN_A_COMMENT}
description: ${TEXT}
author: $${KEPT} $PLAIN ${UNSET:-else}
claude: {max_turns: ${TURNS}, tools: [${TOOL}]}
`)
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // a repeatable test
	parts := []string{"\n", "claude:", " bash: true", "\"", "'", "#", "}", "]", ", ", "${TURNS}", "*a", "- ", "\\", "é"}
	for range 200 {
		text := "x"
		for range 6 {
			text += parts[random.IntN(len(parts))]
		}
		f := mustRead(t, loaderFor(nil, "TEXT", text, "TURNS", "4", "TOOL", text), "")
		if f.Description != text || !slices.Equal(f.Claude.Tools, []string{text}) || f.Claude.MaxTurns != 4 || f.Claude.Bash.Enabled || f.Author != "${KEPT} $PLAIN else" {
			t.Fatalf("with %q: %+v", text, f)
		}
	}
	l := loaderFor(nil)
	if l.Offline = true; len(l.Check(t.Context(), "")) > 0 {
		t.Errorf("offline: %v", l.Check(t.Context(), ""))
	}
}

func TestSavedAsPeopleSaveIt(t *testing.T) {
	clean := "name: a\nmodel:\n  provider: anthropic\n  name: sonnet\n  max_tokens: 500\ninstructions:\n  inline: |\n    One.\n    Two.\nclaude:\n  web_search: true\n  max_budget_usd: 0.5\n"
	project(t, clean)
	want := mustRead(t, loaderFor(nil), "")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":     "\ufeff" + clean,
		"UTF-16":  utf16,
		"marked":  "%YAML 1.1\n---\n" + clean + "...\n",
		"typed":   strings.NewReplacer("true", "Yes", "500", `"500"`, "0.5", "'.5'", "anthropic", "Anthropic").Replace(clean),
		"nulls":   clean + "tools:\nauthor: ~\n",
		"anchors": "x-base: &base {provider: anthropic, name: opus}\n" + strings.Replace(clean, "provider: anthropic", "<<: *base", 1),
	} {
		if err := os.WriteFile("agent.yaml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, mustRead(t, loaderFor(nil), ""), cmpopts.IgnoreUnexported(File{})); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestSchemaKeepsOrderAndWords(t *testing.T) {
	project(t, minimal+"response_format:\n  properties: {z: {enum: [yes, no]}, a: {type: integer, maximum: '5', default: '1'}, b: {type: string, default: 1}}\n  additionalProperties: no\n")
	want := `{"properties":{"z":{"enum":["yes","no"]},"a":{"type":"integer","maximum":5,"default":1},"b":{"type":"string","default":"1"}},"additionalProperties":false}`
	if got := string(mustRead(t, loaderFor(nil), "").ResponseFormat); got != want {
		t.Errorf("got %s", got)
	}
}

func TestConfigFiles(t *testing.T) {
	project(t, `name: a
model: {provider: openai, temperature: 1}
instructions: {inline: Help.}
tools:
- {name: kb, type: vectorstore, description: d, source: agent.yaml, database: shared}
execution: {file_timeout: 1}
`, "config.yaml", `providers: {work: {provider: openai, name: project}}
execution: {llm_timeout: 2, file_timeout: 2}
`, "user/config.yml", `providers:
  work: {name: user, temperature: 0, endpoint: "http://localhost"}
  unused: {provider: ollama, api_key: "${UNSET}"}
vectorstores: {shared: {provider: postgresql, connection_string: dsn}}
mcp_servers: [{name: kb, command: a}, {name: time, command: b}]
execution: {llm_timeout: 3, download_timeout: 3}
`)
	l := loaderFor(nil, "HOLODECK_DOWNLOAD_TIMEOUT", "4", "HOLODECK_QUIET", "1")
	l.ConfigDirs = []string{"user"}
	f := mustRead(t, l, "")
	e := f.Execution
	got := fmt.Sprintln(f.Model.Name, *f.Model.Temperature, f.Model.Endpoint, f.Tools[0].Search.Database.Provider, len(f.Tools), f.Tools[1].MCP.Command, e.FileTimeout, e.LLMTimeout, e.DownloadTimeout, e.Quiet)
	if want := "project 1 http://localhost postgres 2 b 1 2 3 true\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestKeysThatCannotAct(t *testing.T) {
	for model, want := range map[string]string{"anthropic": "model.temperature", "ollama": "claude.web_search"} {
		project(t, "name: a\nmodel: {provider: "+model+", name: m, temperature: 0.3}\ninstructions: {inline: Help.}\nclaude: {web_search: true}")
		if got := mustRead(t, loaderFor(nil), "").Warnings; len(got) != 1 || got[0].Field != want {
			t.Errorf("%s: %v", model, got)
		}
	}
}

func TestUseModel(t *testing.T) {
	project(t, "name: a\nmodel: {provider: openai, name: gpt, api_key: \"${KEY}\", endpoint: \"http://localhost\"}\ninstructions: {inline: Help.}\nopenai: {max_turns: 3, fallback_model: mini}\n")
	l := loaderFor(nil)
	l.UseModel = "ollama/meta/llama"
	if f := mustRead(t, l, ""); !cmp.Equal(f.Model, Model{Provider: "ollama", Name: "meta/llama"}) || f.Claude.FallbackModel != "" || f.Claude.MaxTurns != 3 {
		t.Errorf("another provider: %+v", f)
	}
	l = loaderFor(nil, "KEY", "k")
	l.UseModel = "meta/llama"
	if m := mustRead(t, l, "").Model; !cmp.Equal(m, Model{Provider: "openai", Name: "meta/llama", APIKey: "k", Endpoint: "http://localhost"}) {
		t.Errorf("the same provider: %+v", m)
	}
}

func TestBuiltin(t *testing.T) {
	project(t, minimal, "helper/agent.yaml", minimal)
	l := loaderFor(nil)
	l.Builtin = fstest.MapFS{
		"helper/agent.yaml": {Data: []byte(strings.Replace(minimal, "inline: Help.", "file: prompt.md", 1))},
		"helper/prompt.md":  {Data: []byte("Built in.")},
	}
	if a, b := mustRead(t, l, "helper"), mustRead(t, l, "./helper"); a.Instructions.Text != "Built in." || b.Builtin {
		t.Errorf("got %+v and %+v", a, b)
	}
	if _, err := l.Read("helpre"); err == nil || !strings.Contains(err.Error(), `did you mean "helper"?`) {
		t.Errorf("got %v", err)
	}
}

func TestAliasBomb(t *testing.T) {
	text := minimal + "x-0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	project(t, text)
	if _, err := loaderFor(nil).Read(""); err == nil || !strings.Contains(err.Error(), "aliases expand") {
		t.Errorf("got %v", err)
	}
}

func FuzzCheck(f *testing.F) {
	full, err := os.ReadFile("testdata/full/agent.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(full)
	f.Add([]byte(minimal + "tools: [{name: a, type: prompt, description: d, template: '{{#each a}}{{this.b}}{{else}}{{/each}}', parameters: {a: array}}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		l := loaderFor(nil)
		l.Offline, l.Builtin = true, fstest.MapFS{"a/agent.yaml": {Data: data}}
		for _, p := range l.Check(t.Context(), "a") {
			if p.File == "" || p.Message == "" {
				t.Errorf("incomplete problem: %+v", p)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, cases := range []int{1, 1000, 10000} {
		text := minimal + "test_cases:\n" + strings.Repeat("  - input: What is 1 + 2?\n    ground_truth: \"3\"\n    expected_tools: [add]\n", cases)
		l := &Loader{Builtin: fstest.MapFS{"a/agent.yaml": {Data: []byte(text)}}}
		b.Run(fmt.Sprint(cases, "cases"), func(b *testing.B) {
			for b.Loop() {
				if _, err := l.Read("a"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
