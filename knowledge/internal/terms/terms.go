// Package terms turns text into the terms of keyword search.
//
// Words are lower-cased, stripped of accents and stemmed as English. Words
// joined by punctuation, such as xe-0/0/1.100, also give the joined runs that
// someone might look for: the whole, xe-0/0/1, 0/0/1 and so on. Scripts that put
// no spaces between words give each character and each pair.
package terms

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// Joiners are the characters besides letters and digits that a term may hold.
const Joiners = "-./:_@"

const (
	maxTerm  = 100 // in bytes; what is longer is encoded data
	maxParts = 12  // of a joined run
)

// Document returns the terms of texts, separated by spaces, and how many words they have.
func Document(texts ...string) (terms string, words int) {
	s := scanners.Get().(*scanner)
	defer scanners.Put(s)
	var b strings.Builder
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	b.Grow(size + size/8)
	for _, text := range texts {
		s.scan(text, func(term string, k kind) {
			b.WriteString(term)
			b.WriteByte(' ')
			if k <= fragment {
				words++
			}
		})
	}
	return b.String(), words
}

// Query returns the distinct terms to search for, and those among them that are
// identifiers: names with digits in them, which only an exact match will do for.
func Query(text string) (terms, identifiers []string) {
	s := scanners.Get().(*scanner)
	defer scanners.Put(s)
	s.scan(text, func(term string, k kind) {
		if k != fragment {
			terms = append(terms, term)
		}
		if k == identifier || k == code {
			identifiers = append(identifiers, term)
		}
	})
	slices.Sort(terms)
	slices.Sort(identifiers)
	return slices.Compact(terms), slices.Compact(identifiers)
}

type kind int

const (
	word       kind = iota
	code            // a word of letters and digits that stands alone, such as sw01
	fragment        // a number that means nothing without the next, as in 10.1.2.3
	joined          // several words
	identifier      // a whole run of joined words, with a digit
)

var scanners = sync.Pool{New: func() any { return &scanner{stems: map[string]string{}} }}

type scanner struct {
	stems map[string]string // by word as written; "" for a stop word
	parts []part
}

// A part is where one word of a run stands in the text.
type part struct {
	start, end      int
	digits, letters bool
}

func (s *scanner) scan(text string, emit func(string, kind)) {
	text = fold(text)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case unspaced(r):
			emit(text[i:i+size], word)
			if next, n := utf8.DecodeRuneInString(text[i+size:]); unspaced(next) {
				emit(text[i:i+size+n], joined)
			}
			i += size
		case inWord(r):
			i = s.readRun(text, i)
			s.emitWords(text, emit)
			s.emitJoined(text, emit)
		default:
			i += size
		}
	}
}

// readRun fills s.parts with the joined words from text[i] on, and returns where they end.
func (s *scanner) readRun(text string, i int) int {
	s.parts = s.parts[:0]
	for {
		p := part{start: i}
		for i < len(text) {
			r, size := utf8.DecodeRuneInString(text[i:])
			if !inWord(r) {
				break
			}
			if '0' <= r && r <= '9' {
				p.digits = true
			} else {
				p.letters = true
			}
			i += size
		}
		p.end = i
		s.parts = append(s.parts, p)
		joiner := joinerAt(text[i:])
		if next, _ := utf8.DecodeRuneInString(text[i+joiner:]); joiner == 0 || !inWord(next) {
			return i
		}
		i += joiner
	}
}

func joinerAt(s string) int {
	switch {
	case s == "" || s[0] == ' ' || strings.IndexByte(Joiners, s[0]) < 0:
		return 0
	case strings.HasPrefix(s, "::/"): // 2001:db8::/32
		return 3
	case strings.HasPrefix(s, "::"):
		return 2
	}
	return 1
}

func (s *scanner) emitWords(text string, emit func(string, kind)) {
	number := func(i int) bool { return 0 <= i && i < len(s.parts) && !s.parts[i].letters }
	for i, p := range s.parts {
		k := word
		if number(i) && (number(i-1) || number(i+1)) {
			k = fragment
		} else if len(s.parts) == 1 && p.digits && p.letters {
			k = code
		}
		if term := s.stem(text[p.start:p.end], p.digits); term != "" {
			emit(term, k)
		}
	}
}

// emitJoined emits each span of parts that starts and ends at an end of the run
// or where the joiner changes. So 10.1.2.3/24 gives 10.1.2.3 but not 10.1.2.
func (s *scanner) emitJoined(text string, emit func(string, kind)) {
	last := len(s.parts) - 1
	edge := func(i int) bool {
		return i == 0 || i == last || text[s.parts[i-1].end] != text[s.parts[i].end]
	}
	for i := range last {
		if !edge(i) {
			continue
		}
		digits := s.parts[i].digits
		for j := i + 1; j <= min(last, i+maxParts) && s.parts[j].end-s.parts[i].start <= maxTerm; j++ {
			digits = digits || s.parts[j].digits
			k := joined
			if digits && i == 0 && j == last {
				k = identifier
			}
			if edge(j) {
				emit(strings.ToLower(text[s.parts[i].start:s.parts[j].end]), k)
			}
		}
	}
}

func (s *scanner) stem(written string, digits bool) string {
	if len(written) > maxTerm {
		return ""
	}
	if digits {
		return strings.ToLower(written)
	}
	term, ok := s.stems[written]
	if ok {
		return term
	}
	written = strings.Clone(written) // lest the cache keep the whole text
	term = strings.ToLower(written)
	// AS, IS and IT in capitals are names.
	if acronym := len(written) == 2 && written == strings.ToUpper(written); !acronym && stopWords()[term] {
		term = ""
	} else {
		env := snowballstem.NewEnv(term)
		english.Stem(env)
		term = env.Current()
	}
	if len(s.stems) > 200_000 {
		clear(s.stems)
	}
	s.stems[written] = term
	return term
}

// stopWords leaves out words such as "up", "down" and "no", which carry meaning
// in technical text.
var stopWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for w := range strings.FieldsSeq(`a an and are as at be been being but by could did do does for from had has have
		he her his how i if in into is it its me my of on or our s she should so such than that the their them then there
		these they this those to was we were what when where which who whom why will with would you your`) {
		words[w] = true
	}
	return words
})

// fold removes accents and typographic variety, such as ligatures and full-width digits.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case 0x300 <= r && r <= 0x36f:
			return -1
		case r == '\u2010' || r == '\u2013' || r == '\u2212':
			return '-'
		}
		return r
	}, norm.NFKD.String(text)))
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !unspaced(r)
}

// unspaced includes Korean, whose words take their particles without a space.
func unspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}
