package eval

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/junit"
	"github.com/ferrule/ferrule/internal/render"
)

// WriteJSON writes a report, or an array if there are several.
func WriteJSON(w io.Writer, reports ...*Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if len(reports) == 1 {
		return encoder.Encode(reports[0])
	}
	return encoder.Encode(reports)
}

// WriteJUnit writes a test suite for each report.
func WriteJUnit(w io.Writer, reports ...*Report) error {
	var suites []junit.Suite
	for _, r := range reports {
		suite := junit.Suite{Name: r.Agent + " on " + r.Model}
		for _, c := range r.Cases {
			out := junit.Case{Name: r.title(c), Elapsed: time.Duration(c.MS) * time.Millisecond, Output: c.Response}
			detail := strings.Join(c.Reasons(), "\n")
			if problem := (&junit.Problem{Message: render.Line(detail, 200), Detail: detail}); c.Status == Failed {
				out.Failure = problem
			} else if c.Status != Passed {
				out.Error = problem
			}
			suite.Cases = append(suite.Cases, out)
		}
		suites = append(suites, suite)
	}
	return junit.Write(w, suites...)
}

// WriteText writes what a person at a terminal needs: why cases failed, and the totals.
func WriteText(w io.Writer, reports ...*Report) error {
	var b strings.Builder
	for _, r := range reports {
		for _, c := range r.Cases {
			if !c.Passed {
				fmt.Fprintf(&b, "%s %s\n", c.Status.Label(), r.title(c))
				for _, reason := range c.Reasons() {
					b.WriteString("    " + strings.ReplaceAll(reason, "\n", "\n      ") + "\n")
				}
				b.WriteString("\n")
			}
		}
		if r.Repeat > 1 {
			b.WriteString(render.Screen{}.Table(r.rateTable()) + "\n")
		}
		b.WriteString(strings.Join(r.totals(), "\n") + "\n\n")
	}
	if len(reports) > 1 {
		b.WriteString(render.Screen{}.Table(modelTable(reports)))
	}
	_, err := io.WriteString(w, render.Clean(strings.TrimSpace(b.String()))+"\n")
	return err
}

// WriteMarkdown writes the totals and every case, for a pull request or a job's summary.
func WriteMarkdown(w io.Writer, reports ...*Report) error {
	var parts []string
	list := func(lines []string) {
		for i, line := range lines {
			lines[i] = "- " + render.EscapeMarkdown(render.Line(line, 2000))
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	table := func(t *ferrule.Table) { parts = append(parts, strings.TrimSpace(render.MarkdownTable(t))) }
	if len(reports) > 1 {
		parts = append(parts, "# Models")
		table(modelTable(reports))
	}
	for _, r := range reports {
		parts = append(parts, "# "+render.EscapeMarkdown(r.Agent+" on "+r.Model))
		list(r.totals())
		table(r.rateTable())
		for _, c := range r.Cases {
			if !c.Passed {
				parts = append(parts, "## "+c.Status.Label()+" "+render.EscapeMarkdown(r.title(c)))
				list(append([]string{"Input: " + c.Input, "Reply: " + c.Response}, c.Reasons()...))
			}
		}
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n\n")+"\n")
	return err
}

// Label returns PASS, FAIL or ERROR.
func (s Status) Label() string {
	switch s {
	case Passed:
		return "PASS"
	case Failed:
		return "FAIL"
	}
	return "ERROR"
}

func (r *Report) title(c *Case) string {
	if r.Repeat > 1 {
		return fmt.Sprintf("%s (attempt %d)", c.Name, c.Attempt)
	}
	return c.Name
}

func (r *Report) totals() []string {
	s := r.Summary
	lines := []string{fmt.Sprintf("%d of %d passed (%.1f%%) on %s", s.Passed, s.Total, s.PassRate, r.Model)}
	if r.Repeat > 1 {
		lines[0] += ", 95% interval " + percents(s.Interval)
	}
	if s.Errors > 0 {
		lines[0] += fmt.Sprintf("; %d could not be run or graded", s.Errors)
	}
	var averages []string
	for _, name := range slices.Sorted(maps.Keys(s.Averages)) {
		averages = append(averages, fmt.Sprintf("%s %.2f", name, s.Averages[name]))
	}
	if len(averages) > 0 {
		lines = append(lines, "Averages: "+strings.Join(averages, ", "))
	}
	spent := fmt.Sprintf("%s, %d tokens, %s", time.Duration(s.WallMS)*time.Millisecond, s.Tokens.Total, cost(s.Cost, s.Unpriced))
	if s.JudgeCost > 0 || s.JudgeUnpriced {
		spent += "; judges " + cost(s.JudgeCost, s.JudgeUnpriced)
	}
	if r.Replayed {
		spent += " (as recorded: this replay cost nothing)"
	}
	lines = append(lines, spent)
	for _, tool := range slices.Sorted(maps.Keys(s.Denied)) {
		lines = append(lines, "Denied "+tool+": "+s.Denied[tool])
	}
	if c := r.Baseline; c != nil {
		outcome := "No regression"
		if c.Regressed {
			outcome = "Regression"
		}
		lines = append(lines, fmt.Sprintf("%s against the run of %s. %s", outcome, c.Time.Format("2006-01-02 15:04 MST"), c.Verdict))
		for _, change := range c.Changes {
			lines = append(lines, fmt.Sprintf("  %s: %s (%d of %d, was %d of %d)",
				change.Kind, change.Name, change.After.Passed, change.After.Total, change.Before.Passed, change.Before.Total))
		}
		if c.Regressed && r.Repeat == 1 {
			lines = append(lines, "One attempt cannot tell a broken case from an unsteady one: --repeat can.")
		}
	}
	return lines
}

func (r *Report) rateTable() *ferrule.Table {
	table := &ferrule.Table{Columns: []string{"Case", "Passed"}}
	if r.Repeat > 1 {
		table.Columns = append(table.Columns, "95% interval")
	}
	for _, t := range r.Tallies() {
		row := []any{t.Name, fmt.Sprintf("%d of %d", t.Passed, t.Total), percents(t.Interval())}
		table.Rows = append(table.Rows, row[:len(table.Columns)])
	}
	return table
}

// modelTable compares models, each with the first.
func modelTable(reports []*Report) *ferrule.Table {
	table := &ferrule.Table{Columns: []string{"Model", "Passed", "95% interval", "Errors", "Cost", "Time a case", "Against the first"}}
	for i, r := range reports {
		s, against := r.Summary, ""
		if i > 0 {
			against = Compare(reports[0], r).Overall
		}
		table.Rows = append(table.Rows, []any{
			r.Model, fmt.Sprintf("%.1f%%", s.PassRate), percents(s.Interval), s.Errors, cost(s.Cost, s.Unpriced),
			(time.Duration(s.MS/int64(max(s.Total, 1))) * time.Millisecond).String(), against,
		})
	}
	return table
}

func percents(interval [2]float64) string {
	return fmt.Sprintf("%.0f%% to %.0f%%", interval[0], interval[1])
}

func cost(amount float64, unpriced bool) string {
	switch {
	case unpriced && amount == 0:
		return "cost unknown"
	case unpriced:
		return "at least " + render.Dollars(amount)
	}
	return render.Dollars(amount)
}
