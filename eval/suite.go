// Package eval runs an agent file's test cases, grades the replies, and stores
// and compares the runs.
//
// A verdict is never kinder than the evidence: an empty reply fails, and a
// metric that could not run is an error. See docs/testing.md for the format.
package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/python"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/llm"
)

// A Suite is the test cases of one agent. Set the options, give its Load method
// to an [agentfile.Loader] as Tests, load the agent, and call [Suite.Run].
// Closing the agent ends the graders too.
type Suite struct {
	// Only keeps the cases whose name contains one of these, in any letter case.
	Only []string
	// Limit keeps the first so many of them. Zero means all.
	Limit int
	// Repeat is how many times each case runs. Zero means once.
	Repeat int
	// Parallel is how many run at once. Zero means the file's number, or else 4,
	// or 1 with side effects.
	Parallel int
	// Timeout bounds each turn. Zero means the file's llm_timeout, or else two minutes.
	Timeout time.Duration

	// AllowSideEffects lets tools run that are not read-only.
	AllowSideEffects bool
	// Judge grades where the file names no judge. Nil means the agent's model.
	Judge *agentfile.Model
	// CacheDir keeps downloads if the file names no folder. Empty keeps none.
	CacheDir string
	// Progress is told of each case as it ends, one at a time.
	Progress func(done, total int, c *Case)

	agent *agentfile.Agent
	cases []testCase
}

type testCase struct {
	name  string // unique in the suite
	turns []testTurn
}

// A testTurn is a turn of the file, with all that it inherits.
type testTurn struct {
	agentfile.Turn
	expected, forbidden []toolMatcher
	rows                *expectedRows
	metrics             []*metric
	// mayLackTruth is set where the metrics are shared with a turn that has a ground truth.
	mayLackTruth bool
}

// A compiler turns a file's cases into checks, and reports their mistakes.
type compiler struct {
	*agentfile.Setup
	suite   *Suite
	python  *python.Worker
	graders map[string]error // what came of importing each
	judges  map[*agentfile.Model]llm.Model
}

// Load is an [agentfile.Kind]. It reports each bad metric, grader and matcher at its line.
func (s *Suite) Load(ctx context.Context, setup *agentfile.Setup) error {
	c := &compiler{Setup: setup, suite: s, graders: map[string]error{}, judges: map[*agentfile.Model]llm.Model{}}
	s.agent, s.cases = setup.Agent(), nil
	shared := c.metrics(ctx, "evaluations.metrics", setup.File.Evaluations.Metrics, nil)
	seen := map[string]int{}
	for i, spec := range setup.File.TestCases {
		tc := testCase{turns: c.turns(ctx, fmt.Sprintf("test_cases[%d]", i), spec, shared)}
		name := cmp.Or(spec.Name, render.Line(tc.turns[0].Input, 60))
		for tc.name = name; seen[tc.name] > 0; tc.name = fmt.Sprintf("%s #%d", name, seen[name]) {
			seen[name]++
		}
		seen[tc.name]++
		s.cases = append(s.cases, tc)
	}
	return nil
}

func (c *compiler) turns(ctx context.Context, field string, spec agentfile.TestCase, shared []*metric) []testTurn {
	if len(spec.Turns) == 0 {
		return []testTurn{c.turn(ctx, field, spec.Turn, shared)}
	}
	shared = c.metrics(ctx, field+".evaluations", spec.Evaluations, shared)
	forbidden := c.toolMatchers(field+".forbidden_tools", spec.ForbiddenTools)
	var turns []testTurn
	for i, turn := range spec.Turns {
		t := c.turn(ctx, fmt.Sprintf("%s.turns[%d]", field, i), turn, shared)
		t.forbidden = append(t.forbidden, forbidden...)
		t.MaxCostUSD, t.MaxTurns = cmp.Or(t.MaxCostUSD, spec.MaxCostUSD), cmp.Or(t.MaxTurns, spec.MaxTurns)
		t.MaxSeconds = cmp.Or(t.MaxSeconds, spec.MaxSeconds)
		if t.TurnConfig == nil {
			t.TurnConfig = spec.TurnConfig
		}
		turns = append(turns, t)
	}
	graded := slices.ContainsFunc(turns, func(t testTurn) bool { return len(t.Evaluations) == 0 && t.GroundTruth != "" })
	for i := range turns {
		turns[i].mayLackTruth = graded && len(turns[i].Evaluations) == 0
	}
	return turns
}

func (c *compiler) turn(ctx context.Context, field string, spec agentfile.Turn, shared []*metric) testTurn {
	t := testTurn{
		Turn:      spec,
		expected:  c.toolMatchers(field+".expected_tools", spec.ExpectedTools),
		forbidden: c.toolMatchers(field+".forbidden_tools", spec.ForbiddenTools),
		metrics:   c.metrics(ctx, field+".evaluations", spec.Evaluations, shared),
	}
	if spec.ExpectedRows != nil {
		var err error
		if t.rows, err = parseRows(spec.ExpectedRows, spec.RowsInOrder); err != nil {
			c.Errorf(field+".expected_rows", "%v", err)
		}
	}
	return t
}

// selected returns the cases that Only and Limit leave.
func (s *Suite) selected() ([]testCase, error) {
	has := func(tc testCase, part string) bool {
		return strings.Contains(strings.ToLower(tc.name), strings.ToLower(part))
	}
	var names []string
	var cases []testCase
	for _, tc := range s.cases {
		names = append(names, tc.name)
		if len(s.Only) == 0 || slices.ContainsFunc(s.Only, func(part string) bool { return has(tc, part) }) {
			cases = append(cases, tc)
		}
	}
	for _, part := range s.Only {
		if !slices.ContainsFunc(cases, func(tc testCase) bool { return has(tc, part) }) {
			return nil, fmt.Errorf("no test case has %q in its name%s", part, suggest.Hint(part, names))
		}
	}
	if s.Limit > 0 {
		cases = cases[:min(s.Limit, len(cases))]
	}
	return cases, nil
}
