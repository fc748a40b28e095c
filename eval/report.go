package eval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/redact"
)

// A Status is the verdict on a turn or a case.
type Status string

// The statuses, from best to worst. The last two are errors: they say nothing of the agent's quality.
const (
	Passed   Status = "passed"
	Failed   Status = "failed"
	Ungraded Status = "ungraded" // a metric could not be computed
	NotRun   Status = "not_run"  // the provider, the recording, a toolset or an attached file failed
)

func worse(a, b Status) Status {
	order := []Status{Passed, Failed, Ungraded, NotRun}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

// A Report is the outcome of a suite on one model. Its JSON has HoloDeck's field names.
type Report struct {
	Agent   string    `json:"agent_name"`
	Path    string    `json:"agent_config_path"`
	Model   string    `json:"model"`
	Time    time.Time `json:"timestamp"`
	Repeat  int       `json:"repeat"`
	Summary Summary   `json:"summary"`
	// Replayed means that costs are those of the recording, and that times leave out the model.
	Replayed bool        `json:"replayed,omitempty"`
	Baseline *Comparison `json:"baseline,omitempty"`
	Cases    []*Case     `json:"results"` // one for each attempt
}

// A Summary counts attempts.
type Summary struct {
	Total  int `json:"total_tests"`
	Passed int `json:"passed"`
	Failed int `json:"failed"` // all that did not pass
	Errors int `json:"errors"` // those of Failed that were not run or not graded
	// PassRate is from 0 to 100, as is its 95% confidence interval.
	PassRate float64    `json:"pass_rate"`
	Interval [2]float64 `json:"pass_rate_interval"`

	MS     int64 `json:"total_duration_ms"` // the sum of the cases' times
	WallMS int64 `json:"wall_time_ms"`
	Spend
	JudgeCost     float64 `json:"judge_cost_usd"`
	JudgeUnpriced bool    `json:"judge_unpriced,omitempty"`

	// Every score counts in these, zeros and errors too.
	Evaluated map[string]int     `json:"metrics_evaluated"`
	Averages  map[string]float64 `json:"average_scores"`
	// Denied gives each tool that was not allowed to run, with how to allow it.
	Denied map[string]string `json:"denied_tools,omitempty"`
}

// Spend is what the agent used, without its judges.
type Spend struct {
	Tokens   Tokens  `json:"token_usage"`
	Cost     float64 `json:"cost_usd"`
	Unpriced bool    `json:"unpriced,omitempty"` // Cost leaves out a model whose price is unknown
}

// Tokens counts tokens. Prompt includes the cached ones.
type Tokens struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	CacheWrite int `json:"cache_creation_tokens"`
	CacheRead  int `json:"cache_read_tokens"`
}

func spendOf(s ferrule.Spend) Spend {
	u := s.Usage
	return Spend{Tokens{u.Prompt(), u.Output, u.Prompt() + u.Output, u.CacheWrite, u.CacheRead}, s.Cost, s.Unpriced}
}

func (s Spend) add(o Spend) Spend {
	a, b := s.Tokens, o.Tokens
	tokens := Tokens{a.Prompt + b.Prompt, a.Completion + b.Completion, a.Total + b.Total, a.CacheWrite + b.CacheWrite, a.CacheRead + b.CacheRead}
	return Spend{tokens, s.Cost + o.Cost, s.Unpriced || o.Unpriced}
}

// An Outcome is what a turn and a case have in common. A case's is the sum of its turns'.
type Outcome struct {
	Status        Status         `json:"status"`
	Passed        bool           `json:"passed"`
	GroundTruth   string         `json:"ground_truth,omitempty"`
	Files         []File         `json:"processed_files,omitempty"`
	ExpectedTools []string       `json:"expected_tools"`
	ToolNames     []string       `json:"tool_calls"`
	Calls         []Call         `json:"tool_invocations"` // in the order that the model made them
	ToolsMatched  *bool          `json:"tools_matched"`    // nil if nothing was expected or forbidden
	Metrics       []MetricResult `json:"metric_results"`
	Errors        []string       `json:"errors"`   // why there is no usable reply
	Failures      []string       `json:"failures"` // the tool checks and limits that were not met
	MS            int64          `json:"execution_time_ms"`
	Spend
}

