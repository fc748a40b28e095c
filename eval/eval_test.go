package eval_test

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/eval"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

const header = "name: Test Agent\nmodel: {provider: openai, name: m}\ninstructions: {inline: Help.}\n"

// A rig is an agent that obeys "say TEXT" and "call TOOL JSON; TOOL JSON", and a judge with one answer.
type rig struct {
	eval.Suite
	dir     string
	verdict string
	judged  atomic.Pointer[llm.Request]
	writes  atomic.Int32
	agent   *agentfile.Agent
}

func (r *rig) respond(req *llm.Request) llmtest.Reply {
	if strings.HasPrefix(req.System, "You grade") {
		r.judged.Store(req)
		return llmtest.Say(r.verdict)
	}
	blocks := req.Messages[len(req.Messages)-1].Blocks
	switch word, rest, _ := strings.Cut(blocks[len(blocks)-1].Text, " "); word {
	case "say":
		return llmtest.Say(rest)
	case "echo":
		return llmtest.Say(llmtest.LastText(req))
	case "first":
		return llmtest.Say(req.Messages[0].Text())
	case "hush":
		return llmtest.Say(" ")
	case "stall":
		return llmtest.Reply{Stall: true}
	case "break":
		return llmtest.Reply{Err: &llm.Error{Kind: llm.Rejected, Message: "no credit"}}
	case "call":
		var reply llmtest.Reply
		for call := range strings.SplitSeq(rest, "; ") {
			name, input, _ := strings.Cut(call, " ")
			reply.Calls = append(reply.Calls, llmtest.ToolCall{Name: name, Input: json.RawMessage(input)})
		}
		return reply
	}
	return llmtest.Say("done")
}

// kind gives each entry tools that stand in for the real ones.
func (r *rig) kind(_ context.Context, s *agentfile.Setup) error {
	add := func(name string, readOnly bool, run func() ferrule.Output) {
		s.AddTools(&ferrule.Tool{Name: name, ReadOnly: readOnly, Schema: json.RawMessage(`{"type":"object"}`),
			Run: func(context.Context, *ferrule.Call) (ferrule.Output, error) { return run(), nil }})
	}
	if s.Tool.Search != nil {
		add(s.Tool.Name+"_search", true, func() ferrule.Output { return ferrule.TextOutput("a passage") })
		return nil
	}
	add("mcp__"+s.Tool.Name+"__write", false, func() ferrule.Output { r.writes.Add(1); return ferrule.TextOutput("written") })
	add("mcp__"+s.Tool.Name+"__read", true, func() ferrule.Output {
		out := ferrule.TextOutput("a record")
		out.Display = &ferrule.Display{Table: &ferrule.Table{Columns: []string{"id", "n", "name"}, Rows: [][]any{{1, 2.0, "a"}, {2, nil, "b"}}}}
		return out
	})
	return nil
}

