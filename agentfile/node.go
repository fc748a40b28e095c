package agentfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// A node is a YAML value that knows where it was written. Nodes from several
// files merge into one tree, so a problem points into the file that caused it.
type node struct {
	position
	kind   nodeKind
	key    string  // in a mapping
	text   string  // of a scalar, as written
	quoted bool    // so it is text, whatever it looks like
	secret bool    // set once it has been read into a secret field
	items  []*node // of a list or a mapping
}

type nodeKind int

const (
	null nodeKind = iota
	scalar
	list
	mapping
)

// maxNodes bounds what aliases may expand to.
const maxNodes = 2_000_000

// Braces end a plain value inside [...] and {...}, so those of ${NAME} hide
// behind private-use characters while the text is parsed.
const hiddenOpen, hiddenClose = "\ue000", "\ue001"

var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)(:-[^{}\n]*)?\}`)
})

// parseYAML returns the document in text. A syntax error is a [Problems].
func parseYAML(file, text string, r *report) (*node, error) {
	text = reference().ReplaceAllStringFunc(text, strings.NewReplacer("{", hiddenOpen, "}", hiddenClose).Replace)
	c := converter{file: file, report: r, anchors: map[string]*node{}, unhide: strings.NewReplacer(hiddenOpen, "{", hiddenClose, "}")}
	parsed, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		p := Problem{File: file, Message: err.Error()}
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			p.Line, p.Message = syntax.GetToken().Position.Line, syntax.GetMessage()
		}
		p.Message = "not valid YAML: " + c.unhide.Replace(p.Message) + `; indent with spaces, and quote text that holds ": " or starts with a symbol`
		if before, _, found := strings.Cut(text, ":\u00a0"); found {
			p.Line, p.Message = 1+strings.Count(before, "\n"), "not valid YAML: a no-break space follows the colon, as in text copied from a web page; type a space instead"
		}
		return nil, Problems{p}
	}
	root := &node{position: position{file, 1}}
	for _, doc := range parsed.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		if n := c.convert(doc.Body); root.kind == null {
			root = n
		} else if n.kind != null {
			c.fail(n, `a second YAML document starts here; remove the "---" above it`)
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	return root, nil
}

type converter struct {
	file    string
	report  *report
	anchors map[string]*node
	unhide  *strings.Replacer
	count   int
	err     error
}

func (c *converter) fail(n *node, format string, args ...any) {
	if c.err == nil {
		c.err = Problems{{File: c.file, Line: n.line, Message: fmt.Sprintf(format, args...)}}
	}
}

func (c *converter) convert(from ast.Node) *node {
	n := &node{position: position{file: c.file}}
	if from == nil {
		return n
	}
	if token := from.GetToken(); token != nil {
		n.line = token.Position.Line
	}
	switch from := from.(type) {
	case *ast.NullNode, *ast.CommentGroupNode:
	case *ast.MappingNode:
		c.fillMapping(n, from.Values)
	case *ast.MappingValueNode:
		c.fillMapping(n, []*ast.MappingValueNode{from})
	case *ast.MappingKeyNode:
		return c.convert(from.Value)
	case *ast.SequenceNode:
		n.kind = list
		for _, value := range from.Values {
			n.items = append(n.items, c.convert(value))
		}
	case *ast.AnchorNode:
		n = c.convert(from.Value)
		c.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if c.anchors[name] == nil {
			c.fail(n, "*%s has no &%[1]s above it; quote text that starts with *", name)
			return n
		}
		return c.clone(c.anchors[name])
	case *ast.TagNode:
		n = c.convert(from.Value)
		n.quoted = from.Start.Value == "!!str"
		if !strings.HasPrefix(from.Start.Value, "!!") {
			c.fail(n, "the tag %s is not supported; quote text that starts with !", from.Start.Value)
		}
	case *ast.LiteralNode:
		n.kind, n.text, n.quoted = scalar, c.unhide.Replace(from.Value.Value), true
	case *ast.StringNode:
		n.kind, n.text = scalar, c.unhide.Replace(from.Value)
		n.quoted = from.Token.Indicator.String() == "QuotedScalar"
	default:
		n.kind, n.text = scalar, from.GetToken().Value
	}
	return n
}

func (c *converter) fillMapping(n *node, pairs []*ast.MappingValueNode) {
	n.kind = mapping
	var merged []*node
	index := map[string]int{}
	for _, pair := range pairs {
		value := c.convert(pair.Value)
		if pair.Key.IsMergeKey() {
			if merged = append(merged, value); value.kind == list {
				merged = append(merged, value.items...)
			}
			continue
		}
		key := c.convert(pair.Key)
		value.key, value.line = key.text, key.line
		if i, ok := index[value.key]; ok {
			c.report.problems = append(c.report.problems, Problem{
				File: c.file, Line: value.line, Field: value.key, Warning: true,
				Message: fmt.Sprintf("repeats the key on line %d and replaces it; remove one", n.items[i].line),
			})
			n.items[i] = value
			continue
		}
		index[value.key] = len(n.items)
		n.items = append(n.items, value)
	}
	for _, from := range merged {
		for _, value := range from.entries() {
			if _, ok := index[value.key]; !ok {
				index[value.key] = len(n.items)
				n.items = append(n.items, value)
			}
		}
	}
}

func (c *converter) clone(n *node) *node {
	copied := *n
	copied.items = nil
	if c.count++; c.count > maxNodes {
		c.fail(n, "aliases expand to more than %d values", maxNodes)
		return &copied
	}
	for _, it := range n.items {
		copied.items = append(copied.items, c.clone(it))
	}
	return &copied
}

// entries returns the values of a mapping, and none for any other node or nil.
func (n *node) entries() []*node {
	if n == nil || n.kind != mapping {
		return nil
	}
	return n.items
}

// elements is entries for a list.
func (n *node) elements() []*node {
	if n == nil || n.kind != list {
		return nil
	}
	return n.items
}

// get returns the value of a key, or nil if it is missing or null.
func (n *node) get(key string) *node {
	for _, value := range n.entries() {
		if value.key == key && value.kind != null {
			return value
		}
	}
	return nil
}

func (n *node) textOf(key string) string {
	if value := n.get(key); value != nil {
		return value.text
	}
	return ""
}

// set puts a copy of value in a mapping.
func (n *node) set(key string, value *node) {
	entry := *value
	entry.key = key
	n.items = n.without(key).items
	n.items = append(n.items, &entry)
}

// without returns a copy of a mapping that lacks a key.
func (n *node) without(key string) *node {
	return &node{kind: mapping, items: slices.DeleteFunc(slices.Clone(n.entries()), func(old *node) bool { return old.key == key })}
}

// fill gives a mapping, at every depth, the keys of base that it lacks.
func (n *node) fill(base *node) {
	if n == nil || n.kind != mapping {
		return
	}
	for _, value := range base.entries() {
		if own := n.get(value.key); own != nil {
			own.fill(value)
		} else {
			n.set(value.key, value)
		}
	}
}

// appendJSON appends the node as JSON with its keys in order, which a model
// follows when it fills a schema.
func (n *node) appendJSON(b []byte, textOf func(*node) string) []byte {
	switch n.kind {
	case null:
		return append(b, "null"...)
	case scalar:
		text := textOf(n)
		if !n.quoted {
			if truth, ok := parseBool(text); ok {
				return strconv.AppendBool(b, truth)
			}
			if _, ok := parseNumber(text); ok && json.Valid([]byte(text)) {
				return append(b, text...)
			}
		}
		return appendString(b, text)
	}
	brackets := map[nodeKind]string{list: "[]", mapping: "{}"}[n.kind]
	b = append(b, brackets[0])
	for i, it := range n.items {
		if i > 0 {
			b = append(b, ',')
		}
		if n.kind == mapping {
			b = append(appendString(b, it.key), ':')
		}
		b = it.appendJSON(b, textOf)
	}
	return append(b, brackets[1])
}

func appendString(b []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always marshals
	return append(b, quoted...)
}

func parseBool(text string) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

func parseNumber(text string) (float64, bool) {
	x, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}
