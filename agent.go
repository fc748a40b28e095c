package ferrule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// An Agent is a model with instructions and tools. Only Model is required.
// Fill it in, then share it: it holds no state, and any number of sessions can
// use it at once.
type Agent struct {
	Name        string
	Description string // tells a parent agent when to use this one
	System      string

	// Model may be an [llm.Ladder], which routes between models.
	Model llm.Model
	// Fallback finishes a turn when Model is overloaded or unavailable.
	Fallback llm.Model
	Retry    llm.Retry

	// Format, if set, is a JSON Schema that the final answer must satisfy.
	// The answer is then in [Result.Output].
	Format json.RawMessage

	Tools    []*Tool
	Toolsets []Toolset

	// Subagents can be given tasks through a tool named Agent. Each has its own
	// context, spends its parent's budget and never has wider permissions: of
	// its Policy, only Deny, Ask and a stricter Mode count. One with no Model
	// uses its parent's, and one whose Tools and Toolsets are nil has its
	// parent's.
	Subagents []*Agent

	// Policy decides which calls run. Its zero value asks about all but
	// read-only calls.
	Policy permission.Policy
	// Approve asks a person. If it is nil, whatever needs approval is denied.
	Approve Approver
	Hooks   []Hook

	// Observe, if set, watches every turn. It sees subagents too, whose own is not used.
	Observe Observer

	// PlanDir is where plan mode saves the plans that it presents. Empty means
	// ferrule/plans in the user's cache folder.
	PlanDir string

	// Store keeps sessions. If it is nil, each lives only in memory.
	Store  Store
	Limits Limits
}

// Limits bound each turn: one prompt and the work that follows from it.
type Limits struct {
	Turns int           // model calls; zero means no limit
	Time  time.Duration // zero means no limit

	// Cost is in US dollars and includes subagents; zero means no limit. It is
	// checked before each model call, so the last call can pass it.
	Cost float64

	Subagents  int // running at once; zero means 4
	ToolOutput int // bytes of one result that the model reads at a time; zero means 100,000
	Context    int // tokens at which history is compacted; zero means 80% of the model's window
}

// Run answers one prompt in a new session. The result is never nil: beside an
// error it holds what was done before the failure.
func (a *Agent) Run(ctx context.Context, prompt string) (*Result, error) {
	s, err := a.Open(ctx, nil)
	if err != nil {
		result := new(Result)
		result.fail(err)
		return result, err
	}
	result, err := s.Run(ctx, prompt)
	return result, errors.Join(err, s.Close())
}

// RunAs is [Agent.Run] with an answer of type T, whose JSON Schema is inferred
// as in [NewTool]. An answer that still breaks the schema after the model has
// been told why is an [ErrOutput].
func RunAs[T any](ctx context.Context, a *Agent, prompt string) (T, *Result, error) {
	var answer T
	typed := *a
	typed.Format = schemaFor[T]()
	result, err := typed.Run(ctx, prompt)
	if err != nil {
		return answer, result, err
	}
	if err := json.Unmarshal(result.Output, &answer); err != nil {
		err = fmt.Errorf("%w: %w", ErrOutput, err)
		result.fail(err)
		return answer, result, err
	}
	return answer, result, nil
}

// Check reports, as an [ErrStartup], what would stop every turn: a missing key,
// a retired model, a malformed rule, tool or hook. It does no I/O. Each turn
// checks for itself, so call it only to fail sooner.
func (a *Agent) Check() error {
	if err := a.check(a.Model, a.Limits.Cost > 0, 0); err != nil {
		return fmt.Errorf("%w: %w", ErrStartup, err)
	}
	return nil
}

const maxSubagentDepth = 3

func (a *Agent) check(model llm.Model, budgeted bool, depth int) error {
	if model == nil {
		return errors.New("the agent has no model")
	}
	models, isLadder := model.(llm.Ladder)
	if !isLadder {
		models = llm.Ladder{model}
	}
	if len(models) == 0 {
		return errors.New("the ladder has no tiers")
	}
	if a.Fallback != nil {
		models = append(models[:len(models):len(models)], a.Fallback)
	}
	for _, m := range models {
		if checker, ok := m.(interface{ Check() error }); ok {
			if err := checker.Check(); err != nil {
				return err
			}
		}
		if info := m.Info(); budgeted && info.Price == nil {
			return fmt.Errorf("a cost limit cannot hold, because the price of %s is unknown: give it one", info.ID)
		}
	}

	errs := []error{a.Policy.Validate(), checkTools(a.Tools)}
	if a.Format != nil {
		if _, err := compileSchema(a.Format); err != nil {
			errs = append(errs, fmt.Errorf("response format: %w", err))
		}
	}
	for _, h := range a.Hooks {
		errs = append(errs, h.Validate())
	}
	names := map[string]bool{}
	for _, sub := range a.Subagents {
		subModel := sub.Model
		if subModel == nil {
			subModel = model
		}
		switch {
		case depth >= maxSubagentDepth:
			return fmt.Errorf("subagents are nested more than %d deep", maxSubagentDepth)
		case sub.Name == "" || names[sub.Name]:
			errs = append(errs, fmt.Errorf("subagent %q needs a name of its own", sub.Name))
		default:
			if err := sub.check(subModel, budgeted || sub.Limits.Cost > 0, depth+1); err != nil {
				errs = append(errs, fmt.Errorf("subagent %s: %w", sub.Name, err))
			}
		}
		names[sub.Name] = true
	}
	return errors.Join(errs...)
}
