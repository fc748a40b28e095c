package agentfile

import "encoding/json"

// Evaluations say how test cases are graded.
type Evaluations struct {
	// Model is the judge for metrics that name none.
	Model   *Model   `yaml:"model"`
	Metrics []Metric `yaml:"metrics"`
	// Optimizer configures HoloDeck's prompt optimizer, which Ferrule does not have.
	Optimizer map[string]any `yaml:"optimizer" is:"inert"`
}

// A Metric grades a reply.
type Metric struct {
	// Type follows from metric, criteria, metric_type, grader or command if it is left out.
	Type        string   `yaml:"type,omitempty" enum:"standard,geval,rag,code"`
	Name        string   `yaml:"name,omitempty"`
	Enabled     bool     `yaml:"enabled" default:"true"`
	Threshold   *float64 `yaml:"threshold,omitempty"`
	FailOnError bool     `yaml:"fail_on_error,omitempty"`
	// Model is the judge.
	Model *Model `yaml:"model,omitempty"`

	// Metric names a standard metric.
	Metric string `yaml:"metric,omitempty"`
	// ResponsePath grades one value of a JSON reply, such as items[0].name.
	ResponsePath              string   `yaml:"response_path,omitempty"`
	CaseInsensitive           bool     `yaml:"case_insensitive,omitempty"`
	StripPunctuation          bool     `yaml:"strip_punctuation,omitempty"`
	StripWhitespace           bool     `yaml:"strip_whitespace,omitempty"`
	AcceptPercent             bool     `yaml:"accept_percent,omitempty"`
	AcceptThousandsSeparators bool     `yaml:"accept_thousands_separators,omitempty"`
	AbsoluteTolerance         *float64 `yaml:"absolute_tolerance,omitempty" range:"0.."`
	RelativeTolerance         float64  `yaml:"relative_tolerance,omitempty" range:"0.."`
	// Values are the texts that contains looks for. Unset, it is the ground truth.
	Values []string `yaml:"values,omitempty"`
	// Pattern is what regex looks for, anywhere in the reply.
	Pattern string `yaml:"pattern,omitempty"`
	// Schema is what json_schema holds the reply to.
	Schema json.RawMessage `yaml:"schema,omitempty" is:"schema"`

	Scale          int    `yaml:"scale,omitempty" is:"inert"`
	RetryOnFailure int    `yaml:"retry_on_failure,omitempty" is:"inert"`
	TimeoutMS      int    `yaml:"timeout_ms,omitempty" is:"inert"`
	CustomPrompt   string `yaml:"custom_prompt,omitempty" is:"inert"`

	// Criteria say what a G-Eval judge looks for.
	Criteria         string   `yaml:"criteria,omitempty"`
	EvaluationSteps  []string `yaml:"evaluation_steps,omitempty"`
	EvaluationParams []string `yaml:"evaluation_params,omitempty" enum:"input,actual_output,expected_output,context,retrieval_context"`
	StrictMode       bool     `yaml:"strict_mode,omitempty"`

	// MetricType names a retrieval metric.
	MetricType    string `yaml:"metric_type,omitempty" enum:"faithfulness,answer_relevancy,contextual_relevancy,contextual_precision,contextual_recall"`
	IncludeReason bool   `yaml:"include_reason,omitempty" default:"true"`

	// Grader is a Python callable, as module.path:name.
	Grader string `yaml:"grader,omitempty"`
	// Command is a program that grades: it reads the turn as JSON, and prints its verdict.
	Command string   `yaml:"command,omitempty"`
	Args    []string `yaml:"args,omitempty"`
}

// A TestCase is one prompt, or several turns of one session.
type TestCase struct {
	Name  string `yaml:"name,omitempty"`
	Turn  `yaml:",inline"`
	Turns []Turn `yaml:"turns,omitempty"`
}

// A Turn is a prompt and what should come of it.
type Turn struct {
	Input            string         `yaml:"input,omitempty"`
	GroundTruth      string         `yaml:"ground_truth,omitempty"`
	RetrievalContext []string       `yaml:"retrieval_context,omitempty"`
	ExpectedTools    []ExpectedTool `yaml:"expected_tools,omitempty"`
	Files            []Attachment   `yaml:"files,omitempty"`
	// ToolsInOrder requires the expected tools to be called in the order listed.
	ToolsInOrder bool `yaml:"tools_in_order,omitempty"`
	// ForbiddenTools are calls that fail the turn.
	ForbiddenTools []ExpectedTool `yaml:"forbidden_tools,omitempty"`
	// ExpectedRows are the rows of a table that a tool must show, each a list of cells or one cell.
	ExpectedRows json.RawMessage `yaml:"expected_rows,omitempty"`
	// RowsInOrder requires the table's rows to be in the order listed.
	RowsInOrder bool `yaml:"rows_in_order,omitempty"`
	// MaxCostUSD, MaxTurns (model calls) and MaxSeconds fail a turn that takes more.
	MaxCostUSD float64 `yaml:"max_cost_usd,omitempty" is:"positive"`
	MaxTurns   int     `yaml:"max_turns,omitempty" is:"positive"`
	MaxSeconds float64 `yaml:"max_seconds,omitempty" is:"positive"`
	// Evaluations replace the case's or the agent's metrics.
	Evaluations []Metric `yaml:"evaluations,omitempty"`
	// TurnConfig is handed to code graders.
	TurnConfig map[string]any `yaml:"turn_config,omitempty"`
}

// An ExpectedTool is a call that a turn must make.
type ExpectedTool struct {
	// Name matches any tool whose name contains it.
	Name string `yaml:"name" is:"required,short"`
	// Args are literals, {fuzzy: TEXT} or {regex: PATTERN}, by argument.
	Args map[string]any `yaml:"args,omitempty"`
	// Count is the least number of matching calls.
	Count int `yaml:"count,omitempty" default:"1" range:"1.."`
}

// An Attachment is a file that is put before a test's input.
type Attachment struct {
	Path        string `yaml:"path,omitempty" is:"path,short"`
	URL         string `yaml:"url,omitempty"`
	Type        string `yaml:"type,omitempty" enum:"image,pdf,text,excel,word,powerpoint,csv"`
	Description string `yaml:"description,omitempty"`
	Pages       []int  `yaml:"pages,omitempty" range:"1.."`
	Sheet       string `yaml:"sheet,omitempty"`
	Range       string `yaml:"range,omitempty"`
	Cache       *bool  `yaml:"cache,omitempty"`
}
