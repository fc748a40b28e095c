package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/render"
)

// significance is the chance below which a difference is not put down to noise.
const significance = 0.05

// A Tally counts the attempts at a case.
type Tally struct {
	Name   string `json:"name,omitempty"`
	Passed int    `json:"passed"`
	Total  int    `json:"total"`
}

// Rate returns the share that passed, from 0 to 100.
func (t Tally) Rate() float64 { return 100 * float64(t.Passed) / float64(max(t.Total, 1)) }

// Interval returns Wilson's 95% confidence interval for the rate.
func (t Tally) Interval() [2]float64 {
	const z = 1.959964
	k, n := float64(t.Passed), float64(t.Total)
	centre, spread := k+z*z/2, z*math.Sqrt(k*(n-k)/max(n, 1)+z*z/4)
	return [2]float64{max(0, 100*(centre-spread)/(n+z*z)), min(100, 100*(centre+spread)/(n+z*z))}
}

// Tallies returns a tally for each case, in order.
func (r *Report) Tallies() (tallies []Tally) {
	for _, c := range r.Cases {
		if len(tallies) == 0 || tallies[len(tallies)-1].Name != c.Name {
			tallies = append(tallies, Tally{Name: c.Name})
		}
		t := &tallies[len(tallies)-1]
		if t.Total++; c.Passed {
			t.Passed++
		}
	}
	return tallies
}

// A Comparison sets a run against an earlier one, case by case.
type Comparison struct {
	Time  time.Time `json:"timestamp"` // of the earlier run
	Model string    `json:"model"`

	// Before and After count the attempts at the cases that both runs have.
	Before  Tally    `json:"before"`
	After   Tally    `json:"after"`
	Changes []Change `json:"changes"`
	Missing []string `json:"missing,omitempty"` // cases that only the earlier run has

	// Regressed means that the whole fell by more than noise, that a case
	// regressed, or that a new case does not pass.
	Regressed bool   `json:"regressed"`
	Overall   string `json:"overall"` // better, worse, same, unknown or "within noise"
	Verdict   string `json:"verdict"` // the conclusion, in words
}

// A Change is a case whose pass rate differs, or which is new.
type Change struct {
	Name   string `json:"name"`
	Before Tally  `json:"before"`
	After  Tally  `json:"after"`
	Kind   string `json:"kind"` // regressed, improved, "within noise", new or "new and failing"
}

// Compare sets a run against a baseline.
//
// A case has regressed if it always passed and now never does, or if Fisher's
// exact test says so after allowing for the number of cases. The whole is
// judged by the same test taken over all cases together.
func Compare(baseline, run *Report) *Comparison {
	c := &Comparison{Time: baseline.Time, Model: baseline.Model, Changes: []Change{}}
	earlier := map[string]Tally{}
	// An error in the baseline says nothing of the agent, so it excuses no failure now.
	graded := slices.DeleteFunc(slices.Clone(baseline.Cases), func(c *Case) bool { return c.Status == NotRun || c.Status == Ungraded })
	for _, t := range (&Report{Cases: graded}).Tallies() {
		earlier[t.Name] = t
	}
	tallies := run.Tallies()
	whole := []float64{1} // the chance of each number of passes in the run, had nothing changed
	kinds := map[string]int{}
	for _, after := range tallies {
		before, known := earlier[after.Name]
		delete(earlier, after.Name)
		change := Change{Name: after.Name, Before: before, After: after, Kind: "within noise"}
		chances := passChances(before, after)
		fell, rose := tails(chances, after.Passed)
		switch gain := after.Rate() - before.Rate(); {
		case !known && after.Passed < after.Total:
			change.Kind = "new and failing"
		case !known:
			change.Kind = "new"
		case gain == -100, fell < significance/float64(len(tallies)):
			change.Kind = "regressed"
		case gain == 100, rose < significance/float64(len(tallies)):
			change.Kind = "improved"
		}
		if known {
			whole = convolve(whole, chances)
			c.Before.Passed, c.Before.Total = c.Before.Passed+before.Passed, c.Before.Total+before.Total
			c.After.Passed, c.After.Total = c.After.Passed+after.Passed, c.After.Total+after.Total
		}
		if !known || after.Rate() != before.Rate() {
			c.Changes = append(c.Changes, change)
			kinds[change.Kind]++
		}
	}
	for _, t := range baseline.Tallies() {
		if _, missing := earlier[t.Name]; missing {
			c.Missing = append(c.Missing, t.Name)
		}
	}
	fell, rose := tails(whole, c.After.Passed)
	c.Regressed = fell < significance || kinds["regressed"]+kinds["new and failing"] > 0
	switch c.Overall = "within noise"; {
	case c.After.Total == 0:
		c.Overall = "unknown"
	case fell < significance:
		c.Overall = "worse"
	case rose < significance:
		c.Overall = "better"
	case len(c.Changes) == 0:
		c.Overall = "same"
	}
	c.Verdict = c.describe(min(fell, rose), kinds)
	return c
}

func (c *Comparison) describe(p float64, kinds map[string]int) string {
	move := fmt.Sprintf("The pass rate went from %.1f%% to %.1f%%", c.Before.Rate(), c.After.Rate())
	var sentences []string
	switch {
	case c.After.Total == 0:
		sentences = append(sentences, "The runs have no graded case in common.")
	case c.Before.Rate() == c.After.Rate():
		sentences = append(sentences, fmt.Sprintf("The pass rate is unchanged at %.1f%%.", c.After.Rate()))
	case p < significance:
		sentences = append(sentences, fmt.Sprintf("%s, which is more than noise (p = %.2g).", move, p))
	default:
		sentences = append(sentences, fmt.Sprintf("%s, which is within noise (p = %.2g).", move, p))
	}
	if n := kinds["regressed"]; n > 0 {
		sentences = append(sentences, render.Count(n, "case")+" regressed.")
	}
	if n := kinds["new and failing"]; n > 0 {
		sentences = append(sentences, render.Count(n, "new case")+" did not pass.")
	}
	if n := len(c.Missing); n > 0 {
		sentences = append(sentences, render.Count(n, "case")+" of the earlier run did not run.")
	}
	return strings.Join(sentences, " ")
}

// passChances returns the chance that the later run has 0, 1, 2 and so on of a
// case's passes, if they fell among the attempts of both runs at random.
func passChances(before, after Tally) []float64 {
	logChoose := func(n, k int) float64 {
		whole, _ := math.Lgamma(float64(n + 1))
		chosen, _ := math.Lgamma(float64(k + 1))
		rest, _ := math.Lgamma(float64(n - k + 1))
		return whole - chosen - rest
	}
	passes := before.Passed + after.Passed
	chances := make([]float64, min(passes, after.Total)+1)
	for k := max(0, passes-before.Total); k < len(chances); k++ {
		chances[k] = math.Exp(logChoose(after.Total, k) + logChoose(before.Total, passes-k) - logChoose(before.Total+after.Total, passes))
	}
	return chances
}

func convolve(a, b []float64) []float64 {
	sum := make([]float64, len(a)+len(b)-1)
	for i, x := range a {
		for j, y := range b {
			sum[i+j] += x * y
		}
	}
	return sum
}

// tails returns the chances of at most and of at least n.
func tails(chances []float64, n int) (atMost, atLeast float64) {
	for k, chance := range chances {
		if k <= n {
			atMost += chance
		}
		if k >= n {
			atLeast += chance
		}
	}
	return atMost, atLeast
}
