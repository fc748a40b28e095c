package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// jsonValues parses one JSON value or a run of them, so that JSON and JSON Lines
// are both read under either name. Numbers keep their digits.
func jsonValues(text string) ([]any, error) {
	text = unfence(text)
	values, err := strictJSON(text)
	if err != nil {
		return strictJSON(standardJSON(text))
	}
	return values, nil
}

var looseJSON = sync.OnceValue(func() *regexp.Regexp {
	const comment = `//.*(?:\n|$)|/\*(?:[^*]|\*+[^*/])*\*+/`
	return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|NaN|-?Infinity|` + comment + `|,(?:\s|` + comment + `)*[\]}]`)
})

// standardJSON removes the comments and trailing commas that people type, and
// quotes or nulls the numbers that Python writes. Line numbers stay as they were.
func standardJSON(text string) string {
	return looseJSON().ReplaceAllStringFunc(text, func(s string) string {
		lines := strings.Repeat("\n", strings.Count(s, "\n"))
		switch s[0] {
		case '"':
			return s
		case 'N':
			return "null"
		case '/':
			return " " + lines
		case ',':
			return lines + s[len(s)-1:]
		}
		return `"` + s + `"`
	})
}

func strictJSON(text string) ([]any, error) {
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	var values []any
	for {
		var v any
		switch err := dec.Decode(&v); {
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			// The decoder's own offsets are inexact after the first value.
			at := int(dec.InputOffset())
			var syntax *json.SyntaxError
			if errors.As(json.Unmarshal([]byte(text[at:]), new(json.RawMessage)), &syntax) {
				at += max(int(syntax.Offset)-1, 0)
			}
			return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+strings.Count(text[:at], "\n"), err)
		}
		values = append(values, v)
	}
}

// readJSON lays the values out again with sorted keys and without escapes, a
// small record to a line, so that the text does not depend on the file's layout.
func readJSON(text string) (*Document, error) {
	values, err := jsonValues(text)
	if err != nil {
		return nil, err
	}
	var b strings.Builder
	for _, v := range values {
		writeJSON(&b, v, "")
		b.WriteByte('\n')
	}
	var d Document
	d.add(Block{Kind: Code, Text: clean(strings.TrimSpace(b.String()))})
	return &d, nil
}

func writeJSON(b *strings.Builder, v any, indent string) {
	const maxLine, maxIndent = 800, 16
	line := compactJSON(v)
	if len(line) <= maxLine || len(indent) >= maxIndent {
		b.WriteString(line)
		return
	}
	separator := "\n"
	member := func(label string, v any) {
		b.WriteString(separator + indent + "  " + label)
		writeJSON(b, v, indent+"  ")
		separator = ",\n"
	}
	switch v := v.(type) {
	case []any:
		b.WriteByte('[')
		for _, item := range v {
			member("", item)
		}
		b.WriteString("\n" + indent + "]")
	case map[string]any:
		b.WriteByte('{')
		for _, key := range slices.Sorted(maps.Keys(v)) {
			member(compactJSON(key)+": ", v[key])
		}
		b.WriteString("\n" + indent + "}")
	default:
		b.WriteString(line)
	}
}

func compactJSON(v any) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // what was decoded can be encoded
	return strings.TrimSuffix(b.String(), "\n")
}

// jsonText returns a value as it would stand in a cell.
func jsonText(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return strings.TrimSpace(clean(v))
	case json.Number:
		return v.String()
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = jsonText(item)
		}
		return strings.Join(items, ", ")
	}
	return clean(compactJSON(v))
}
