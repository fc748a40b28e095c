package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/permission"
)

// A value is part of a JSON document that knows where it was written. Asking it
// for a type that it does not have reports a problem and gives the zero value.
type value struct {
	json gjson.Result
	name string // its key, or its list's
	doc  *document
}

type document struct {
	*report
	path, text string
	firstLine  int
}

func (r *report) readJSON(path string) (value, bool) {
	text, ok := r.read(path)
	if !ok {
		return value{}, false
	}
	return r.parseJSON(path, text)
}

func (r *report) parseJSON(path, text string) (value, bool) {
	if strings.TrimSpace(text) == "" {
		return value{}, false
	}
	doc := &document{report: r, path: path, text: text, firstLine: 1}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		r.fail(&Problem{path, doc.line(int(syntax.Offset) - 1), syntax.Error() + " (JSON has no comments or trailing commas)"})
		return value{}, false
	}
	root := value{json: gjson.Parse(text), name: "the file", doc: doc}
	return root, root.is(root.json.IsObject(), "an object")
}

func (d *document) line(offset int) int {
	return d.firstLine + strings.Count(d.text[:min(max(offset, 0), len(d.text))], "\n")
}

func (v value) problem(format string, args ...any) *Problem {
	return &Problem{v.doc.path, v.doc.line(v.json.Index), v.name + ": " + fmt.Sprintf(format, args...)}
}

func (v value) errorf(format string, args ...any) { v.doc.fail(v.problem(format, args...)) }
func (v value) warnf(format string, args ...any)  { v.doc.warn(v.problem(format, args...)) }

func (v value) set() bool { return v.json.Type != gjson.Null }

// is reports whether v is set and ok. Being set and not ok is a problem.
func (v value) is(ok bool, want string) bool {
	if v.set() && !ok {
		v.errorf("want %s", want)
	}
	return v.set() && ok
}

// entries yields an object's members in order.
func (v value) entries() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if !v.is(v.json.IsObject(), "an object") {
			return
		}
		seen := map[string]bool{}
		for key, member := range v.json.ForEach {
			entry := value{member, key.Str, v.doc}
			if seen[key.Str] {
				entry.errorf("the key is there twice, and one would be lost")
			}
			if seen[key.Str] = true; !yield(key.Str, entry) {
				return
			}
		}
	}
}

// An object is a value's members by key. A missing one is a value that is not set.
type object map[string]value

// object returns the members with known keys, and reports the rest.
func (v value) object(known ...string) object {
	members := object{}
	for key, member := range v.entries() {
		members.add(key, member, known)
	}
	return members
}

// add takes a key that is nearly a known one for a slip, which could cost a
// guard, and any other for a feature that we lack.
func (o object) add(key string, v value, known []string) {
	switch near := suggest.Nearest(key, known); {
	case near == key && key != "":
		o[key] = v
	case near != "" && len(key) <= len(near)+1 && len(key) >= len(near)-1 && strings.EqualFold(key[:1], near[:1]):
		v.errorf("unknown key; did you mean %q?", near)
	default:
		v.warnf("this setting is not supported")
	}
}

// get returns one member, and has no opinion on the rest.
func (v value) get(key string) value {
	for name, member := range v.entries() {
		if name == key {
			return member
		}
	}
	return value{}
}

func (v value) items() []value {
	var items []value
	if v.is(v.json.IsArray(), "a list") {
		for _, item := range v.json.ForEach {
			items = append(items, value{item, v.name, v.doc})
		}
	}
	return items
}

// text also takes a number or a boolean, as people write them in env and args.
func (v value) text() string {
	if !v.is(v.json.Type != gjson.JSON, "text") {
		return ""
	}
	return v.json.String()
}

func (v value) texts() []string {
	var texts []string
	for _, item := range v.items() {
		texts = append(texts, item.text())
	}
	return texts
}

func (v value) bool() bool {
	word := strings.ToLower(v.json.String())
	yes := slices.Contains([]string{"true", "yes", "on"}, word)
	return v.is(yes || slices.Contains([]string{"false", "no", "off"}, word), "true or false") && yes
}

func (v value) positive() float64 {
	if !v.is(v.json.Type == gjson.Number && v.json.Num > 0 && v.json.Num < 1<<32, "a number above zero") {
		return 0
	}
	return v.json.Num
}

func (v value) duration(unit time.Duration) time.Duration {
	return time.Duration(v.positive() * float64(unit))
}

// words returns the items of a list, or of a text that holds several.
func (v value) words(splitAtSpaces bool) []value {
	if v.json.Type != gjson.String {
		return v.items()
	}
	var words []value
	for _, text := range splitList(v.json.Str, splitAtSpaces) {
		word := v
		word.json.Str = text
		words = append(words, word)
	}
	return words
}

// splitList splits at commas, and perhaps spaces, that are outside brackets.
func splitList(text string, atSpaces bool) []string {
	var (
		items        []string
		depth, start int
	)
	for i, r := range text + "," {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case i == len(text), depth <= 0 && (r == ',' || atSpaces && r < unicode.MaxASCII && unicode.IsSpace(r)):
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

// parseRules reads permission rules whose "/path" patterns start at root.
func parseRules(items []value, root string, allow bool) []permission.Rule {
	var rules []permission.Rule
	for _, item := range items {
		rule, err := permission.ParseRule(item.text())
		if err == nil && allow {
			err = permission.Policy{Allow: []permission.Rule{rule}}.Validate()
		}
		if err != nil {
			item.errorf("%v", err)
			continue
		}
		rule.Root = root
		rules = append(rules, rule)
	}
	return rules
}
