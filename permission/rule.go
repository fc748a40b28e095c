package permission

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// A Rule names a tool, or some of its calls, in the Claude Agent SDK's syntax:
//
//	Bash(go test *)   Read(~/.ssh/**)   Edit(docs/**)   WebFetch(domain:go.dev)
//	Agent(reviewer)   mcp__github       mcp__github__get_*
//
// Make one with [ParseRule].
type Rule struct {
	Tool string // may hold "*"
	Spec string // the text in parentheses; empty covers every call

	// Root is the folder that a path pattern with one leading slash starts
	// from, usually the project that the rule came from. Empty means the
	// working directory.
	Root string
}

// ParseRule reads "Tool" or "Tool(specifier)".
func ParseRule(text string) (Rule, error) {
	r, err := parseRule(strings.TrimSpace(text))
	if err != nil {
		return Rule{}, fmt.Errorf("permission rule %q: %w", text, err)
	}
	return r, nil
}

// MustRules parses rules written in source code, and panics if one is malformed.
func MustRules(text ...string) []Rule {
	rules := make([]Rule, len(text))
	for i, t := range text {
		if err := rules[i].UnmarshalText([]byte(t)); err != nil {
			panic(err)
		}
	}
	return rules
}

func parseRule(text string) (Rule, error) {
	tool, spec, hasSpec := strings.Cut(text, "(")
	if tool == "" || strings.ContainsFunc(tool, func(c rune) bool { return !isNameChar(c) && c != '*' && c != '.' }) {
		return Rule{}, errors.New("want Tool or Tool(specifier), one rule at a time")
	}
	if hasSpec {
		var closed bool
		if spec, closed = strings.CutSuffix(spec, ")"); !closed {
			return Rule{}, errors.New(`it must end with ")"`)
		}
		if spec = strings.TrimSpace(spec); spec == "" {
			return Rule{}, fmt.Errorf("empty parentheses: write %s to cover every call", tool)
		}
	}
	r := Rule{Tool: tool, Spec: spec}
	if tool == "Task" { // the Agent tool's former name
		r.Tool = "Agent"
	}
	if spec == "*" {
		r.Spec = ""
	}
	return r, r.checkSpec()
}

func isNameChar(c rune) bool {
	return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' || c == '-'
}

// checkSpec refuses a specifier that could never match, so that no rule is ignored in silence.
func (r Rule) checkSpec() error {
	if r.Spec == "" {
		return nil
	}
	name, value, isParam := r.param()
	kind := r.kind()
	switch {
	case kind != use && value != "*" && slices.Contains([]string{"command", "file_path", "url"}, name):
		return fmt.Errorf("leave out %q", name+":")
	case kind == read || kind == write:
		return checkPathPattern(r.Spec)
	case kind == fetch && name == "domain":
		if value == "" || strings.ContainsAny(value, "/ ") || strings.Count(value, ":") == 1 {
			return errors.New("want a host alone, as in WebFetch(domain:example.com)")
		}
	case kind == fetch && name != "prompt":
		return errors.New("want WebFetch(domain:example.com)")
	case kind == use && !isParam && !r.takesSubject():
		return fmt.Errorf("want %s or %[1]s(parameter:value)", r.Tool)
	}
	return nil
}

// String returns the rule as [ParseRule] reads it. Root is not part of it.
func (r Rule) String() string {
	if r.Spec == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Spec + ")"
}

// MarshalText returns [Rule.String].
func (r Rule) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText calls [ParseRule].
func (r *Rule) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRule(string(text))
	return err
}

// Matches reports whether the rule covers any part of the call, or might.
// It reads the rule as a deny rule, which suits a filter in front of a guard.
// Only the directories of p are used.
func (r Rule) Matches(p Policy, req Request) bool {
	c := newCheck(p, req)
	_, m := c.restricted([]Rule{r})
	return m != no
}

// kind returns the kind of act that the rule's specifier describes.
func (r Rule) kind() kind {
	switch r.Tool {
	case "Bash":
		return run
	case "Read", "Glob", "Grep":
		return read
	case "Edit", "Write", "MultiEdit", "NotebookEdit":
		return write
	case "WebFetch":
		return fetch
	}
	return use
}

func (r Rule) takesSubject() bool { return r.Tool == "Agent" || r.Tool == "Skill" }

// names reports whether the rule's tool part covers tool.
func (r Rule) names(tool string) bool {
	if server, ok := strings.CutPrefix(r.Tool, "mcp__"); ok && !strings.Contains(server, "__") && wildcard(r.Tool+"__*", tool) {
		return true
	}
	return wildcard(r.Tool, tool)
}

// tooWide reports whether the tool part has a wildcard other than after an MCP server's name.
func (r Rule) tooWide() bool {
	head, _, star := strings.Cut(r.Tool, "*")
	server, isMCP := strings.CutPrefix(head, "mcp__")
	return star && (!isMCP || !strings.Contains(server, "__"))
}

// param splits a specifier of the form name:value.
func (r Rule) param() (name, value string, ok bool) {
	name, value, ok = strings.Cut(r.Spec, ":")
	if !ok || name == "" || strings.ContainsFunc(name, func(c rune) bool { return !isNameChar(c) }) {
		return "", "", false
	}
	return name, strings.TrimSpace(value), true
}

// matchesParam reports whether input has a top-level scalar that the specifier describes.
func (r Rule) matchesParam(input json.RawMessage) bool {
	name, want, ok := r.param()
	var fields map[string]json.RawMessage
	if !ok || json.Unmarshal(input, &fields) != nil {
		return false
	}
	for key, raw := range fields {
		var got string
		if json.Unmarshal(raw, &got) != nil {
			got = string(raw)
		}
		// encoding/json ignores the case of a key, so a tool would too.
		if strings.EqualFold(key, name) && wildcard(want, got) {
			return true
		}
	}
	return false
}

func (r Rule) matchesHost(host string) bool {
	name, pattern, _ := r.param()
	return name == "domain" && wildcard(normalHost(pattern), host)
}

// hostOf returns the host of a URL, or "" if it has none that rules can be compared with.
// Other scripts are left out because clients map some of their letters to ASCII.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsFunc(u.Host, func(c rune) bool { return c > unicode.MaxASCII || c == '*' }) {
		return ""
	}
	return normalHost(u.Hostname())
}

func normalHost(host string) string { return strings.ToLower(strings.TrimRight(host, ".")) }

// literals splits a pattern at each "*". A backslash before a star makes it plain.
func literals(pattern string) []string {
	var parts []string
	joined := false
	for part := range strings.SplitSeq(pattern, "*") {
		if joined {
			last := &parts[len(parts)-1]
			*last = strings.TrimSuffix(*last, `\`) + "*" + part
		} else {
			parts = append(parts, part)
		}
		joined = strings.HasSuffix(part, `\`)
	}
	return parts
}

// wildcard reports whether text matches a pattern in which "*" stands for any text.
func wildcard(pattern, text string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == text
	}
	parts := literals(pattern)
	text, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}
