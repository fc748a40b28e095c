package document

import (
	"slices"
	"strings"
	"unicode"
)

// lineHyphen is how PDFium marks a hyphen at the end of a line.
const lineHyphen = "\ufffe"

// resolveHyphens mends the words that typesetting broke, and keeps the hyphens
// of names and compounds. The document's own words tell which is which.
func resolveHyphens(lines []pdfLine) {
	known := map[string]bool{}
	var broken []string
	for _, l := range lines {
		for word := range strings.FieldsFuncSeq(l.text, func(r rune) bool { return r != 0xfffe && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if strings.Contains(word, lineHyphen) {
				broken = append(broken, word)
			} else {
				known[strings.ToLower(word)] = true
			}
		}
	}
	whole := func(word string) string { return strings.ReplaceAll(word, lineHyphen, "") }
	isKnown := func(word string) bool { return known[strings.ToLower(word)] }
	breaksWords := slices.ContainsFunc(broken, func(word string) bool { return isKnown(whole(word)) })
	for i := range lines {
		for ; len(broken) > 0 && strings.Contains(lines[i].text, lineHyphen); broken = broken[1:] {
			word := broken[0]
			head, tail, _ := strings.Cut(word, lineHyphen)
			compound := isKnown(head) && isKnown(tail) || strings.ContainsFunc(word, unicode.IsDigit)
			mended := strings.ReplaceAll(word, lineHyphen, "-")
			if isKnown(whole(word)) || breaksWords && !compound {
				mended = whole(word)
			}
			lines[i].text = strings.Replace(lines[i].text, word, mended, 1)
		}
	}
}

// layOut makes blocks of lines. A PDF does not mark its headings, so they are
// the short runs of type larger than the body's, ranked by size.
func layOut(lines []pdfLine) *Document {
	const longestHeading = 200
	amount := map[int]int{}
	body := 0
	for _, l := range lines {
		if amount[l.size] += len(l.text); amount[l.size] > amount[body] {
			body = l.size
		}
	}
	for i := range lines {
		if lines[i].size*100 < body*112 || body == 0 {
			lines[i].size = body
		}
	}
	var d Document
	var sizes []int
	for len(lines) > 0 {
		first := lines[0]
		var run []string
		for ; len(lines) > 0 && lines[0].page == first.page && lines[0].size == first.size; lines = lines[1:] {
			run = append(run, lines[0].text)
		}
		block := Block{Page: first.page, Text: strings.Join(run, "\n")}
		if first.size > body && len(block.Text) <= longestHeading && strings.ContainsFunc(block.Text, unicode.IsLetter) {
			block.Kind, block.Level, block.Text = Heading, first.size, oneLine(block.Text)
			sizes = append(sizes, first.size)
		}
		d.Blocks = append(d.Blocks, block)
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	for i, b := range d.Blocks {
		if b.Kind == Heading {
			d.Blocks[i].Level = min(len(sizes)-slices.Index(sizes, b.Level), 6)
		}
	}
	return &d
}
