package chunk

import (
	"regexp"
	"strings"
	"sync"
)

// The patterns match the marker that opens a line. What follows must not be in
// lower case after a named marker, since "Section 4 applies" is only a sentence.
const (
	lowerLetter = `\([a-z]\)\s`
	upperLetter = `\([A-Z]\)\s`
	number      = `\(\d{1,3}[A-Z]?\)\s`
	lowerRoman  = `\([ivxl]+\)\s`
	upperRoman  = `\([IVXL]+\)\s`
	titled      = `(?:[.:]?\s*$|[.:]?\s*[-–—]|[.:]?\s+[^\p{Ll}\s])`
	label       = `\s+(?:\d+[A-Za-z]*(?:[.-]\d+)*|[IVXLC]+[A-Z]?|[A-Z])`
	decimalEnd  = `\.?\s+\p{Lu}`
)

// Styles returns the heading styles: for each, a pattern for each level.
func Styles() map[string][]string {
	return map[string][]string{
		"us_legislative": {
			`(?i:title)` + label + titled, `(?i:chapter)` + label + titled, `(?:(?i:sec\.|section)|§)` + label + titled,
			lowerLetter, number, upperLetter, lowerRoman, upperRoman,
		},
		"au_legislative": {
			`(?i:part)` + label + titled, `(?i:division)` + label + titled, `(?i:section)` + label + titled,
			number, lowerLetter, lowerRoman,
		},
		"academic": {
			`\d{1,2}` + decimalEnd, `\d+\.\d+` + decimalEnd, `\d+(?:\.\d+){2}` + decimalEnd, `\d{1,2}(?:\.\d{1,2}){3}` + decimalEnd,
		},
		"technical": {
			`(?i:step)` + label + `(?::|` + titled + `)`, `\d{1,2}\.\d+` + decimalEnd, `(?i:note)(?::|\s*$)`, `(?i:warning|caution)(?:[:!]|\s*$)`,
		},
		"legal_contract": {
			`(?i:article)` + label + titled, `(?i:section)` + label + titled, lowerLetter, number,
		},
	}
}

var compiledStyles = sync.OnceValue(func() map[string][]*regexp.Regexp {
	compiled := map[string][]*regexp.Regexp{}
	for name, patterns := range Styles() {
		for _, p := range patterns {
			compiled[name] = append(compiled[name], regexp.MustCompile(`^(?:`+p+`)`))
		}
	}
	return compiled
})

// An outline follows the numbering of one document.
type outline struct {
	levels  []*regexp.Regexp
	depth   int
	letters []byte // the last letter in brackets at each level
}

func newOutline(style string, depth int) *outline {
	if style == "" {
		return nil
	}
	levels := compiledStyles()[style]
	if depth == 0 {
		depth = len(levels)
	}
	return &outline{levels, depth, make([]byte, len(levels))}
}

// match returns the level that a line opens, from 1, or 0. The title is either
// the whole line or, where the line is a clause of the text, its marker.
func (o *outline) match(line string) (level int, title string, whole bool) {
	line = strings.TrimSpace(strings.ReplaceAll(line, "**", ""))
	for i, re := range o.levels {
		if !re.MatchString(line) {
			continue
		}
		level = i + 1
		// (i) is a letter after (h), and otherwise the numeral of a deeper level.
		if line[0] != '(' || o.letters[i] == line[1]-1 {
			break
		}
	}
	if level == 0 {
		return 0, "", false
	}
	o.letters[level-1] = line[1]
	clear(o.letters[level:])
	if level > o.depth {
		return 0, "", false
	}
	words := strings.Fields(line)
	const longestTitle = 80
	switch first := words[0]; {
	case first[0] == '(' || strings.HasSuffix(first, ":"):
		return level, strings.TrimSuffix(first, ":"), false
	case len(line) <= longestTitle:
		return level, strings.Join(words, " "), true
	case first[0] <= '9' || len(words) == 1:
		return level, first, false
	}
	return level, strings.TrimRight(words[0]+" "+words[1], ".:"), false
}
