package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/permission"
)

// A menu offers numbered options. The person may answer in words instead.
type menu struct {
	title   string
	options []ferrule.Option
	several bool   // whether more than one may be picked
	words   string // what typing words does
}

// lines returns each option as one line, with its number.
func (m *menu) lines() []string {
	lines := make([]string, len(m.options))
	for i, o := range m.options {
		lines[i] = fmt.Sprintf("%d. %s", i+1, render.Line(o.Label, 500))
		if o.Description != "" {
			lines[i] += "  " + faint.Render(render.Line(o.Description, 500))
		}
	}
	return lines
}

// parse returns the options that an entry picks by number, or nil if it is words.
func (m *menu) parse(entry string) []int {
	var picked []int
	for field := range strings.FieldsSeq(strings.ReplaceAll(entry, ",", " ")) {
		n, err := strconv.Atoi(field)
		if err != nil || n < 1 || n > len(m.options) || len(picked) > 0 && !m.several {
			return nil
		}
		picked = append(picked, n-1)
	}
	slices.Sort(picked)
	return slices.Compact(picked)
}

// choose returns either the options picked or the words typed.
func (r *repl) choose(ctx context.Context, m *menu) (picked []int, words string, err error) {
	if !r.Attended {
		return nil, "", errors.New("with piped input, give the command its argument")
	}
	for words == "" {
		if words, err = r.read(ctx, m); err != nil {
			return nil, "", err
		}
		words = strings.TrimSpace(words)
	}
	if picked = m.parse(words); picked != nil {
		words = ""
	}
	return picked, words, nil
}

// approve is the chat's [ferrule.Approver]. What is to be approved goes whole
// into the scrollback, however long it is.
func (r *repl) approve(ctx context.Context, a *ferrule.Approval) (ferrule.Decision, error) {
	if len(a.Questions) > 0 {
		return r.answer(ctx, a)
	}
	heading := bold.Render(render.Clean(a.Tool)) + " needs your approval\n"
	if a.Display != nil {
		r.note(heading + display(r.screen(), a.Display, r.Interactive))
	} else {
		r.note(heading + describeInput(a.Input))
	}

	m := &menu{title: cmp.Or(a.Reason, "Allow it?"), words: "or say what to do instead"}
	var decisions []ferrule.Decision
	offer := func(label string, d ferrule.Decision) {
		m.options, decisions = append(m.options, ferrule.Option{Label: label}), append(decisions, d)
	}
	offer("Yes", ferrule.Decision{Allow: true})
	offer("No", ferrule.Decision{})
	if len(a.Suggest) > 0 {
		offer("Yes, and for this session allow "+strings.Trim(fmt.Sprint(a.Suggest), "[]"), ferrule.Decision{Allow: true, Always: true})
	}
	if a.Tool == "ExitPlanMode" {
		offer("Yes, and edit files without asking", ferrule.Decision{Allow: true, Mode: permission.AcceptEdits})
	}
	picked, words, err := r.choose(ctx, m)
	if err != nil {
		return ferrule.Decision{}, err
	}
	switch strings.ToLower(words) {
	case "y", "yes":
		picked = []int{0}
	case "n", "no":
		picked = []int{1}
	}
	if picked == nil {
		r.answered(m, "No: "+words)
		return ferrule.Decision{Message: "the user declined it and said: " + words}, nil
	}
	r.answered(m, m.options[picked[0]].Label)
	return decisions[picked[0]], nil
}

func (r *repl) answer(ctx context.Context, a *ferrule.Approval) (ferrule.Decision, error) {
	if a.Reason != "" {
		r.note(render.Clean(a.Tool+" asks: "+a.Reason) + "\n")
	}
	if a.Display != nil {
		r.note(display(r.screen(), a.Display, r.Interactive))
	}
	d := ferrule.Decision{Allow: true, Answers: map[string]string{}}
	for _, q := range a.Questions {
		for _, o := range q.Options {
			if o.Preview != "" {
				r.note(bold.Render(render.Line(o.Label, 500)) + "\n" + indent(render.Clean(o.Preview), "  ", "  ") + "\n")
			}
		}
		m := &menu{title: q.Question, options: append(slices.Clip(q.Options), ferrule.Option{Label: "No answer"}), several: q.MultiSelect, words: "or type an answer"}
		picked, answer, err := r.choose(ctx, m)
		if err != nil {
			return ferrule.Decision{}, err
		}
		var labels []string
		for _, i := range picked {
			if i < len(q.Options) {
				labels = append(labels, q.Options[i].Label)
			}
		}
		if answer += strings.Join(labels, ", "); answer != "" {
			d.Answers[q.Question] = answer
		}
		r.answered(m, cmp.Or(answer, "No answer"))
	}
	return d, nil
}

// answered leaves a record of a menu, which itself vanishes.
func (r *repl) answered(m *menu, answer string) {
	if r.Interactive {
		r.note(wrap(faint.Render(render.Line(m.title, 500)+" → ")+render.Clean(answer), r.screen().Width) + "\n")
	}
}

// describeInput lists a call's arguments in full, with text as the tool will get it.
func describeInput(input []byte) string {
	var out strings.Builder
	for name, value := range gjson.ParseBytes(input).ForEach {
		label, text := "  "+faint.Render(render.Line(name.Str, 500)+":"), render.Clean(value.String())
		if strings.Contains(text, "\n") {
			out.WriteString(label + "\n" + indent(text, "  │ ", "  │ ") + "\n")
		} else {
			out.WriteString(label + " " + text + "\n")
		}
	}
	return out.String()
}
