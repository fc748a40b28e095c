package render

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/ferrule/ferrule"
)

// CSV writes a table for a spreadsheet. Text that one would take for a formula
// gets a leading apostrophe.
func CSV(w io.Writer, t *ferrule.Table) error {
	out := csv.NewWriter(w)
	record := make([]string, len(t.Columns))
	for c, name := range t.Columns {
		record[c] = csvField(name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for _, row := range t.Rows {
		record = record[:0]
		for _, cell := range row {
			record = append(record, csvField(cell))
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func csvField(cell any) string {
	text := Clean(Value(cell))
	if start := strings.TrimSpace(text); !isNumber(cell) && start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + text
	}
	return text
}

// JSON writes a table as an array of objects, with keys in the order of the
// columns. A repeated column name gets a number, so that no value is lost.
func JSON(w io.Writer, t *ferrule.Table) error {
	keys, taken := make([][]byte, len(t.Columns)), map[string]bool{}
	for c, name := range t.Columns {
		key := name
		for n := 2; taken[key]; n++ {
			key = fmt.Sprintf("%s_%d", name, n)
		}
		taken[key] = true
		keys[c], _ = json.Marshal(key) // a string always marshals
	}
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	line := []byte("[")
	for r, row := range t.Rows {
		if r > 0 {
			line = append(line, ',')
		}
		line = append(line, "\n  {"...)
		for c, cell := range row {
			value, err := json.Marshal(cell)
			if err != nil {
				return fmt.Errorf("row %d, column %s: %w", r+1, t.Columns[c], err)
			}
			if c > 0 {
				line = append(line, ", "...)
			}
			line = append(append(append(line, keys[c]...), ": "...), value...)
		}
		_, _ = out.Write(append(line, '}'))
		line = line[:0]
	}
	if len(t.Rows) > 0 {
		line = append(line, '\n')
	}
	_, _ = out.Write(append(line, "]\n"...))
	return out.Flush()
}

var markdownEscaper = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "~", `\~`, "[", `\[`, "]", `\]`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;", "\n", " ")
})

// EscapeMarkdown returns text, on one line, that Markdown shows as it is.
func EscapeMarkdown(text string) string {
	words := strings.Split(markdownEscaper().Replace(Clean(text)), " ")
	for i, word := range words {
		// An underscore inside a word, as in most column names, is already plain.
		if strings.Trim(word, `_.,;:!?()"'`) != strings.Trim(word, `.,;:!?()"'`) {
			words[i] = strings.ReplaceAll(word, "_", `\_`)
		}
	}
	return strings.Join(words, " ")
}

// MarkdownTable returns a table in GitHub's Markdown, with its links.
func MarkdownTable(t *ferrule.Table) string {
	var out strings.Builder
	for _, name := range t.Columns {
		out.WriteString("| " + EscapeMarkdown(name) + " ")
	}
	out.WriteString("|\n" + strings.Repeat("| --- ", len(t.Columns)) + "|\n")
	for r, row := range t.Rows {
		links := Screen{Links: true}.links(t, r)
		for c, cell := range row {
			text := EscapeMarkdown(Value(cell))
			if link := linkAt(links, c); link != "" && text != "" {
				text = "[" + text + "](<" + link + ">)"
			}
			out.WriteString("| " + text + " ")
		}
		out.WriteString("|\n")
	}
	return out.String()
}
