package ferrule

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/ferrule/ferrule/llm"
)

// A Result is the outcome of one turn, in the same form for every provider.
type Result struct {
	SessionID string `json:"session_id"`

	// Text is the model's last message. After a failure it is only as much as
	// had arrived.
	Text   string          `json:"text"`
	Output json.RawMessage `json:"output,omitempty"` // the answer, if the agent has a Format
	Calls  []ToolCall      `json:"calls,omitempty"`  // in the order that they ended, subagents' too

	Model string         `json:"model,omitempty"` // the one that answered last
	Stop  llm.StopReason `json:"stop,omitempty"`
	Turns int            `json:"turns"` // model calls by the agent itself
	Spend

	Duration    time.Duration `json:"duration"`
	APIDuration time.Duration `json:"api_duration"` // the part spent waiting for the agent's model

	Failure Failure `json:"failure,omitempty"` // empty if the turn succeeded
	Error   string  `json:"error,omitempty"`
}

// Displays returns what the turn's tools showed the person.
func (r *Result) Displays() []*Display {
	var displays []*Display
	for _, call := range r.Calls {
		if call.Display != nil {
			displays = append(displays, call.Display)
		}
	}
	return displays
}

// Denials returns the calls that were not allowed to run.
func (r *Result) Denials() []ToolCall {
	var denied []ToolCall
	for _, call := range r.Calls {
		if call.Denied {
			denied = append(denied, call)
		}
	}
	return denied
}

func (r *Result) fail(err error) {
	r.Failure, _ = errors.AsType[Failure](err)
	r.Error = err.Error()
}

// Spend is what model calls used and cost, in US dollars.
type Spend struct {
	Usage llm.Usage `json:"usage"`
	Cost  float64   `json:"cost"`

	// Unpriced means that Cost leaves out a model whose price is unknown.
	Unpriced bool `json:"unpriced,omitempty"`

	// CacheSaved is how much more it would have cost with no prompt cache.
	CacheSaved float64 `json:"cache_saved,omitempty"`
	// RoutingSaved is how much more the same tokens would have cost on the top
	// tier of an [llm.Ladder]. It is an estimate: that model would have
	// written other tokens.
	RoutingSaved float64 `json:"routing_saved,omitempty"`
}

// Add returns the sum of two spends.
func (s Spend) Add(t Spend) Spend {
	return Spend{
		Usage: s.Usage.Add(t.Usage), Cost: s.Cost + t.Cost, Unpriced: s.Unpriced || t.Unpriced,
		CacheSaved: s.CacheSaved + t.CacheSaved, RoutingSaved: s.RoutingSaved + t.RoutingSaved,
	}
}

// A Failure is the kind of error that ended a turn. Every error from a turn
// wraps one. A provider's failure also wraps its [*llm.Error].
type Failure string

// The failures.
const (
	ErrStartup     Failure = "cannot_start"      // the agent is misconfigured, or a toolset is unreachable
	ErrSession     Failure = "session_error"     // the session is missing, busy or cannot be stored
	ErrTurnLimit   Failure = "turn_limit"        // see [Limits.Turns]
	ErrBudget      Failure = "cost_limit"        // see [Limits.Cost]
	ErrTimeout     Failure = "timed_out"         // see [Limits.Time]; or the context's deadline passed
	ErrRefusal     Failure = "model_refused"     // the model declined to answer
	ErrProvider    Failure = "model_call_failed" // retries did not help, or could not
	ErrOutput      Failure = "unusable_answer"   // the answer was cut short or breaks its schema
	ErrBlocked     Failure = "stopped_by_a_hook" // see [HookOutput]
	ErrInterrupted Failure = "interrupted"       // by [Session.Interrupt] or the context
)

func (f Failure) Error() string { return strings.ReplaceAll(string(f), "_", " ") }
