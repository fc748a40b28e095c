package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox/query"
)

// A Status is how a check ended.
type Status string

// A check that could not run never passes.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	NotRun Status = "error"
)

// A Result is the outcome of one check. It has either Findings or Err.
type Result struct {
	Check
	Findings *query.Result
	Err      error
	Elapsed  time.Duration
}

// Status returns how the check ended.
func (r Result) Status() Status {
	switch {
	case r.Err != nil:
		return NotRun
	case len(r.Findings.Rows) > 0:
		return Failed
	}
	return Passed
}

// Lines returns each finding as one line of names and values.
func (r Result) Lines() []string {
	if r.Err != nil {
		return nil
	}
	lines := make([]string, len(r.Findings.Rows))
	for i, row := range r.Findings.Rows {
		var fields []string
		for c, v := range row {
			if text := strings.Join(strings.Fields(render.Value(v)), " "); text != "" {
				fields = append(fields, r.Findings.Columns[c]+": "+text)
			}
		}
		lines[i] = strings.Join(fields, "; ")
	}
	return lines
}

// A Report has a result for each check, in the order they were given.
type Report []Result

// Run runs checks, a few at a time. It fails only if NetBox cannot be read at
// all or ctx ends: any other failure belongs to one check's result. progress,
// which may be nil, hears how many have finished, one call at a time.
func Run(ctx context.Context, db *query.DB, checks []Check, progress func(done, total int)) (Report, error) {
	if _, err := db.Catalog(ctx); err != nil {
		return nil, err
	}
	report := make(Report, len(checks))
	var (
		running errgroup.Group
		mu      sync.Mutex
		done    int
	)
	running.SetLimit(4) // each may hold a large table
	for i, c := range checks {
		running.Go(func() error {
			start := time.Now()
			findings, err := db.Query(ctx, c.SQL, &query.Options{Links: true})
			report[i] = Result{c, findings, err, time.Since(start)}
			mu.Lock()
			defer mu.Unlock()
			if done++; progress != nil {
				progress(done, len(checks))
			}
			return nil
		})
	}
	return report, errors.Join(running.Wait(), ctx.Err())
}

// Has reports whether some check ended with s.
func (r Report) Has(s Status) bool {
	return slices.ContainsFunc(r, func(result Result) bool { return result.Status() == s })
}

// Summary counts the findings and the checks, in a sentence.
func (r Report) Summary() string {
	checks, findings := map[Status]int{}, 0
	for _, result := range r {
		if checks[result.Status()]++; result.Err == nil {
			findings += len(result.Findings.Rows)
		}
	}
	text := fmt.Sprintf("%s from %s: %d passed, %d failed",
		render.Count(findings, "finding"), render.Count(len(r), "check"), checks[Passed], checks[Failed])
	if n := checks[NotRun]; n > 0 {
		text += fmt.Sprintf(", %d could not run", n)
	}
	return text + "."
}
