package query

import (
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/netbox"
)

func FuzzTokenize(f *testing.F) {
	for _, seed := range []string{"SELECT 'it''s', [a b], \"x\" /* ; */ -- ;", "'", "/*", "a.b NOT IN ('x',", "ip_within(host(a.b), c.d) ip_within(\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		st := &statement{text: text, tokens: tokenize(text), catalog: new(netbox.Catalog)}
		for i, tok := range st.tokens {
			st.tokens.comparedWith(i)
			st.tokens.defines(tok.text)
		}
		if got := st.plannable(false); got != text && !st.tokens.has("ip_within", "has") {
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
