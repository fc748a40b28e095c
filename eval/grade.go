package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
)

const metricTimeout = 2 * time.Minute

// A sample is a finished turn, as metrics see it.
type sample struct {
	spec      *testTurn
	turn      *Turn
	caseName  string
	result    *ferrule.Result // nil if the input was never sent
	context   []string        // the text of the attached files
	retrieval []string
}

// A metric is one entry of a list of evaluations, with its own options.
type metric struct {
	agentfile.Metric
	name       string
	scale      string
	needsTruth bool
	// measure sets the score and reasoning. If there is no threshold it may also set Passed to false.
	measure func(ctx context.Context, s *sample, r *MetricResult) error
}

// metrics compiles a list, which replaces the inherited one unless it is empty.
func (c *compiler) metrics(ctx context.Context, field string, specs []agentfile.Metric, inherited []*metric) []*metric {
	if len(specs) == 0 {
		return inherited
	}
	var metrics []*metric
	for i, spec := range specs {
		if !spec.Enabled {
			continue
		}
		at, m := fmt.Sprintf("%s[%d]", field, i), &metric{Metric: spec, scale: "0-1"}
		switch spec.Type {
		case "standard":
			c.standard(at, m)
		case "geval":
			c.geval(at, m)
		case "rag":
			c.rag(at, m)
		case "code":
			c.code(ctx, at, m)
		}
		m.name = cmp.Or(spec.Name, m.name)
		metrics = append(metrics, m)
	}
	return metrics
}

// grade gives the turn its verdict, and reports whether later turns should be skipped.
func (s *sample) grade(ctx context.Context) (stop bool) {
	t := s.turn
	answered := len(t.Errors) == 0
	if s.result != nil {
		t.Failures = append(append(t.Failures, s.checkTools()...), s.checkLimits()...)
	}
	var metrics []*metric
	for _, m := range s.spec.metrics {
		if !m.needsTruth || t.GroundTruth != "" || !s.spec.mayLackTruth {
			metrics = append(metrics, m)
		}
	}
	if s.spec.rows != nil {
		metrics = append(metrics, s.spec.rows.metric())
	}
	t.Metrics = make([]MetricResult, len(metrics))
	var judges sync.WaitGroup
	for i, m := range metrics {
		r := &t.Metrics[i]
		*r = MetricResult{Name: m.name, Kind: m.Type, Threshold: m.Threshold, Scale: m.scale}
		switch {
		case !answered: // it counts as zero, or an agent that says nothing would keep its average
			r.Reasoning = noReply
		case m.Model != nil:
			judges.Go(func() { m.run(ctx, s, r) })
		default:
			m.run(ctx, s, r)
		}
	}
	judges.Wait()

	if len(t.Failures) > 0 {
		t.Status = worse(t.Status, Failed)
	}
	for i, r := range t.Metrics {
		if r.Error != "" {
			t.Status, stop = worse(t.Status, Ungraded), stop || metrics[i].FailOnError
		} else if !r.Passed {
			t.Status = worse(t.Status, Failed)
		}
	}
	t.Passed = t.Status == Passed
	return stop
}

const noReply = "there is no reply to grade"

func (m *metric) run(ctx context.Context, s *sample, r *MetricResult) {
	began := time.Now()
	ctx, cancel := within(ctx, metricTimeout)
	defer cancel()
	r.Passed = true
	err := errors.New("it needs a ground_truth")
	if !m.needsTruth || s.turn.GroundTruth != "" {
		err = m.measure(ctx, s, r)
	}
	if err == nil && (math.IsNaN(r.Score) || math.IsInf(r.Score, 0)) {
		err = fmt.Errorf("the score is %v", r.Score)
	}
	if err != nil {
		r.Score, r.Passed, r.Error = 0, false, cmp.Or(strings.TrimSpace(err.Error()), "it failed")
	} else if r.Threshold != nil {
		r.Passed = r.Passed && r.Score >= *r.Threshold-1e-9 // 7/10 must reach 0.7
	}
	r.MS = time.Since(began).Milliseconds()
}

// decide records the outcome of a metric that is either met or not.
func (r *MetricResult) decide(met bool, format string, args ...any) {
	if met {
		r.Score = 1
	} else {
		r.Score, r.Passed, r.Reasoning = 0, false, fmt.Sprintf(format, args...)
	}
}

func (s *sample) checkLimits() (failures []string) {
	spec, result := s.spec, s.result
	if spec.MaxCostUSD > 0 && result.Unpriced {
		s.turn.Status = worse(s.turn.Status, Ungraded)
		failures = append(failures, "max_cost_usd cannot be checked, because the model's price is unknown: set model.price")
	} else if spec.MaxCostUSD > 0 && result.Cost > spec.MaxCostUSD {
		failures = append(failures, fmt.Sprintf("cost $%.6f, over max_cost_usd %v", result.Cost, spec.MaxCostUSD))
	}
	if spec.MaxTurns > 0 && result.Turns > spec.MaxTurns {
		failures = append(failures, fmt.Sprintf("made %d model calls, over max_turns %d", result.Turns, spec.MaxTurns))
	}
	if spec.MaxSeconds > 0 && result.Duration.Seconds() > spec.MaxSeconds {
		failures = append(failures, fmt.Sprintf("took %s, over max_seconds %v", result.Duration.Round(time.Millisecond), spec.MaxSeconds))
	}
	return failures
}
