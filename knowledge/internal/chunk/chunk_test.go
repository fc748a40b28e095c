package chunk

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/internal/document"
)

func split(t *testing.T, markdown string, opts Options) []Chunk {
	t.Helper()
	d, err := document.Read(t.Context(), "a.md", []byte(markdown), document.Selection{})
	if err != nil {
		t.Skip(err)
	}
	return Split(d, opts)
}

func TestSplit(t *testing.T) {
	for _, tc := range []struct {
		name, text string
		opts       Options
		want       []string
	}{
		{"headings", "intro\n# A\n## B\none\n\ntwo\n## Alone\n# C\nthree", Options{Size: 100}, []string{
			": intro", "A/B: one\n\ntwo", "A/Alone: Alone", "C: three",
		}},
		{"flat", "# A\none\n# B\ntwo", Options{Size: 100, Flat: true}, []string{"A: A\n\none\n\nB\n\ntwo"}},
		{"overlap", "One is here. Two is here. Three is here. Four is here.", Options{Size: 8, Overlap: 4}, []string{
			": One is here. Two is here.", ": Two is here. Three is here.", ": Three is here. Four is here.",
		}},
		{"table", "|a|b|\n|-|-|\n|1|one|\n|2|two|\n|3|six|", Options{Size: 7}, []string{
			": |a|b|\n|-|-|\n|1|one|\n|2|two|", ": |a|b|\n|-|-|\n|3|six|",
		}},
		{
			"contract", "ARTICLE II - FEES\nSection 2.1 Payment\n(a) Pay in 30 days, as\nSection 4 says.\n(1) by wire\n(b) No cash.",
			Options{Size: 100, Style: "legal_contract"}, []string{
				"ARTICLE II - FEES/Section 2.1 Payment/(a): (a) Pay in 30 days, as\nSection 4 says.",
				"ARTICLE II - FEES/Section 2.1 Payment/(a)/(1): (1) by wire",
				"ARTICLE II - FEES/Section 2.1 Payment/(b): (b) No cash.",
			},
		},
		{"depth", "Article 1\nSection 1\n(a) x\n(b) y", Options{Size: 100, Style: "legal_contract", Depth: 2}, []string{"Article 1/Section 1: (a) x\n(b) y"}},
		{"letter or numeral", "SEC. 2. FUNDS.\n(h) x\n(i) y\n(1) z\n(A) v\n(i) w", Options{Size: 100, Style: "us_legislative"}, []string{
			"SEC. 2. FUNDS./(h): (h) x", "SEC. 2. FUNDS./(i): (i) y", "SEC. 2. FUNDS./(i)/(1): (1) z",
			"SEC. 2. FUNDS./(i)/(1)/(A): (A) v", "SEC. 2. FUNDS./(i)/(1)/(A)/(i): (i) w",
		}},
		{"australian", "Part 1—Preliminary\nDivision 2 Terms\n(1) x\n(a) y", Options{Size: 100, Style: "au_legislative"}, []string{
			"Part 1—Preliminary/Division 2 Terms/(1): (1) x", "Part 1—Preliminary/Division 2 Terms/(1)/(a): (a) y",
		}},
		{"technical", "# Swap\n**Step 1: Drain**\nWait.\nWarning: hot\nStep 2: Pull the card", Options{Size: 100, Style: "technical"}, []string{
			"Swap/Step 1: Drain: Wait.", "Swap/Step 1: Drain/Warning: Warning: hot", "Swap/Step 2: Pull the card: Step 2: Pull the card",
		}},
		{"academic", "1. Method\n1.1 Data\n3.5 mg were given.", Options{Size: 100, Style: "academic"}, []string{"1. Method/1.1 Data: 3.5 mg were given."}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			for _, c := range split(t, tc.text, tc.opts) {
				got = append(got, strings.Join(c.Headings, "/")+": "+c.Text)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestNoWordIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // it must repeat
	gaps := []string{" ", " ", " ", ". ", "\n", "\n\n", "\n# ", "\n### ", "\n(a) ", "\nSection 1 ", "\n```\n", "|\n|-|\n|"}
	for range 500 {
		var text, found strings.Builder
		words := random.IntN(200)
		for i := range words {
			fmt.Fprintf(&text, "W%d;%s", i, gaps[random.IntN(len(gaps))])
		}
		opts := Options{Size: 5 + random.IntN(40), Overlap: random.IntN(20), Flat: random.IntN(2) == 0, Style: []string{"", "legal_contract"}[random.IntN(2)]}
		for _, c := range split(t, text.String(), opts) {
			fmt.Fprint(&found, c.Headings, c.Text)
		}
		for i := range words {
			if !strings.Contains(found.String(), fmt.Sprintf("W%d;", i)) {
				t.Fatalf("word %d of %q is lost with %+v", i, &text, opts)
			}
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("# a\nSEC. 1\n(i) 中文中文中文中文中文\n|a|\n|-|\n|b|", uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for style := range Styles() {
			opts := Options{Size: int(size) + 1, Overlap: 3, Flat: size%2 == 0, Style: style}
			for _, c := range split(t, text, opts) {
				title := len(c.Headings) > 0 && c.Text == c.Headings[len(c.Headings)-1]
				if !utf8.ValidString(c.Text) || c.Text == "" || len(c.Text) > opts.Size*BytesPerToken && !title {
					t.Errorf("chunk %q with %+v", c.Text, opts)
				}
			}
		}
	})
}
