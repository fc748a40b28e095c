package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ferrule/ferrule"
)

type todo struct {
	Content    string `json:"content" jsonschema:"the step, as in: Run the tests"`
	Status     string `json:"status" jsonschema:"pending, in_progress or completed"`
	ActiveForm string `json:"activeForm,omitempty" jsonschema:"shown while in progress, as in: Running the tests"`
}

type todoInput struct {
	Todos []todo `json:"todos" jsonschema:"the whole list, which replaces the last"`
}

// completedTodos holds the steps whose completion the hooks have accepted.
type completedTodos struct{ sync.Map }

func todoWriteTool() *ferrule.Tool {
	return readOnly(ferrule.NewTool("TodoWrite", "Show the user your to-do list for a task of several steps. Update it as each starts and ends.", todoWrite))
}

func todoWrite(ctx context.Context, in todoInput) (ferrule.Output, error) {
	for _, t := range in.Todos {
		if !slices.Contains([]string{"pending", "in_progress", "completed"}, t.Status) {
			return ferrule.Output{}, fmt.Errorf("unknown status %q: use pending, in_progress or completed", t.Status)
		}
	}
	var (
		list     strings.Builder
		refusals []error
		reply    = "The list is updated."
	)
	completed := sessionState[completedTodos](ctx)
	for i, t := range in.Todos {
		if _, known := completed.Load(t.Content); t.Status == "completed" && !known {
			hook := ferrule.CallFrom(ctx).RunHooks(ctx, ferrule.HookInput{Event: ferrule.TaskCompleted, TaskID: strconv.Itoa(i + 1), TaskSubject: t.Content})
			if hook.Block {
				t.Status = "in_progress"
				refusals = append(refusals, fmt.Errorf("%q stays open: %s", t.Content, cmp.Or(hook.Reason, "a hook refused it")))
			}
			reply = strings.TrimSpace(reply + "\n" + hook.Context)
		}
		if t.Status == "completed" {
			completed.Store(t.Content, nil)
		} else {
			completed.Delete(t.Content)
		}
		list.WriteString(t.markdown())
	}
	out := ferrule.TextOutput(reply)
	out.Display = &ferrule.Display{Title: "To do", Markdown: cmp.Or(list.String(), "Nothing.")}
	return out, errors.Join(refusals...)
}

func (t todo) markdown() string {
	format, text := "- [ ] %s\n", t.Content
	switch t.Status {
	case "completed":
		format = "- [x] %s\n"
	case "in_progress":
		format, text = "- [ ] **%s**\n", cmp.Or(t.ActiveForm, t.Content)
	}
	return fmt.Sprintf(format, strings.Join(strings.Fields(text), " "))
}
