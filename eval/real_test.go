//go:build real

package eval_test

import (
	"strings"
	"testing"

	"github.com/ferrule/ferrule/eval"
)

func TestRealGraders(t *testing.T) {
	t.Setenv("SOME_API_KEY", "dummy-0123456789")
	r := new(rig)
	r.write(t, "graders.py", `import os
from holodeck.lib.test_runner.code_grader import GraderContext, GraderResult
def called(ctx: GraderContext):
    call = ctx.tool_invocations[0]
    return call.args == {"q": 1} and call.error is None and "SOME_API_KEY" not in os.environ
def low(ctx): return 0.4
def own(ctx): return GraderResult(0.9, passed=False, reason=ctx.turn_config["why"])
def crash(ctx): return 1 / 0
def nothing(ctx): pass
`)
	cases := r.run(t, tools+`test_cases:
  - {input: 'call mcp__db__read {"q":1}', evaluations: [{grader: "graders:called"}]}
  - {input: say x, evaluations: [{grader: "graders:low"}]}
  - {input: say x, turn_config: {why: rude}, evaluations: [{grader: "graders:own"}]}
  - turns: [{input: say x, evaluations: [{grader: "graders:crash", fail_on_error: true}]}, {input: say y}]
  - {input: say x, evaluations: [{grader: "graders:nothing"}]}
  - {input: say x, evaluations: [{command: sh, args: [-c, 'grep -q "agent_response.:.x" && echo 0.8']}]}
  - {input: say x, evaluations: [{command: sh, args: [-c, "echo true; echo broken >&2; exit 1"]}]}`).Cases
	expect(t, cases[0], eval.Passed, "")
	expect(t, cases[1], eval.Failed, "low 0.4 (needs 0.5)")
	expect(t, cases[2], eval.Failed, "rude")
	expect(t, cases[3], eval.Ungraded, "(graders.py, line 8)\n[turn 1] skipped")
	expect(t, cases[4], eval.Ungraded, "want true, false")
	expect(t, cases[5], eval.Passed, "")
	expect(t, cases[6], eval.Ungraded, "broken")
	if err := r.load(t, `evaluations: {metrics: [{grader: "graders:absent"}]}`); err == nil || !strings.Contains(err.Error(), ":4: evaluations.metrics[0].grader: cannot be imported") {
		t.Errorf("a missing grader: %v", err)
	}
}
