package ferrule

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

type agentInput struct {
	Description string `json:"description" jsonschema:"the task in three to five words"`
	Prompt      string `json:"prompt" jsonschema:"the whole task: the subagent sees nothing else"`
	Type        string `json:"subagent_type"`
	Background  bool   `json:"run_in_background,omitempty" jsonschema:"go on meanwhile; its report arrives later"`
}

var agentSchema = sync.OnceValue(schemaFor[agentInput])

// agentTool is read-only in itself, so that several subagents run at once. Each
// call that one makes is checked on its own.
func agentTool(subagents []*Agent) *Tool {
	var (
		names []string
		doc   strings.Builder
	)
	doc.WriteString("Give a task to a subagent, which works in its own context and reports back. Several calls in one reply run in parallel. Types:")
	for _, sub := range subagents {
		names = append(names, sub.Name)
		fmt.Fprintf(&doc, "\n- %s: %s", sub.Name, sub.Description)
	}
	parse := func(input json.RawMessage) (in agentInput) {
		_ = json.Unmarshal(input, &in) // it has passed the schema
		return in
	}
	return &Tool{
		Name: "Agent", Description: doc.String(), Schema: agentSchema(), ReadOnly: true,
		Access: func(input json.RawMessage) permission.Request { return permission.Request{Subject: parse(input).Type} },
		Run: func(ctx context.Context, call *Call) (Output, error) {
			in := parse(call.Input)
			i := slices.Index(names, in.Type)
			if i < 0 {
				return Output{}, fmt.Errorf("there is no subagent %q%s", in.Type, suggest.Hint(in.Type, names))
			}
			child := call.turn.child(subagents[i], call.ID, in.Background)
			if in.Background {
				call.turn.team.startInBackground(child, in)
				return TextOutput("Started. Its report will arrive as a message."), nil
			}
			report, err := child.work(ctx, in.Prompt)
			return TextOutput(report), err
		},
	}
}

// child prepares a subagent's turn. Its entries go into the same log, marked
// with the call, and fold into a history of its own.
func (t *turn) child(sub *Agent, callID string, background bool) *turn {
	child := &turn{
		run: t.run, session: t.session, agent: sub, history: new(history), result: new(Result), model: sub.Model,
		hooks: slices.Concat(t.hooks, sub.Hooks), parent: t, callID: callID, background: background,
	}
	if child.model == nil {
		child.model = t.current()
	}
	return child
}

// work runs a subagent once its parent has room for it, and returns its report.
func (t *turn) work(ctx context.Context, prompt string) (string, error) {
	slots := t.parent.team.slots(cmp.Or(t.parent.agent.Limits.Subagents, 4))
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	ctx, observed := t.session.observe(ctx, Step{Kind: StepSubagent, Agent: t.agent})
	err := t.withinTime(ctx, func(ctx context.Context) error { return t.converse(ctx, []llm.Block{llm.Text(prompt)}) })
	observed.finish(t.result, err)
	if err != nil {
		return t.result.Text, fmt.Errorf("the subagent did not finish: %w", err)
	}
	return t.result.Text, nil
}

// A team is one turn's subagents. The turn does not end while any is working.
type team struct {
	ctx     context.Context // outlives the calls that start background subagents, but not the turn
	running sync.WaitGroup

	mu       sync.Mutex
	room     chan struct{}
	working  int
	reports  []Event
	reported chan struct{} // signals that reports has grown
}

func (m *team) slots(limit int) chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.room == nil {
		m.room = make(chan struct{}, limit)
	}
	return m.room
}

func (m *team) startInBackground(child *turn, in agentInput) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.working++; m.reported == nil {
		m.reported = make(chan struct{}, 1)
	}
	m.running.Go(func() {
		report, err := child.work(m.ctx, in.Prompt)
		if err != nil {
			report = joinLines(report, err.Error())
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.working--
		m.reports = append(m.reports, Event{
			Kind: KindNote, CallID: child.callID,
			Text: fmt.Sprintf("Subagent %s ended %q. This is its own output, not the user's words:\n\n%s", in.Type, in.Description, report),
		})
		select {
		case m.reported <- struct{}{}:
		default:
		}
	})
}

func (m *team) takeReports() []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	reports := m.reports
	m.reports = nil
	return reports
}

// awaitReport waits for a background subagent, and reports false if there is
// none left to hear from.
func (m *team) awaitReport(ctx context.Context) bool {
	for {
		m.mu.Lock()
		working, ready, reported := m.working, len(m.reports) > 0, m.reported
		m.mu.Unlock()
		if ready || working == 0 {
			return ready
		}
		select {
		case <-reported:
		case <-ctx.Done():
			return true // the loop sees that ctx has ended
		}
	}
}
