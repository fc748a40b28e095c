package ferrule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/ferrule/ferrule/permission"
)

const (
	exitPlanName = "ExitPlanMode"
	planReminder = "Plan mode is on: only read-only tools work. Explore, then present your plan with " + exitPlanName + ". Act only once it is approved."
)

// exitPlanTool saves the plan itself, so that plan mode needs no exception for
// a write by the model.
var exitPlanTool = sync.OnceValue(func() *Tool {
	type input struct {
		Plan string `json:"plan" jsonschema:"the whole plan, in Markdown"`
	}
	return readOnly(NewTool(exitPlanName, "In plan mode, present your plan for the user's approval.",
		func(ctx context.Context, in input) (Output, error) {
			call := CallFrom(ctx)
			session := call.turn.session
			if session.Mode() != permission.Plan {
				return Output{}, errors.New("plan mode is off: go ahead")
			}
			path, err := savePlan(call.turn.agent.PlanDir, in.Plan)
			if err != nil {
				return Output{}, fmt.Errorf("save the plan: %w", err)
			}
			plan := Display{Title: "Plan", Note: "Saved as " + path, Markdown: in.Plan}
			shown := plan
			d, err := call.Ask(ctx, Approval{Reason: "Go ahead with this plan?", Display: &shown})
			if err != nil {
				return Output{}, err
			}
			if !d.Allow {
				out := TextOutput("The plan is saved but not approved, so plan mode stays on: " + cmp.Or(d.Message, "the user declined it") + ".")
				if session.approve == nil {
					out.Display = &plan // nobody has seen it yet
				}
				return out, nil
			}
			session.SetMode(cmp.Or(d.Mode, permission.Default))
			return TextOutput(joinLines("The plan is approved and plan mode is off. Carry it out.", d.Message)), nil
		}))
})

func savePlan(dir, plan string) (string, error) {
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(cache, "ferrule", "plans")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(dir, newID()+".md")
	return path, os.WriteFile(path, []byte(plan), 0o600)
}
