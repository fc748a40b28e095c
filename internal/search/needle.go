package search

import (
	"bytes"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// A needle is text that a matching line must hold. It is found by its rarest
// byte, which the processor scans for far faster than any automaton runs.
type needle struct {
	text     []byte
	foldCase bool
	rare     byte
	offset   int // of rare in text
}

// commonBytes lists the bytes of source code and English from the most frequent.
const commonBytes = " e\tt0rnaisoc,lx.d/u_p1f()m=g\"hv2SAbTE:yRC{}I6P4O83MNDLw-5Fk*[]VB79UG"

// frequency is roughly how many in a thousand bytes are c.
func frequency(c byte) int {
	rank := strings.IndexByte(commonBytes, c)
	if rank < 0 {
		return 1
	}
	return 300 / (rank + 3)
}

// maxCost is the frequency of false starts at which needles stop being faster than the automaton.
const maxCost = 120

func cost(needles []needle) int {
	if len(needles) == 0 {
		return maxCost
	}
	total := 0
	for _, n := range needles {
		total += 4 + frequency(n.rare)*(1+8/(len(n.text)*len(n.text))) // a short text also passes more lines on
	}
	return total
}

func cheaper(a, b []needle) []needle {
	if cost(b) < cost(a) {
		return b
	}
	return a
}

// required returns needles of which every match holds at least one, or nil if there are no useful ones.
func required(re *syntax.Regexp) []needle {
	var best []needle
	switch re.Op {
	case syntax.OpLiteral:
		foldCase := re.Flags&syntax.FoldCase != 0
		// Only ASCII is folded here, and K and S each have a third form outside it.
		for text := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool {
			return r == utf8.RuneError || foldCase && (r >= utf8.RuneSelf || strings.ContainsRune("kKsS", r))
		}) {
			for offset := range len(text) {
				best = cheaper(best, needlesAt(text, offset, foldCase))
			}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			best = cheaper(best, required(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			needles := required(sub)
			if needles == nil {
				return nil
			}
			best = append(best, needles...)
		}
	default:
	}
	return cheaper(nil, best)
}

func needlesAt(text string, offset int, foldCase bool) []needle {
	n := needle{text: []byte(text), foldCase: foldCase, rare: text[offset], offset: offset}
	if lower := n.rare | 0x20; foldCase && 'a' <= lower && lower <= 'z' {
		other := n
		other.rare ^= 0x20
		return []needle{n, other}
	}
	return []needle{n}
}

// index returns where the needle next starts, at or after from, or len(data).
func (n *needle) index(data []byte, from int) int {
	for start := from; start+len(n.text) <= len(data); start++ {
		skip := bytes.IndexByte(data[start+n.offset:], n.rare)
		if start += skip; skip < 0 || start+len(n.text) > len(data) {
			break
		}
		found := data[start : start+len(n.text)]
		if found[0]|0x20 == n.text[0]|0x20 && (bytes.Equal(found, n.text) || n.foldCase && bytes.EqualFold(found, n.text)) {
			return start
		}
	}
	return len(data)
}
