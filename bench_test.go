package ferrule_test

import (
	"fmt"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// BenchmarkSteps shows whether the loop's own cost for a step, with the session
// stored, grows with the length of the session.
func BenchmarkSteps(b *testing.B) {
	for _, steps := range []int{200, 2000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			model := &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
				reply := llmtest.Call("echo", word{"ping"})
				if len(req.Messages) > 2*steps {
					reply = llmtest.Say("ok")
				}
				return reply
			}}
			agent := &ferrule.Agent{Model: model, Tools: []*ferrule.Tool{echo()}, Store: newStore(b)}
			for b.Loop() {
				mustRun(b, agent, "go")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*steps), "µs/step")
		})
	}
}
