package agentfile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/internal/suggest"
)

// A template is text with {{name}}, {{#if name}}…{{else}}…{{/if}} and
// {{#each name}}…{{this}}…{{/each}}, as HoloDeck documents for prompts. Other
// text in braces, and a tag after a backslash, stays as it is.
type template []piece

type piece struct {
	text  string
	name  string // of a value, perhaps with a path into it
	block string // "if" or "each"

	body, otherwise template
}

var templateTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\?\{\{\s*(#if\s+|#each\s+|/)?([A-Za-z_][\w.-]*)\s*\}\}`)
})

type templateParser struct {
	rest  string
	names []string
}

func parseTemplate(text string, names []string) (template, error) {
	p := &templateParser{rest: text, names: names}
	t, end, err := p.until(false)
	if err == nil && end != "" {
		err = fmt.Errorf("{{%s}} has no block to end; remove it", end)
	}
	return t, err
}

// until parses up to a tag that ends a block, and returns that tag's text.
func (p *templateParser) until(inLoop bool) (t template, end string, err error) {
	for {
		at := templateTag().FindStringIndex(p.rest)
		if at == nil {
			return append(t, piece{text: p.rest}), "", nil
		}
		m := templateTag().FindStringSubmatch(p.rest[at[0]:at[1]])
		t, p.rest = append(t, piece{text: p.rest[:at[0]]}), p.rest[at[1]:]
		mark, name := strings.TrimSpace(m[1]), m[2]
		root, _, _ := strings.Cut(name, ".")
		switch {
		case m[0][0] == '\\':
			t = append(t, piece{text: m[0][1:]})
		case mark == "/" || mark == "" && name == "else":
			return t, mark + name, nil
		case !slices.Contains(p.names, root) && (!inLoop || root != "this"):
			return nil, "", fmt.Errorf(`%s is not under parameters; add it there, or write \%[1]s to keep it as text%s`, m[0], suggest.Hint(root, p.names))
		case mark == "":
			t = append(t, piece{name: name})
		default:
			block, err := p.block(mark[1:], name, inLoop)
			if err != nil {
				return nil, "", err
			}
			t = append(t, block)
		}
	}
}

func (p *templateParser) block(kind, name string, inLoop bool) (b piece, err error) {
	b = piece{block: kind, name: name}
	var end string
	if b.body, end, err = p.until(inLoop || kind == "each"); end == "else" {
		b.otherwise, end, err = p.until(inLoop)
	}
	if err == nil && end != "/"+kind {
		err = fmt.Errorf("{{#%s %s}} is not closed; add {{/%[1]s}}", kind, name)
	}
	return b, err
}

// fill returns the text for the given arguments. What they hold is never read as a tag.
func (t template) fill(values map[string]json.RawMessage) string {
	var out strings.Builder
	t.write(&out, values, gjson.Result{})
	return out.String()
}

func (t template) write(out *strings.Builder, values map[string]json.RawMessage, this gjson.Result) {
	for _, p := range t {
		switch value := p.value(values, this); {
		case p.name == "":
			out.WriteString(p.text)
		case p.block == "":
			out.WriteString(asText(value))
		case slices.Contains([]string{"", "null", "false", "0", `""`, "[]"}, value.Get("@ugly").Raw):
			p.otherwise.write(out, values, this)
		case p.block == "if":
			p.body.write(out, values, this)
		default:
			for _, element := range value.Array() {
				p.body.write(out, values, element)
			}
		}
	}
}

func (p piece) value(values map[string]json.RawMessage, this gjson.Result) gjson.Result {
	root, path, deep := strings.Cut(p.name, ".")
	value := gjson.ParseBytes(values[root])
	if root == "this" && this.Exists() {
		value = this
	}
	if deep {
		return value.Get(path)
	}
	return value
}

// asText returns a string without its quotes, and a number with all its digits.
func asText(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}
