package query

import (
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func FuzzTokenize(f *testing.F) {
	for _, seed := range []string{"SELECT 'it''s', [a b], \"x\" /* ; */ -- ;", "'", "/*", "a.b NOT IN ('x',", "ip_within(\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		st := &statement{text: text, tokens: tokenize(text)}
		for i, tok := range st.tokens {
			st.tokens.comparedWith(i)
			st.tokens.defines(tok.text)
		}
		if got := st.plannable(); len(got) != len(text) || strings.ToUpper(got) != strings.ToUpper(text) {
			t.Errorf("%q became %q", text, got)
		}
		if strings.ContainsRune(text, 0) {
			return
		}
		if got := tokenize("x=" + sqlite3.Quote(text) + ";"); len(got) != 4 || got[2].text != text {
			t.Errorf("%q as a literal gives %v", text, got)
		}
	})
}