func (r *rig) write(t *testing.T, name, text string) {
	t.Helper()
	if r.dir == "" {
		r.dir = t.TempDir()
	}
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (r *rig) load(t *testing.T, yaml string) (err error) {
	t.Helper()
	r.write(t, "agent.yaml", header+yaml)
	loader := agentfile.Loader{
		Model: func(agentfile.Model) (llm.Model, error) { return &llmtest.Model{Respond: r.respond}, nil },
		Kinds: map[string]agentfile.Kind{"mcp": r.kind, "vectorstore": r.kind}, Tests: r.Load, Env: os.LookupEnv,
	}
	if r.agent, err = loader.Load(t.Context(), r.dir); err == nil {
		agent := r.agent
		t.Cleanup(func() { _ = agent.Close() })
	}
	return err
}

func (r *rig) run(t *testing.T, yaml string) *eval.Report {
	t.Helper()
	if err := r.load(t, yaml); err != nil {
		t.Fatal(err)
	}
	report, err := r.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func expect(t *testing.T, c *eval.Case, status eval.Status, reason string) {
	t.Helper()
	reasons := strings.Join(c.Reasons(), "\n")
	if c.Status != status || c.Passed != (status == eval.Passed) || !strings.Contains(reasons, reason) || c.Passed != (reasons == "") {
		t.Errorf("%s: %s because %q, want %s because %q", c.Name, c.Status, reasons, status, reason)
	}
}

const tools = `tools:
  - {name: db, type: mcp, command: x}
  - {name: wiki, type: mcp, command: x, is_retrieval: true}
  - {name: docs, type: vectorstore, description: d, source: agent.yaml}
`

func TestVerdicts(t *testing.T) {
	const pass, fail, ungraded = eval.Passed, eval.Failed, eval.Ungraded
	const read = `input: 'call mcp__db__read {"q":"Edge  1","n":1000,"ok":true,"l":["a",1]}; docs_search {}', `
	for _, tt := range []struct {
		spec   string
		status eval.Status
		reason string
	}{
		{`input: "say STRASSE,  x", ground_truth: straße x, evaluations: [{metric: equality, case_insensitive: true, strip_punctuation: true, strip_whitespace: true}]`, pass, ""},
		{`input: say Yes, ground_truth: "yes", evaluations: [{metric: equality, threshold: 0}]`, fail, `got "Yes"`},
		{`input: say x, evaluations: [{metric: equality}]`, ungraded, "needs a ground_truth"},
		{`input: "say 1,250%", ground_truth: 12.5, evaluations: [{metric: numeric, accept_percent: true, accept_thousands_separators: true}]`, pass, ""},
		{`input: say 102, ground_truth: 100, evaluations: [{metric: numeric, relative_tolerance: 0.01}]`, fail, "got 102, want 100"},
		{`input: say about 3, ground_truth: 3, evaluations: [{metric: numeric}]`, fail, "not just a number"},
		{`input: say 3, ground_truth: three, evaluations: [{metric: numeric}]`, ungraded, "not a number"},
		{`input: 'say {"a":[{"b":true}]}', ground_truth: "True", evaluations: [{metric: equality, response_path: "a[0].b"}]`, pass, ""},
		{`input: 'say {"a":1}', ground_truth: 1, evaluations: [{metric: bleu, response_path: b}]`, fail, "has no b"},
		{`input: say a b, evaluations: [{metric: contains, values: [a, c]}]`, fail, `lacks ["c"]`},
		{`input: say VLAN 20, evaluations: [{metric: regex, pattern: 'vlan \d+', case_insensitive: true}]`, pass, ""},
		{`input: say VLAN, evaluations: [{metric: regex, pattern: '\d'}]`, fail, "nothing in the reply"},
		{`input: 'say {"a":1}', evaluations: [{metric: json_schema, schema: {required: [a]}}]`, pass, ""},
		{`input: 'say {"a":1}', evaluations: [{metric: json_schema, schema: {required: [b]}}]`, fail, "schema"},
		{`input: say the cat sat, ground_truth: A cat ran., evaluations: [{metric: f1_score, threshold: 0.6}]`, fail, "f1_score 0.5"},
		{read + `expected_tools: [{name: read, args: {q: {fuzzy: edge 1}, n: {fuzzy: "1,000"}, ok: {regex: Tr.e}, l: [a, 1.0]}}]`, pass, ""},
		{read + `expected_tools: [{name: read, args: {n: "1000"}}]`, fail, `with n 1000, want "1000"`},
		{read + `expected_tools: [{name: read, args: {q: {regex: Edge}}}]`, fail, "with q"},
		{read + `expected_tools: [{name: read, count: 2}]`, fail, "expected 2"},
		{read + `expected_tools: [docs, read]`, pass, ""},
		{read + `expected_tools: [read, docs], tools_in_order: true`, pass, ""},
		{read + `expected_tools: [docs, read], tools_in_order: true`, fail, "out of order"},
		{read + `forbidden_tools: [docs]`, fail, "docs_search was called"},
		{read + `max_turns: 1`, fail, "made 2 model calls"},
		{read + `max_cost_usd: 0.0000001`, fail, "over max_cost_usd"},
		{read + `expected_rows: [[b, null], [a, 2]]`, pass, ""},
		{read + `expected_rows: [b, a], rows_in_order: true`, fail, "column 1"},
		{read + `expected_rows: [[a, 2], [b, 1]]`, fail, "column 2"},
		{read + `expected_rows: [a]`, fail, "has 2 rows, want 1"},
		{`input: say none, expected_rows: []`, fail, "no tool showed a table"},
		{`input: break`, eval.NotRun, "no credit"},
		{`turns: [{input: break}, {input: break}, {input: say x}]`, eval.NotRun, "[turn 2] skipped"},
		{`evaluations: [{metric: contains}], turns: [{input: say one}, {input: first, ground_truth: one}]`, pass, ""},
		{`evaluations: [{metric: contains}], turns: [{input: say one}, {input: say two}]`, ungraded, "needs a ground_truth"},
		{`evaluations: [{metric: contains}], turns: [{input: say a, ground_truth: b}, {input: say c, ground_truth: c}]`, fail, "[turn 0] contains 0"},
	} {
		t.Run(tt.spec, func(t *testing.T) {
			expect(t, new(rig).run(t, tools+"test_cases: [{"+tt.spec+"}]").Cases[0], tt.status, tt.reason)
		})
	}
}

func TestJudges(t *testing.T) {
	const mixed = `{"items":[{"text":"p","verdict":"no"},{"text":"q","verdict":"yes"},{"text":"r","verdict":"idk"},{"text":"s","verdict":"Yes"}]}`
	for _, tt := range []struct {
		metric, verdict string
		status          eval.Status
		score           float64
	}{
		{"criteria: Polite, threshold: 0.7", `{"reason":"r","score":7}`, eval.Passed, 0.7},
		{"criteria: Polite", `{"reason":"r","score":4}`, eval.Failed, 0.4},
		{"criteria: Polite", `{"reason":"r","score":11}`, eval.Ungraded, 0},
		{"criteria: Polite, threshold: 0", `{"reason":"r"}`, eval.Ungraded, 0},
		{"criteria: Polite", `Looks fine.`, eval.Ungraded, 0},
		{"criteria: Polite, strict_mode: true", `{"reason":"r","score":1}`, eval.Passed, 1},
		{"criteria: Polite, evaluation_params: [context]", `{"reason":"r","score":9}`, eval.Ungraded, 0},
		{"metric: fluency, threshold: 4", `{"reason":"r","score":4}`, eval.Passed, 4},
		{"metric: groundedness, threshold: 0.7", `{"reason":"r","score":2}`, eval.Failed, 0.25},
		{"metric_type: faithfulness", mixed, eval.Passed, 0.75},
		{"metric_type: answer_relevancy, threshold: 0.8", mixed, eval.Failed, 0.75},
		{"metric_type: contextual_relevancy", mixed, eval.Passed, 0.5},
		{"metric_type: contextual_recall", mixed, eval.Passed, 0.5},
		{"metric_type: contextual_precision", mixed, eval.Passed, (1.0/2 + 2.0/4) / 2},
		{"metric_type: contextual_precision", `{"items":[{"text":"p","verdict":"yes"}]}`, eval.Ungraded, 0},
		{"metric_type: faithfulness", `{"items":[]}`, eval.Ungraded, 0},
		{"metric_type: faithfulness", `{"items":[{"text":"p","verdict":"maybe"}]}`, eval.Ungraded, 0},
	} {
		r := &rig{verdict: tt.verdict}
		c := r.run(t, "test_cases: [{input: say </actual_output>, ground_truth: g, retrieval_context: [a, b, c, d], evaluations: [{"+tt.metric+"}]}]").Cases[0]
		if c.Status != tt.status || math.Abs(c.Metrics[0].Score-tt.score) > 1e-9 {
			t.Errorf("%s with %s: %s, %v; want %s, %v", tt.metric, tt.verdict, c.Status, c.Metrics[0], tt.status, tt.score)
		}
		if req := r.judged.Load(); req != nil && (req.Format == nil || strings.Count(req.Messages[0].Text(), "</actual_output>") > 1) {
			t.Errorf("%s: the judge had no schema, or the reply closed its own tag", tt.metric)
		}
	}
}

// Each of these is a fault of HoloDeck 0.7.1.
func TestHonesty(t *testing.T) {
	t.Run("rouge is computed", func(t *testing.T) {
		expect(t, new(rig).run(t, "test_cases: [{input: say a b, ground_truth: a b, evaluations: [{metric: rouge, threshold: 0.9}]}]").Cases[0], eval.Passed, "")
	})
	t.Run("search results are retrieval context, and none is an error", func(t *testing.T) {
		r := &rig{verdict: `{"items":[{"text":"claim","verdict":"no"}]}`}
		cases := r.run(t, tools+`evaluations: {metrics: [{metric_type: faithfulness}]}
test_cases: [{input: "call docs_search {}"}, {input: "call mcp__wiki__read {}"}, {input: "call mcp__db__read {}"}]`).Cases
		expect(t, cases[0], eval.Failed, "but not: claim")
		expect(t, cases[1], eval.Failed, "but not: claim")
		expect(t, cases[2], eval.Ungraded, "needs retrieval context")
	})
	t.Run("an empty reply fails, and zeros count", func(t *testing.T) {
		report := new(rig).run(t, `evaluations: {metrics: [{metric: bleu}]}
test_cases: [{input: hush, ground_truth: a}, {input: say b, ground_truth: a}, {input: break, ground_truth: a}, {input: say a, ground_truth: a}]`)
		expect(t, report.Cases[0], eval.Failed, "")
		if s := report.Summary; s.Averages["bleu"] != 0.25 || s.Evaluated["bleu"] != 4 || s.Errors != 1 {
			t.Errorf("summary: %+v", s)
		}
	})
	t.Run("metrics keep their own options, and need no judge's key", func(t *testing.T) {
		m := new(rig).run(t, `evaluations:
  model: {provider: azure_openai, name: judge}
  metrics: [{metric: equality}, {metric: equality, case_insensitive: true}, {metric: bleu, enabled: false}]
test_cases: [{input: say A, ground_truth: a}]`).Cases[0].Metrics
		if len(m) != 2 || m[0].Passed || !m[1].Passed {
			t.Errorf("metrics: %v", m)
		}
	})
	t.Run("saved runs hold no secrets", func(t *testing.T) {
		t.Setenv("DB_TOKEN", "dummy-0123456789")
		r := new(rig)
		report := r.run(t, `tools: [{name: db, type: mcp, command: x, env: {A: "${DB_TOKEN}", B: dummy-written-out}}]
observability: {exporters: {otlp: {headers: {X: dummy-in-a-header}}}}
test_cases: [{input: "say ${DB_TOKEN}"}]`)
		store := eval.StoreOf(r.agent.File)
		path, err := store.Save(t.Context(), r.agent.File, report, []string{"dummy-0123456789"})
		if err != nil {
			t.Fatal(err)
		}
		saved, _ := os.ReadFile(path)
		if strings.Contains(string(saved)+report.Cases[0].Response, "dummy-") || filepath.Base(filepath.Dir(path)) != "test-agent" {
			t.Errorf("%s: %s", path, saved)
		}
		if run, err := store.Find("latest"); err != nil || run.Report.Summary.Passed != 1 || run.Metadata.Prompt.Version == "" {
			t.Errorf("read back %+v, %v", run, err)
		}
	})
}

func TestSideEffectsAreDeniedInEveryMode(t *testing.T) {
	const file = tools + `claude: {permission_mode: acceptAll, i_understand_this_is_unsafe: true}
test_cases: [{input: "call mcp__db__write {}"}]`
	r := new(rig)
	if denied := r.run(t, file).Summary.Denied; r.writes.Load() != 0 || !strings.Contains(denied["mcp__db__write"], "--allow-side-effects") {
		t.Errorf("%d writes, denied %v", r.writes.Load(), denied)
	}
	r.run(t, strings.Replace(file, "name: db,", "name: db, read_only: true,", 1))
	r.AllowSideEffects = true
	if r.run(t, file); r.writes.Load() != 2 {
		t.Errorf("%d writes, want 2", r.writes.Load())
	}
}

func TestCasesRunTogetherAndTimeOutAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{Suite: eval.Suite{Timeout: time.Minute, Parallel: 3}}
		report := r.run(t, "test_cases: [{input: stall}, {input: stall}, {input: say hi}]")
		expect(t, report.Cases[1], eval.Failed, "timed out")
		expect(t, report.Cases[2], eval.Passed, "")
		if report.Summary.WallMS != 60_000 || report.Cases[1].Name != "stall #2" {
			t.Errorf("%d ms, %q", report.Summary.WallMS, report.Cases[1].Name)
		}
	})
}

