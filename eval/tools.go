package eval

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/render"
)

// A toolMatcher recognises the calls that an entry of expected_tools or forbidden_tools means.
type toolMatcher struct {
	agentfile.ExpectedTool
	args []argMatcher
}

type argMatcher struct {
	name, want string
	matches    func(gjson.Result) bool
}

func (c *compiler) toolMatchers(field string, specs []agentfile.ExpectedTool) (matchers []toolMatcher) {
	for i, spec := range specs {
		m := toolMatcher{ExpectedTool: spec}
		for _, name := range slices.Sorted(maps.Keys(spec.Args)) {
			want, _ := json.Marshal(spec.Args[name]) // it came from JSON
			m.args = append(m.args, argMatcher{name, string(want), c.argMatcher(fmt.Sprintf("%s[%d].args.%s", field, i, name), spec.Args[name])})
		}
		matchers = append(matchers, m)
	}
	return matchers
}

func (c *compiler) argMatcher(field string, want any) func(gjson.Result) bool {
	object, _ := want.(map[string]any)
	fuzzy, isFuzzy := object["fuzzy"]
	regex, isRegex := object["regex"]
	switch {
	case (isFuzzy || isRegex) && len(object) > 1:
		c.Errorf(field, "fuzzy or regex must be the only key of a matcher")
	case isFuzzy:
		return func(v gjson.Result) bool { return fuzzyEqual(pythonText(v), render.Value(fuzzy)) }
	case isRegex:
		pattern := c.pattern(field, render.Value(regex), `\A(?:%s)\z`)
		return func(v gjson.Result) bool { return pattern.MatchString(pythonText(v)) }
	}
	return func(v gjson.Result) bool { return reflect.DeepEqual(v.Value(), want) }
}

func fuzzyEqual(a, b string) bool {
	normalize := func(s string) string {
		return strings.Join(strings.Fields(strings.NewReplacer(",", "", "_", "", "\u202f", "").Replace(strings.ToLower(s))), " ")
	}
	a, b = normalize(a), normalize(b)
	x, isX := parseNumber(strings.ReplaceAll(a, " ", ""), true, false)
	y, isY := parseNumber(strings.ReplaceAll(b, " ", ""), true, false)
	return a == b || isX && isY && math.Abs(x-y) <= 1e-9
}

// find returns the places of the matching calls, and why the last near miss was one.
func (m toolMatcher) find(calls []Call) (places []int, miss string) {
next:
	for i, call := range calls {
		if !strings.Contains(call.Name, m.Name) {
			continue
		}
		args := gjson.ParseBytes(call.Args).Map()
		for _, arg := range m.args {
			if value, ok := args[arg.name]; !ok {
				miss = fmt.Sprintf("%s was called without %s", call.Name, arg.name)
				continue next
			} else if !arg.matches(value) {
				miss = fmt.Sprintf("%s was called with %s %.200s, want %s", call.Name, arg.name, value.Raw, arg.want)
				continue next
			}
		}
		places = append(places, i)
	}
	return places, miss
}

// checkTools holds the calls that the model asked for, whether or not they ran, to the turn's lists.
func (s *sample) checkTools() (failures []string) {
	t := s.turn
	called := "no tool was called"
	if len(t.Calls) > 0 {
		called = "the calls were " + strings.Join(t.ToolNames, ", ")
	}
	after := -1 // the last call that an earlier entry needed
	for _, m := range s.spec.expected {
		places, miss := m.find(t.Calls)
		inOrder := slices.DeleteFunc(slices.Clone(places), func(i int) bool { return i <= after })
		match := ToolMatch{Tool: m.Name, Args: m.Args, Call: -1}
		switch {
		case len(places) == 0 && miss != "":
			match.Reason = miss
		case len(places) == 0:
			match.Reason = fmt.Sprintf("expected a call of %s, but %s", m.Name, called)
		case len(places) < m.Count:
			match.Reason = fmt.Sprintf("expected %d matching calls of %s, got %d", m.Count, m.Name, len(places))
		case len(inOrder) < m.Count:
			match.Reason = fmt.Sprintf("%s was called out of order: %s", m.Name, called)
		default:
			if match.Call = inOrder[0]; s.spec.ToolsInOrder {
				after = inOrder[m.Count-1]
			}
		}
		if t.ToolMatches = append(t.ToolMatches, match); match.Reason != "" {
			failures = append(failures, match.Reason)
		}
	}
	for _, m := range s.spec.forbidden {
		if places, _ := m.find(t.Calls); len(places) >= m.Count {
			failures = append(failures, t.Calls[places[0]].Name+" was called, and is forbidden")
		}
	}
	if len(s.spec.expected)+len(s.spec.forbidden) > 0 {
		t.ToolsMatched = new(len(failures) == 0)
	}
	return failures
}
