package render

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"plain\n\ttext é":           "plain\n\ttext é",
		"\x1b[31mred\x1b[0m":        "red",
		"ls \x1b]0;; rm -rf x\x07":  "ls ]0;; rm -rf x",
		"over\rwritten\u202e\u009b": "overwritten",
		"raw \x9b byte":             "raw \uFFFD byte",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func sample() *ferrule.Table {
	return &ferrule.Table{
		Columns: []string{"name", "n", "name"},
		Rows:    [][]any{{"=cmd|<b>", int64(-12), "a long remark that must wrap"}, {"東京", nil, "_x_ a_b"}},
		Links:   [][]string{{"https://netbox.example/1"}, {"javascript:alert(1)"}},
	}
}

func TestTableFormats(t *testing.T) {
	var csv, json strings.Builder
	if CSV(&csv, sample()) != nil || JSON(&json, sample()) != nil {
		t.Fatal("could not write")
	}
	for _, c := range [][2]string{
		{Screen{}.Table(sample()), `
name        n  name
────────  ───  ────────────────────────────
=cmd|<b>  -12  a long remark that must wrap
東京           _x_ a_b
`},
		{csv.String(), `
name,n,name
'=cmd|<b>,-12,a long remark that must wrap
東京,,_x_ a_b
`},
		{json.String(), `
[
  {"name": "=cmd|\u003cb\u003e", "n": -12, "name_2": "a long remark that must wrap"},
  {"name": "東京", "n": null, "name_2": "_x_ a_b"}
]
`},
		{MarkdownTable(sample()), `
| name | n | name |
| --- | --- | --- |
| [=cmd\|&lt;b&gt;](<https://netbox.example/1>) | -12 | a long remark that must wrap |
| 東京 |  | \_x\_ a_b |
`},
	} {
		if diff := cmp.Diff(c[1][1:], c[0]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestTablesFitWithoutLosingText(t *testing.T) {
	for width := 16; width < 50; width++ {
		text := Screen{Width: width, Links: true}.Table(sample())
		for line := range strings.Lines(text) {
			if ansi.StringWidth(line) > width {
				t.Errorf("width %d: %q", width, line)
			}
		}
		for _, word := range []string{"remark", "wrap", "-12", "https://netbox.example/1"} {
			if !strings.Contains(text, word) || strings.Contains(text, "javascript") {
				t.Errorf("width %d: looking for %q in\n%s", width, word, text)
			}
		}
	}
}

func TestDisplaySaysWhenRowsAreMissing(t *testing.T) {
	if text := (Screen{}).Display(&ferrule.Display{Table: sample(), Rows: 900, Note: "as of May"}); !strings.HasSuffix(text, "2 of 900 rows · as of May\n") {
		t.Error(text)
	}
}
