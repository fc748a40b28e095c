package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
	"golang.org/x/text/cases"

	"github.com/ferrule/ferrule/eval/textscore"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/internal/suggest"
)

// A textMetric grades a reply with no model.
type textMetric func(reply, truth string, r *MetricResult) error

func similarity(score func(text, reference string) float64) textMetric {
	return func(reply, truth string, r *MetricResult) error {
		r.Score = score(reply, truth)
		return nil
	}
}

func (c *compiler) standard(field string, m *metric) {
	m.name, m.needsTruth = strings.ToLower(strings.TrimSpace(m.Metric.Metric)), true
	var grade textMetric
	switch m.name {
	case "groundedness", "relevance", "coherence", "fluency":
		c.quality(field, m)
		return
	case "equality":
		grade = m.equality
	case "numeric":
		grade = m.numeric
	case "bleu":
		grade = similarity(textscore.BLEU)
	case "rouge":
		grade = similarity(textscore.ROUGEL)
	case "meteor":
		grade = similarity(textscore.METEOR)
	case "f1_score", "f1":
		grade = similarity(textscore.F1)
	case "contains":
		grade, m.needsTruth = m.contains, len(m.Values) == 0
	case "regex":
		grade, m.needsTruth = c.regex(field+".pattern", m), false
	case "json_schema":
		grade, m.needsTruth = c.jsonSchema(field+".schema", m), false
	default:
		names := strings.Fields("equality numeric contains regex json_schema bleu rouge meteor f1_score groundedness relevance coherence fluency")
		c.Errorf(field+".metric", "%q is not a standard metric%s", m.Metric.Metric,
			cmp.Or(suggest.Hint(m.name, names), "; use one of "+strings.Join(names, ", ")))
	}
	if m.Threshold != nil && *m.Threshold > 1 {
		c.Warnf(field+".threshold", "can never be met: %s scores from 0 to 1", m.name)
	}
	m.Model = nil
	pick := c.responsePath(field, m)
	m.measure = func(_ context.Context, s *sample, r *MetricResult) error {
		if reply, ok := pick(s, r); ok {
			return grade(reply, s.turn.GroundTruth, r)
		}
		return nil
	}
}

var pathSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([A-Za-z_][\w-]*|\[\d+\])(\.[A-Za-z_][\w-]*|\[\d+\])*$`)
})

// responsePath returns a function that finds the text to grade, or else fails the metric.
func (c *compiler) responsePath(field string, m *metric) func(*sample, *MetricResult) (string, bool) {
	if m.ResponsePath == "" {
		return func(s *sample, _ *MetricResult) (string, bool) { return s.turn.Response, true }
	}
	if !pathSyntax().MatchString(m.ResponsePath) {
		c.Errorf(field+".response_path", "%q is not a path such as answer, a.b or items[0].name", m.ResponsePath)
	}
	path := strings.TrimPrefix(strings.NewReplacer("[", ".", "]", "").Replace(m.ResponsePath), ".")
	return func(s *sample, r *MetricResult) (string, bool) {
		switch value := gjson.Get(s.turn.Response, path); {
		case !gjson.Valid(s.turn.Response):
			r.decide(false, "the reply is not JSON")
		case !value.Exists():
			r.decide(false, "the reply has no %s", m.ResponsePath)
		case value.Type == gjson.JSON:
			r.decide(false, "%s is not a single value", m.ResponsePath)
		case value.Type != gjson.String && value.Raw == s.turn.GroundTruth: // true may be written true or True
			return value.Raw, true
		default:
			return pythonText(value), true
		}
		return "", false
	}
}

// pythonText spells a value as Python's str does, which is what HoloDeck's files expect.
func pythonText(v gjson.Result) string {
	if v.Type == gjson.String {
		return v.Str
	}
	return pythonRepr(v)
}

func pythonRepr(v gjson.Result) string {
	var items []string
	switch {
	case v.Type == gjson.String:
		return "'" + v.Str + "'"
	case v.IsArray():
		for _, item := range v.Array() {
			items = append(items, pythonRepr(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case v.IsObject():
		for key, item := range v.ForEach {
			items = append(items, pythonRepr(key)+": "+pythonRepr(item))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return cmp.Or(map[string]string{"true": "True", "false": "False", "null": "None"}[v.Raw], v.Raw)
}

func (m *metric) normalize(text string) string {
	if m.CaseInsensitive {
		text = cases.Fold().String(text)
	}
	if m.StripPunctuation {
		text = textscore.StripPunctuation(text)
	}
	if m.StripWhitespace {
		text = strings.Join(strings.Fields(text), " ")
	}
	return text
}

func (m *metric) equality(reply, truth string, r *MetricResult) error {
	r.decide(m.normalize(reply) == m.normalize(truth), "got %.200q, want %.200q", reply, truth)
	return nil
}

func (m *metric) contains(reply, truth string, r *MetricResult) error {
	values := m.Values
	if len(values) == 0 {
		values = []string{truth}
	}
	reply = m.normalize(reply)
	missing := slices.DeleteFunc(slices.Clone(values), func(v string) bool { return strings.Contains(reply, m.normalize(v)) })
	r.decide(len(missing) == 0, "the reply lacks %.200q", missing)
	return nil
}

func (m *metric) numeric(reply, truth string, r *MetricResult) error {
	want, ok := parseNumber(truth, m.AcceptPercent, m.AcceptThousandsSeparators)
	if !ok {
		return fmt.Errorf("the ground_truth %.80q is not a number", truth)
	}
	got, ok := parseNumber(reply, m.AcceptPercent, m.AcceptThousandsSeparators)
	if !ok {
		r.decide(false, "the reply is not just a number: %q", render.Line(reply, 80))
		return nil
	}
	tolerance := max(*cmp.Or(m.AbsoluteTolerance, new(1e-6)), m.RelativeTolerance*math.Abs(want))
	r.decide(math.Abs(got-want) <= tolerance, "got %s, want %s", render.Value(got), render.Value(want))
	return nil
}

func parseNumber(text string, percent, separators bool) (float64, bool) {
	text, unit := strings.TrimSpace(text), 1.0
	if separators {
		text = strings.NewReplacer(",", "", "_", "", "\u00a0", "", "\u202f", "").Replace(text)
	}
	if number, ok := strings.CutSuffix(text, "%"); ok && percent {
		text, unit = strings.TrimSpace(number), 100
	}
	n, err := strconv.ParseFloat(text, 64)
	return n / unit, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func (c *compiler) regex(field string, m *metric) textMetric {
	if m.Pattern == "" {
		c.Errorf(field, "is required for regex; add it")
	}
	flags := ""
	if m.CaseInsensitive {
		flags = "(?i)"
	}
	pattern := c.pattern(field, m.Pattern, flags+"%s")
	return func(reply, _ string, r *MetricResult) error {
		r.decide(pattern.MatchString(reply), "nothing in the reply matches %s", m.Pattern)
		return nil
	}
}

// pattern compiles a regular expression inside a frame, such as anchors.
func (c *compiler) pattern(field, text, frame string) *regexp.Regexp {
	pattern, err := regexp.Compile(text)
	if err == nil {
		pattern, err = regexp.Compile(fmt.Sprintf(frame, text))
	}
	if err != nil {
		c.Errorf(field, "%v; use RE2 syntax, which has no lookarounds or backreferences", err)
	}
	return pattern
}

func (c *compiler) jsonSchema(field string, m *metric) textMetric {
	var schema jsonschema.Schema
	if m.Schema == nil {
		c.Errorf(field, "is required for json_schema; add it")
	}
	decodeErr := json.Unmarshal(m.Schema, &schema)
	if !strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = "" // the validator refuses drafts that it does not name
	}
	resolved, err := schema.Resolve(nil)
	if err = errors.Join(decodeErr, err); err != nil {
		c.Errorf(field, "%v", err)
	}
	return func(reply, _ string, r *MetricResult) error {
		var value any
		err := json.Unmarshal([]byte(reply), &value)
		if err == nil {
			err = resolved.Validate(value)
		}
		r.decide(err == nil, "the reply is not JSON that fits the schema: %v", err)
		return nil
	}
}