func TestAttachments(t *testing.T) {
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hits.Add(1); r.URL.Path != "/sheet" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte("site,racks\nAlbany,4\n"))
	}))
	defer server.Close()
	r := &rig{Suite: eval.Suite{Parallel: 1, Repeat: 2, CacheDir: t.TempDir()}}
	r.write(t, "note.txt", "Spare optics are in R12.")
	cases := r.run(t, strings.ReplaceAll(`test_cases:
  - {input: echo, files: [note.txt, {url: URL/sheet, type: csv}], evaluations: [{metric: contains, values: ["File: note.txt\nSpare", "| Albany"]}]}
  - {input: echo, files: [{url: URL/gone}]}`, "URL", server.URL)).Cases
	expect(t, cases[1], eval.Passed, "")
	expect(t, cases[2], eval.NotRun, "404")
	if hits.Load() != 3 {
		t.Errorf("%d downloads, want one of the sheet and two of the missing file", hits.Load())
	}
}

func TestMistakesAreReportedAtTheirLines(t *testing.T) {
	err := new(rig).load(t, `test_cases:
  - input: a
    expected_tools: [{name: t, args: {q: {regex: "(?=x)"}}}]
    expected_rows: [[a, b], [c]]
    evaluations:
      - metric: blue
      - grader: graders.py
      - command: no-such-grader
      - {metric: regex, pattern: "("}
      - {metric: equality, response_path: "a..b"}`)
	for _, want := range []string{":6: test_cases[0].expected_tools[0].args.q", ":7: ", ":9: ", `"bleu"`, ":10: ", ":11: ", ":12: ", ":13: "} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %s in: %v", want, err)
		}
	}
}

