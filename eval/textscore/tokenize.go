package textscore

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// rewriter returns a function that applies pairs of pattern and replacement in
// order. The patterns are compiled on first use.
func rewriter(pairs ...string) func(string) string {
	patterns := sync.OnceValue(func() (all []*regexp.Regexp) {
		for i := 0; i < len(pairs); i += 2 {
			all = append(all, regexp.MustCompile(pairs[i]))
		}
		return all
	})
	return func(s string) string {
		for i, pattern := range patterns() {
			s = pattern.ReplaceAllString(s, pairs[2*i+1])
		}
		return s
	}
}

var split13a = rewriter(
	"[{-~[-`!-&(-+:-@/]", " $0 ",
	`([^0-9])([.,])`, "$1 $2 ",
	`([.,])([^0-9])`, " $1 $2",
	`([0-9])-`, "$1 - ",
)

// tokenize13a is the tokeniser of WMT's mteval-v13a.
func tokenize13a(s string) []string {
	s = strings.TrimRightFunc(s, unicode.IsSpace)
	for _, pair := range [][2]string{{"<skipped>", ""}, {"-\n", ""}, {"&quot;", `"`}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}} {
		s = strings.ReplaceAll(s, pair[0], pair[1])
	}
	return strings.Fields(split13a(" " + s + " "))
}

// NLTK finds sentences with a trained model. Here one ends at a full stop
// before a space, unless that follows an initial or a common abbreviation.
var markSentences = rewriter(
	`(?i)\b([a-z]|mrs?|ms|dr|st|vs|inc)\.\s+`, "$1.\x01",
	`([^.][.?!]["')\]”’]*)\s+`, "$1\x00",
	"\x01", " ",
)

var splitPunctuation = rewriter(
	"[«“‘„]|`+", " $0 ",
	`^"`, "``",
	"``", " $0 ",
	`([ (\[{<])("|'')`, "$1 `` ",
	`(?i)(^|[^\pL\pN_])'((?:re|ve|ll|m|t|s|d|n)\b)`, "$1\x01$2", // a clitic keeps its apostrophe
	`(^|[^\pL\pN_])'([\pL\pN_])`, "$1' $2",
	"\x01", "'",
	`([^.])\.([\])}>"'»”’ ]*)\s*$`, "$1 . $2 ",
	`([:,])(\D)`, " $1 $2",
	`[:,]$|\.{2,}|[;@#$%&?!\x{2012}-\x{2015}]`, " $0 ",
	`([^'])' `, "$1 ' ",
	`[*\][(){}<>]|--`, " $0 ",
	`[»”’]`, " $0 ",
	`''|"`, " '' ",
	`\s+|$`, " ",
	`([^' ])('[sSmMdD]?) `, "$1 $2 ",
	`([^' ])('ll|'LL|'re|'RE|'ve|'VE|n't|N'T) `, "$1 $2 ",
	`(?i)\b(?:(can)(not)|(d)('ye)|(gim|lem)(me)|(gon)(na)|(got)(ta)|(more)('n))\b`, " $1$3$5$7$9$11 $2$4$6$8$10$12 ",
	`(?i)\b(wan)(na) `, " $1 $2 ",
	`(?i)(?:^| )('t)(is|was)\b`, " $1 $2 ",
)

// tokenizeTreebank splits words by the Penn Treebank's conventions, as NLTK's word_tokenize does.
func tokenizeTreebank(s string) (words []string) {
	for sentence := range strings.SplitSeq(markSentences(s), "\x00") {
		words = append(words, strings.Fields(splitPunctuation(sentence))...)
	}
	return words
}
