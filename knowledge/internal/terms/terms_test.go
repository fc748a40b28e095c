package terms

import (
	"slices"
	"strings"
	"testing"
)

func TestQueryFindsDocument(t *testing.T) {
	for _, tc := range []struct {
		query, text string
		found       bool // the text has every term of the query
	}{
		{"how do I restart the Router's links?", "restarting linked routers", true},
		{"cafe fi 12", "Café ﬁ １２", true},
		{"XE-0/0/1", "on edge1:xe\u20110/0/1.100,", true},
		{"xe-0/0/1", "xe-0/0/10 xe-0/1/0 0/0/1", false},
		{"10.1.2.3", "(10.1.2.3/24).", true},
		{"10.1.2.3", "10.1.2.1-10.1.2.3", true},
		{"10.1.2.3", "10.1.2.30 110.1.2.3 3.2.1.10", false},
		{"443", "10.1.2.3:443", true},
		{"2001:db8::1", "2001:DB8::1/64", true},
		{"AS", "the AS path", true},
		{"AS", "as it is", false},
		{"交换机", "重启交换机端口", true},
	} {
		document, _ := Document(tc.text)
		query, _ := Query(tc.query)
		missing := slices.ContainsFunc(query, func(term string) bool { return !slices.Contains(strings.Fields(document), term) })
		if len(query) == 0 || missing == tc.found {
			t.Errorf("%q in %q: query %q, document %q", tc.query, tc.text, query, document)
		}
	}
}

func TestIdentifiers(t *testing.T) {
	_, got := Query("is the well-known sw01 port xe-0/0/1 in vlan 100")
	if want := []string{"sw01", "xe-0/0/1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A text finds itself, in terms that FTS5's tokenizer leaves as they are.
func FuzzTerms(f *testing.F) {
	f.Add("a::/1 \"NEAR(x\" İ ß.é-1 中文 \xff _a_")
	f.Fuzz(func(t *testing.T, text string) {
		document, _ := Document(text)
		query, _ := Query(text)
		for _, term := range query {
			plain := !strings.ContainsFunc(term, func(r rune) bool {
				return r < 128 && !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789"+Joiners, r)
			})
			if !plain || !slices.Contains(strings.Split(document, " "), term) {
				t.Errorf("term %q of %q", term, document)
			}
		}
	})
}