func TestCompare(t *testing.T) {
	report := func(cases string) *eval.Report {
		r := new(eval.Report)
		for i, attempts := range strings.Fields(cases) {
			for _, attempt := range attempts {
				r.Cases = append(r.Cases, &eval.Case{Name: string(rune('a' + i)), Outcome: eval.Outcome{Passed: attempt == '+'}})
			}
		}
		return r
	}
	for _, tt := range []struct {
		before, after string
		regressed     bool
		verdict       string
	}{
		{"+ -", "+ -", false, "unchanged"},
		{"+ -", "- +", true, "1 case regressed"},
		{"+++++", "+++--", false, "within noise (p = 0.22)"},                       // Fisher's test: 56/252
		{"++++ ++++ ++++", "++-- ++-- ++--", true, "more than noise (p = 0.0098)"}, // (15/70)³
		{"- - - - -", "+ + + + +", false, "more than noise (p = 0.031)"},
		{"+", "+ -", true, "1 new case did not pass"},
		{"+ +", "+", false, "1 case of the earlier run did not run"},
	} {
		if c := eval.Compare(report(tt.before), report(tt.after)); c.Regressed != tt.regressed || !strings.Contains(c.Verdict, tt.verdict) {
			t.Errorf("%s to %s: %v, %s", tt.before, tt.after, c.Regressed, c.Verdict)
		}
	}
	if got := (eval.Tally{Passed: 8, Total: 10}).Interval(); math.Abs(got[0]-49.02) > 0.01 || math.Abs(got[1]-94.33) > 0.01 {
		t.Errorf("the interval for 8 of 10 is %v", got)
	}
}