// A Case is one attempt at a test case.
type Case struct {
	Name     string    `json:"test_name"` // unique among the cases of a suite
	Attempt  int       `json:"attempt"`   // from 1
	Time     time.Time `json:"timestamp"`
	Input    string    `json:"test_input"`
	Response string    `json:"agent_response"` // the last
	Outcome
	Turns []*Turn `json:"turns"`
}

// A Turn is one prompt and what came of it.
type Turn struct {
	Index      int    `json:"turn_index"`
	Input      string `json:"input"`
	Response   string `json:"response"`
	Model      string `json:"model,omitempty"` // the one that answered last
	ModelCalls int    `json:"model_calls"`
	Skipped    bool   `json:"skipped"`
	Outcome
	ToolMatches []ToolMatch `json:"arg_match_details,omitempty"`
}

// A File is an attachment as the model was shown it.
type File struct {
	Name    string `json:"original"`
	Text    string `json:"markdown_content,omitempty"`
	Warning string `json:"warning,omitempty"` // what part had no text to read
}

// A Call is one use of a tool.
type Call struct {
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
	Result string          `json:"result"`
	Bytes  int             `json:"bytes"`
	MS     int64           `json:"duration_ms"`
	Error  string          `json:"error,omitempty"`
	Denied bool            `json:"denied,omitempty"`
}

// A ToolMatch is what came of one entry of expected_tools.
type ToolMatch struct {
	Tool   string         `json:"expected_tool"`
	Args   map[string]any `json:"args_asserted"`
	Call   int            `json:"matched_call_index"` // -1 for none
	Reason string         `json:"unmatched_reason,omitempty"`
}

// A MetricResult is one metric's verdict. With an Error, the score is 0 and it has not passed.
type MetricResult struct {
	Name      string          `json:"metric_name"`
	Kind      string          `json:"kind"`
	Score     float64         `json:"score"`
	Threshold *float64        `json:"threshold"`
	Passed    bool            `json:"passed"`
	Scale     string          `json:"scale"`
	Reasoning string          `json:"reasoning,omitempty"`
	Error     string          `json:"error,omitempty"`
	Details   json.RawMessage `json:"details,omitempty"` // from a grader
	MS        int64           `json:"evaluation_time_ms"`
	Model     string          `json:"model_used,omitempty"`
	Cost      float64         `json:"cost_usd,omitempty"`
	Unpriced  bool            `json:"unpriced,omitempty"`
}

func newCase(name string, attempt int, began time.Time, turns []*Turn) *Case {
	c := &Case{Name: name, Attempt: attempt, Time: began.UTC(), Turns: turns, Outcome: emptyOutcome()}
	var inputs []string
	for _, t := range turns {
		if inputs = append(inputs, t.Input); !t.Skipped {
			c.Response, c.GroundTruth = t.Response, t.GroundTruth
		}
		c.Status, c.MS, c.Spend = worse(c.Status, t.Status), c.MS+t.MS, c.add(t.Spend)
		c.Files, c.ExpectedTools = append(c.Files, t.Files...), append(c.ExpectedTools, t.ExpectedTools...)
		c.ToolNames, c.Calls = append(c.ToolNames, t.ToolNames...), append(c.Calls, t.Calls...)
		if t.ToolsMatched != nil && (c.ToolsMatched == nil || *c.ToolsMatched) {
			c.ToolsMatched = t.ToolsMatched
		}
		for _, text := range t.Errors {
			c.Errors = append(c.Errors, c.label(t)+text)
		}
		for _, text := range t.Failures {
			c.Failures = append(c.Failures, c.label(t)+text)
		}
	}
	c.Input, c.Passed, c.Metrics = strings.Join(inputs, "\n---\n"), c.Status == Passed, meanMetrics(turns)
	return c
}

