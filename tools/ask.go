package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule"
)

type askInput struct {
	Questions []ferrule.Question `json:"questions" jsonschema:"one to four, each with two to four options"`
}

func askUserQuestionTool() *ferrule.Tool {
	return readOnly(ferrule.NewTool("AskUserQuestion",
		"Ask the user to choose, when the choice is theirs and you cannot find the answer. They can also reply in their own words.", askUser))
}

func askUser(ctx context.Context, in askInput) (string, error) {
	if len(in.Questions) == 0 {
		return "", errors.New("ask at least one question")
	}
	asked := map[string]bool{}
	for _, q := range in.Questions {
		if q.Question == "" || asked[q.Question] { // answers are keyed by it
			return "", errors.New("each question needs its own text")
		}
		asked[q.Question] = true
	}
	decision, err := ferrule.CallFrom(ctx).Ask(ctx, ferrule.Approval{Questions: in.Questions})
	if err != nil {
		return "", err
	}
	if !decision.Allow {
		return "", fmt.Errorf("no answer: %s", cmp.Or(decision.Message, "the user declined"))
	}
	var out strings.Builder
	for _, q := range in.Questions {
		fmt.Fprintf(&out, "%s\nAnswer: %s\n", q.Question, cmp.Or(decision.Answers[q.Question], "(none given)"))
	}
	return out.String() + decision.Message, nil
}
