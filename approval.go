package ferrule

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/ferrule/ferrule/permission"
)

// An Approver asks a person and waits for the answer, or for ctx to end. A turn
// asks one thing at a time. An error counts as a no.
type Approver func(ctx context.Context, a *Approval) (Decision, error)

// An Approval is something that needs a person: a call that the policy asks
// about, or a review or question from a tool.
type Approval struct {
	ID        string          `json:"id"`
	SessionID string          `json:"session_id"`
	CallID    string          `json:"call_id"`
	Tool      string          `json:"tool"`
	Input     json.RawMessage `json:"input"`

	Reason    string     `json:"reason,omitempty"`    // what is asked, or why
	Display   *Display   `json:"display,omitempty"`   // the diff or plan to review
	Questions []Question `json:"questions,omitempty"` // answered in [Decision.Answers]

	// Suggest holds the rules that [Decision.Always] would add. Offer that
	// choice only if there are any.
	Suggest []permission.Rule `json:"suggest,omitempty"`

	// Personal marks what came from [Call.Ask]. An approver that answers
	// without a person should say no to it.
	Personal bool `json:"personal,omitempty"`
}

// A Question offers choices. The person may also answer in their own words.
type Question struct {
	Question    string   `json:"question"`
	Header      string   `json:"header,omitempty"`
	Options     []Option `json:"options"`
	MultiSelect bool     `json:"multiSelect,omitempty"`
}

// An Option is one choice of a [Question].
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
	Preview     string `json:"preview,omitempty"`
}

// A Decision answers an [Approval]. The zero value is no.
type Decision struct {
	Allow   bool   `json:"allow"`
	Message string `json:"message,omitempty"` // for the model: why not, or what to do instead

	Always  bool              `json:"always,omitempty"`  // allow such calls while the session is open
	Mode    permission.Mode   `json:"mode,omitempty"`    // go on in this mode
	Input   json.RawMessage   `json:"input,omitempty"`   // run with this input instead
	Answers map[string]string `json:"answers,omitempty"` // by the text of the question

	Interrupt bool   `json:"interrupt,omitempty"` // also end the turn
	By        string `json:"by,omitempty"`        // who decided; empty means the session's principal
}

var nobodyToAsk = Decision{Message: "it needs approval and there is nobody to ask"}

// ask logs a request, waits for the person and logs the answer. It fails only
// if the turn cannot go on.
func (t *turn) ask(ctx context.Context, a *Approval) (Decision, error) {
	approve := t.session.approve
	if approve == nil {
		return nobodyToAsk, nil
	}
	t.run.asking.Lock()
	defer t.run.asking.Unlock()
	if ctx.Err() != nil {
		return Decision{}, context.Cause(ctx)
	}
	if err := t.saveDisplay(ctx, a.Display); err != nil {
		return Decision{}, err
	}
	if err := t.record(ctx, Event{Kind: KindAsk, CallID: a.CallID, Approval: a}); err != nil {
		return Decision{}, err
	}
	t.runHooks(ctx, HookInput{Event: Notification, NotificationType: "permission_prompt", Message: "Approval is needed for " + a.Tool})

	d, err := await(ctx, 0, func() (Decision, error) { return approve(ctx, a) })
	if ctx.Err() != nil {
		d = Decision{Message: "the turn ended before anyone answered"}
	} else if err != nil {
		d = Decision{Message: fmt.Sprintf("approval failed: %v", err)}
	}
	d.By = cmp.Or(d.By, t.session.principal.ID)
	if err := t.record(ctx, Event{Kind: KindAnswer, CallID: a.CallID, Text: a.ID, Decision: &d}); err != nil {
		return Decision{}, err
	}
	t.follow(d, a.Suggest)
	return d, context.Cause(ctx)
}

// follow applies what a decision says beyond yes or no.
func (t *turn) follow(d Decision, suggested []permission.Rule) {
	if d.Interrupt {
		t.run.cancel(ErrInterrupted)
	}
	if d.Allow && d.Mode != "" {
		t.session.SetMode(d.Mode)
	}
	if d.Allow && d.Always {
		t.session.allow(suggested)
	}
}