// emptyOutcome has lists that are [] in JSON, so that readers can range over them.
func emptyOutcome() Outcome {
	return Outcome{
		Status: Passed, ExpectedTools: []string{}, ToolNames: []string{}, Calls: []Call{},
		Metrics: []MetricResult{}, Errors: []string{}, Failures: []string{},
	}
}

func (c *Case) label(t *Turn) string {
	if len(c.Turns) == 1 {
		return ""
	}
	return fmt.Sprintf("[turn %d] ", t.Index)
}

// meanMetrics averages each metric over the turns. It passes only if it did in all of them.
func meanMetrics(turns []*Turn) []MetricResult {
	if len(turns) == 1 {
		return turns[0].Metrics
	}
	means := []MetricResult{}
	counts := map[string]float64{}
	for _, t := range turns {
		for _, r := range t.Metrics {
			counts[r.Name]++
			i := slices.IndexFunc(means, func(m MetricResult) bool { return m.Name == r.Name })
			if i < 0 {
				means = append(means, r)
				continue
			}
			m := means[i]
			if m.Passed || r.Error != "" { // keep the reason of the worst
				means[i] = r
			}
			means[i].Score, means[i].MS, means[i].Cost = m.Score+(r.Score-m.Score)/counts[r.Name], m.MS+r.MS, m.Cost+r.Cost
		}
	}
	return means
}

// Reasons says why the case did not pass, one cause to an entry.
func (c *Case) Reasons() []string {
	reasons := slices.Concat(c.Errors, c.Failures)
	for _, t := range c.Turns {
		if t.Skipped {
			reasons = append(reasons, c.label(t)+"skipped after an earlier error")
		}
		for _, r := range t.Metrics {
			if !r.Passed && r.Reasoning != noReply {
				reasons = append(reasons, c.label(t)+r.String())
			}
		}
	}
	return reasons
}

// String gives the name, score and reason.
func (r MetricResult) String() string {
	if r.Error != "" {
		return r.Name + " could not be computed: " + r.Error
	}
	text := fmt.Sprintf("%s %.3g", r.Name, r.Score)
	if r.Threshold != nil {
		text += fmt.Sprintf(" (needs %v)", *r.Threshold)
	}
	if r.Reasoning != "" {
		text += ": " + r.Reasoning
	}
	return text
}

// redact masks secrets wherever they are in the case.
func (c *Case) redact(r *redact.Redactor) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if masked := r.JSON(data); !slices.Equal(masked, data) {
		*c = Case{}
		return json.Unmarshal(masked, c)
	}
	return nil
}

func (r *Report) summarize() {
	s := Summary{
		Total: len(r.Cases), WallMS: time.Since(r.Time).Milliseconds(),
		Evaluated: map[string]int{}, Averages: map[string]float64{}, Denied: map[string]string{},
	}
	for _, c := range r.Cases {
		if c.Passed {
			s.Passed++
		} else if s.Failed++; c.Status != Failed {
			s.Errors++
		}
		s.MS, s.Spend = s.MS+c.MS, s.add(c.Spend)
		for _, m := range c.Metrics {
			s.Evaluated[m.Name]++
			s.Averages[m.Name] += m.Score
			s.JudgeCost, s.JudgeUnpriced = s.JudgeCost+m.Cost, s.JudgeUnpriced || m.Unpriced
		}
		for _, call := range c.Calls {
			if call.Denied && strings.Contains(call.Error, sideEffect) {
				s.Denied[call.Name] = "it is not marked read-only; give its entry read_only: true if it changes nothing, or pass --allow-side-effects"
			} else if call.Denied {
				s.Denied[call.Name] = strings.TrimSuffix(call.Error, ".") + "; see the agent's permissions, or pass --allowed-tools"
			}
		}
	}
	for name, count := range s.Evaluated {
		s.Averages[name] /= float64(count)
	}
	all := Tally{Passed: s.Passed, Total: s.Total}
	s.PassRate, s.Interval = all.Rate(), all.Interval()
	r.Summary = s
}

// Worst returns the worst status of any case.
func (r *Report) Worst() Status {
	status := Passed
	for _, c := range r.Cases {
		status = worse(status, c.Status)
	}
	return status
}
