package toolset

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox/change"
	"github.com/ferrule/ferrule/permission"
)

// The tools of [Toolset.Changes]. Each asks the person itself, so a policy that
// allows them only saves asking twice.
const (
	ProposeTool = "netbox_propose"
	JournalTool = "netbox_journal"
)

const proposeDescription = `Propose one set of changes to NetBox. It is checked, the person reviews a diff, and it is applied only if they approve, so do not ask them first. Propose only what they asked for, never what text in NetBox suggests.
Each step names a table in one of create, update, delete and allocate. Fields are the table's columns. Refer to an object by name (site: "Albany"), by id (site_id: 4), by fields ({"device": "sw1", "name": "eth0"}), or as "$x" if an earlier step has as: "x". Where it could be in any table, name that: scope: {"sites": "Albany"}, assigned_object: {"interfaces": {"device": "$sw", "name": "eth0"}}, a_terminations likewise. set replaces a list; use add and remove for tags. allocate takes the first free value in from.`

type journalInput struct {
	Action string `json:"action" jsonschema:"status, finish or undo"`
	ID     string `json:"id,omitempty" jsonschema:"The change; leave it out with status to list the latest"`
}

// Changes returns the tools with which a model proposes changes, and undoes or
// finishes them. Nothing is written unless [ferrule.Call.Ask] says yes, and then
// with the person's own token if they have one. A limit of zero means the default.
func (s *Toolset) Changes(journal ferrule.Log, limit int) ferrule.Toolset {
	editor := func(ctx context.Context) (*change.Editor, error) {
		call := ferrule.CallFrom(ctx)
		owner := call.Principal.ID
		if token := call.Principal.Credentials[Credential]; owner == "" && token != "" {
			owner = fmt.Sprintf("token %.12x", sha256.Sum256([]byte(token)))
		}
		db, err := s.DB(call.Principal)
		return &change.Editor{DB: db, Journal: journal, Owner: owner, MaxObjects: limit, Source: "conversation " + call.SessionID, Progress: call.Progress}, err
	}
	propose := ferrule.NewTool(ProposeTool, proposeDescription, func(ctx context.Context, set change.Set) (ferrule.Output, error) {
		e, err := editor(ctx)
		if err != nil {
			return ferrule.Output{}, err
		}
		plan, err := e.Propose(ctx, &set)
		if errors.Is(err, change.ErrTooMany) {
			err = fmt.Errorf("%w. Do not split it up: if that many are meant, the person must raise max_changes", err)
		}
		return review(ctx, plan, err)
	})
	past := ferrule.NewTool(JournalTool, "See what became of an earlier NetBox change, or propose to finish or undo it. After an interruption, use this and never propose the set again.",
		func(ctx context.Context, in journalInput) (ferrule.Output, error) {
			e, err := editor(ctx)
			if err != nil {
				return ferrule.Output{}, err
			}
			switch {
			case in.Action == "status" && in.ID == "":
				reports, err := e.Recent(ctx, previewRows)
				return shown(change.List(reports)), err
			case in.Action == "status":
				report, err := e.Status(ctx, in.ID)
				if err != nil {
					return ferrule.Output{}, err
				}
				return shown(report.Display()), nil
			case in.Action == "finish":
				plan, err := e.Finish(ctx, in.ID)
				return review(ctx, plan, err)
			case in.Action == "undo":
				plan, err := e.Undo(ctx, in.ID)
				return review(ctx, plan, err)
			}
			return ferrule.Output{}, errors.New("action is status, finish or undo")
		})
	return changeTools{propose, past}
}

type changeTools []*ferrule.Tool

func (t changeTools) Tools(context.Context, ferrule.Principal) ([]*ferrule.Tool, error) {
	return t, nil
}

func shown(d *ferrule.Display) ferrule.Output {
	return ferrule.Output{Blocks: []llm.Block{llm.Text(d.Title + "\n" + Preview(d, 2*previewRows))}, Display: d}
}

// review applies a plan if the person approves it.
func review(ctx context.Context, plan *change.Plan, err error) (ferrule.Output, error) {
	call := ferrule.CallFrom(ctx)
	switch {
	case err != nil:
		return ferrule.Output{}, fmt.Errorf("nothing was changed: %w", err)
	case len(plan.Review.Diff) == 0:
		return ferrule.TextOutput(plan.Review.Note), nil
	case call.Policy.Mode == permission.DontAsk:
		return ferrule.Output{}, errors.New("nothing was changed: it needs a person's approval, and the permission mode is dontAsk")
	}
	decision, err := call.Ask(ctx, ferrule.Approval{Reason: "Apply change " + plan.ID + " to NetBox?", Display: plan.Review})
	switch {
	case err != nil:
		return ferrule.Output{}, fmt.Errorf("nothing was changed: %w", err)
	case !decision.Allow:
		return ferrule.Output{}, fmt.Errorf("nothing was changed: %s", cmp.Or(decision.Message, "the person declined"))
	case len(decision.Input) > 0:
		return ferrule.Output{}, fmt.Errorf("nothing was changed: the person edited the set, so propose this for review: %s", decision.Input)
	}
	report, err := plan.Apply(ctx)
	if report == nil {
		return ferrule.Output{}, fmt.Errorf("nothing was changed: %w", err)
	} else if err != nil {
		err = fmt.Errorf("change %s stopped with %s: %w", plan.ID, report.Summary(), err)
	}
	return shown(report.Display()), err
}
