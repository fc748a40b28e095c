package ferrule_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func tier(id string, m *llmtest.Model) *llmtest.Model {
	m.About, _ = llm.Lookup(id)
	return m
}

func TestLadderClimbsAndStaysUp(t *testing.T) {
	overloaded := llmtest.Reply{Err: &llm.Error{Kind: llm.Overloaded}}
	for reason, replies := range map[string][]llmtest.Reply{
		"":                             {calls("missing"), calls("echo"), calls("missing"), llmtest.Say("ok"), llmtest.Say("ok")},
		"the model asked: hard":        {llmtest.Call("escalate", map[string]string{"reason": "hard"})},
		"2 tool calls in a row failed": {calls("missing"), calls("missing")},
		"overloaded":                   {overloaded, overloaded},
	} {
		synctest.Test(t, func(t *testing.T) {
			ladder := llm.Ladder{
				tier("haiku", llmtest.Script(replies...)), tier("sonnet", always(llmtest.Say("ok"))), tier("opus", llmtest.Script()),
			}
			s := open(t, &ferrule.Agent{Model: ladder, Tools: []*ferrule.Tool{echo()}}, nil)
			mustRun(t, s, "one")
			result := mustRun(t, s, "two")
			switches := ofKind(transcript(t, s), ferrule.KindSwitch)
			if reason == "" && (len(switches) != 0 || result.Model != llm.Haiku) ||
				reason != "" && (len(switches) != 1 || !strings.Contains(switches[0].Text, reason) || result.Model != llm.Sonnet) ||
				result.RoutingSaved <= 0 {
				t.Errorf("%q: ended on %s after %+v", reason, result.Model, switches)
			}
		})
	}
}

func TestFallbackLastsOneTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := llmtest.Reply{Err: &llm.Error{Kind: llm.Unavailable}}
		s := open(t, &ferrule.Agent{
			Model: tier("opus", llmtest.Script(down, down, llmtest.Say("ok"))), Fallback: tier("sonnet", always(llmtest.Say("ok"))),
		}, nil)
		if first, second := mustRun(t, s, "one").Model, mustRun(t, s, "two").Model; first != llm.Sonnet || second != llm.Opus {
			t.Errorf("answered by %s, then %s", first, second)
		}
	})
}
