package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/eval/replay"
	"github.com/ferrule/ferrule/internal/redact"
	"github.com/ferrule/ferrule/llm"
)

const (
	defaultParallel = 4
	defaultTimeout  = 2 * time.Minute
	sideEffect      = "tests run only read-only tools"
)

// Run runs the cases, each in a session of its own, and reports them in the
// file's order with secrets masked. Whatever goes wrong in a case is in the
// report. The error is for a selection that names no case, or the end of ctx.
func (s *Suite) Run(ctx context.Context) (*Report, error) {
	if s.agent == nil {
		return nil, errors.New("the suite has no agent: give its Load method to the loader")
	}
	cases, err := s.selected()
	if err != nil {
		return nil, err
	}
	file, repeat := s.agent.File, max(s.Repeat, 1)
	report := &Report{
		Agent: file.Name, Path: file.Path, Model: file.Model.Provider + "/" + file.Model.Name,
		Time: time.Now().UTC(), Repeat: repeat, Cases: make([]*Case, len(cases)*repeat),
	}
	agent, redactor := s.subject(), redact.New(file.Secrets()...)
	parallel := defaultParallel
	if s.AllowSideEffects {
		parallel = 1 // cases could undo each other's work
	}
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(cmp.Or(s.Parallel, file.Execution.ParallelTestCases, parallel))
	for i := 0; i < len(report.Cases) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			tc, attempt := cases[i/repeat], i%repeat+1
			track := fmt.Sprintf("%s, %s, attempt %d", tc.name, report.Model, attempt)
			began := time.Now()
			c := newCase(tc.name, attempt, began, s.runCase(replay.WithTrack(ctx, track), agent, tc))
			if err := c.redact(redactor); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			report.Cases[i] = c
			if done++; s.Progress != nil && ctx.Err() == nil {
				s.Progress(done, len(report.Cases), c)
			}
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	report.summarize()
	return report, nil
}

// subject returns the agent as it is tested: timed, guarded, and leaving no sessions behind.
func (s *Suite) subject() *ferrule.Agent {
	agent := *s.agent.Agent
	agent.Store, agent.Approve = nil, nil
	agent.Limits.Time = cmp.Or(s.Timeout, agent.Limits.Time, defaultTimeout)
	if !s.AllowSideEffects {
		// A hook's denial outranks every mode and rule, and reaches subagents.
		agent.Hooks = slices.Concat([]ferrule.Hook{{Event: ferrule.PreToolUse, Run: denySideEffects}}, agent.Hooks)
	}
	return &agent
}

func denySideEffects(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	if in.Access.ReadOnly {
		return ferrule.HookOutput{}, nil
	}
	return ferrule.HookOutput{Permission: ferrule.HookDeny, Reason: sideEffect}, nil
}

func (s *Suite) runCase(ctx context.Context, agent *ferrule.Agent, tc testCase) []*Turn {
	session, openErr := agent.Open(ctx, nil)
	if openErr == nil {
		defer session.Close()
	}
	var (
		turns     []*Turn
		retrieved []string // by this turn and those before it
		broken    int      // turns in a row that got no answer
		stop      bool
	)
	for i, spec := range tc.turns {
		t := &Turn{Index: i, Input: spec.Input, Outcome: emptyOutcome()}
		t.GroundTruth = spec.GroundTruth
		for _, tool := range spec.ExpectedTools {
			t.ExpectedTools = append(t.ExpectedTools, tool.Name)
		}
		turns = append(turns, t)
		if stop || broken == 2 {
			t.Status, t.Skipped = Failed, true
			continue
		}
		sample := &sample{spec: &spec, turn: t, caseName: tc.name}
		err := openErr
		if err == nil {
			err = s.converse(ctx, session, sample)
		}
		if err != nil {
			broken++
			t.Errors, t.Status = append(t.Errors, err.Error()), statusOf(err)
		} else if broken = 0; strings.TrimSpace(t.Response) == "" {
			t.Errors, t.Status = append(t.Errors, "the reply is empty"), Failed
		}
		retrieved = append(retrieved, s.retrieved(t.Calls)...)
		if sample.retrieval = spec.RetrievalContext; len(sample.retrieval) == 0 {
			sample.retrieval = retrieved
		}
		stop = sample.grade(ctx)
	}
	return turns
}

// statusOf tells an agent that did badly from one that could not be tried.
func statusOf(err error) Status {
	failure, _ := errors.AsType[ferrule.Failure](err)
	untried := []ferrule.Failure{"", ferrule.ErrStartup, ferrule.ErrSession, ferrule.ErrProvider}
	if slices.Contains(untried, failure) {
		return NotRun
	}
	return Failed
}

// converse sends a turn's input and fills in what came of it.
func (s *Suite) converse(ctx context.Context, session *ferrule.Session, sm *sample) error {
	var input []llm.Block
	t := sm.turn
	for _, file := range sm.spec.Files {
		blocks, attached, err := s.attach(ctx, file)
		if err != nil {
			return fmt.Errorf("attach %s: %w", attached.Name, err)
		}
		input, t.Files = append(input, blocks...), append(t.Files, attached)
		if attached.Text != "" {
			sm.context = append(sm.context, attached.Text)
		}
	}
	var (
		last ferrule.Event
		err  error
	)
	asked := map[string]int{} // the place of each call in the order that the model made them
	for last, err = range session.Send(ctx, append(input, llm.Text(t.Input))...) {
		if last.Kind == ferrule.KindReply {
			for _, call := range last.Reply.Message.ToolCalls() {
				asked[last.Parent+" "+call.ID] = len(asked)
			}
		}
	}
	result := last.Result
	sm.result = result
	t.Response, t.Model, t.ModelCalls = cmp.Or(string(result.Output), result.Text), result.Model, result.Turns
	t.MS, t.Spend = result.Duration.Milliseconds(), spendOf(result.Spend)
	slices.SortStableFunc(result.Calls, func(a, b ferrule.ToolCall) int { return asked[a.Parent+" "+a.ID] - asked[b.Parent+" "+b.ID] })
	for _, call := range result.Calls {
		text := call.Text()
		c := Call{Name: call.Name, Args: call.Input, Result: text, Bytes: len(text), MS: call.Duration.Milliseconds(), Denied: call.Denied}
		if call.Failed {
			c.Result, c.Error = "", text
		}
		t.ToolNames, t.Calls = append(t.ToolNames, call.Name), append(t.Calls, c)
	}
	return err
}

// retrieved returns what the search tools among calls found.
func (s *Suite) retrieved(calls []Call) (texts []string) {
	for _, call := range calls {
		for _, tool := range s.agent.File.Tools {
			search := tool.Search != nil && call.Name == tool.Name+"_search"
			server := tool.MCP != nil && tool.MCP.IsRetrieval && strings.HasPrefix(call.Name, "mcp__"+tool.Name+"__")
			if (search || server) && call.Result != "" {
				texts = append(texts, call.Result)
			}
		}
	}
	return texts
}
