package document

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
)

func readDOCX(data []byte) (*Document, error) {
	f, err := openOffice(data)
	if err != nil {
		return nil, err
	}
	body, err := f.root(f.main, "body")
	if err != nil {
		return nil, err
	}
	links, err := f.links(f.main)
	if err != nil {
		return nil, err
	}
	w := wordReader{styles: map[string]*element{}, lists: map[string]*wordList{}}
	err = errors.Join(
		f.eachIfPresent(links["styles"], "style", func(e *element) { w.styles[e.attr("styleId")] = e }),
		f.eachIfPresent(links["numbering"], "numbering", w.readLists),
	)
	if err != nil {
		return nil, err
	}
	var d Document
	for e := range body.all("p", "tbl") {
		if e.name == "tbl" {
			d.add(Block{Kind: Table, Text: e.table()})
		} else {
			d.add(w.paragraph(e))
		}
	}
	for _, kind := range []string{"footnote", "endnote"} {
		var notes []Block
		err := f.eachIfPresent(links[kind+"s"], kind, func(e *element) {
			if text := e.text(); text != "" {
				notes = append(notes, Block{Text: text})
			}
		})
		if err != nil {
			return nil, err
		}
		if len(notes) > 0 {
			d.add(Block{Kind: Heading, Text: strings.ToUpper(kind[:1]) + kind[1:] + "s"})
			d.Blocks = append(d.Blocks, notes...)
		}
	}
	return &d, nil
}

// wordReader resolves what a Word file leaves to its styles: which paragraphs
// are headings, and the numbers, such as "Article 2" or "(a)", that lists show.
type wordReader struct {
	styles map[string]*element
	lists  map[string]*wordList
}

const listLevels = 9

type wordList struct {
	levels [listLevels]*element
	counts [listLevels]int
}

func (w *wordReader) readLists(numbering *element) {
	shared := map[string]*wordList{}
	for e := range numbering.all("abstractNum") {
		list := new(wordList)
		for level := range e.all("lvl") {
			list.levels[listLevel(level.attr("ilvl"))] = level
		}
		shared[e.attr("abstractNumId")] = list
	}
	for e := range numbering.all("num") {
		list := shared[e.child("abstractNumId").attr("val")]
		if list != nil && e.child("lvlOverride", "startOverride") != nil {
			list = &wordList{levels: list.levels}
		}
		w.lists[e.attr("numId")] = list
	}
}

func listLevel(attr string) int {
	n, _ := strconv.Atoi(attr)
	return min(max(n, 0), listLevels-1)
}

// inherited asks get about a paragraph and then each style that it is based on,
// until there is an answer.
func (w *wordReader) inherited(p *element, get func(*element) string) string {
	next := w.styles[p.child("pPr", "pStyle").attr("val")]
	for range 20 { // styles may form a loop
		if v := get(p); v != "" || next == nil {
			return v
		}
		p, next = next, w.styles[next.child("basedOn").attr("val")]
	}
	return ""
}

func (w *wordReader) paragraph(p *element) Block {
	property := func(name string) string {
		return w.inherited(p, func(e *element) string { return e.child("pPr", "numPr", name).attr("val") })
	}
	block := Block{Text: p.text()}
	if list := w.lists[property("numId")]; list != nil {
		if label := list.next(listLevel(property("ilvl"))); label != "" && block.Text != "" {
			block.Text = label + " " + block.Text
		}
	}
	level, _ := strconv.Atoi(w.inherited(p, func(e *element) string {
		if n, err := strconv.Atoi(e.child("pPr", "outlineLvl").attr("val")); err == nil {
			return strconv.Itoa(n + 1)
		}
		// The names of built-in styles are stored in English in every language.
		name := strings.ToLower(e.child("name").attr("val"))
		if n, ok := strings.CutPrefix(name, "heading "); ok {
			return n
		}
		if name == "title" {
			return "1"
		}
		return ""
	}))
	if 1 <= level && level <= listLevels {
		block.Kind, block.Level = Heading, level
	}
	return block
}

// next counts an item at a level and returns its label.
func (l *wordList) next(level int) string {
	l.counts[level]++
	clear(l.counts[level+1:])
	if l.levels[level].child("numFmt").attr("val") == "bullet" {
		return "-"
	}
	label := l.levels[level].child("lvlText").attr("val")
	for i, e := range l.levels[:level+1] {
		start, _ := strconv.Atoi(cmp.Or(e.child("start").attr("val"), "1"))
		number := listNumber(start+max(l.counts[i], 1)-1, e.child("numFmt").attr("val"))
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), number)
	}
	return strings.TrimSpace(label)
}

func listNumber(n int, format string) string {
	var s string
	switch {
	case format == "none":
		return ""
	case n < 1 || n >= 400:
		return strconv.Itoa(n)
	case strings.HasSuffix(format, "Letter"):
		s = strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case strings.HasSuffix(format, "Roman"):
		s = strings.Repeat("c", n/100) +
			[]string{"", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"}[n/10%10] +
			[]string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	default:
		return strconv.Itoa(n)
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(s)
	}
	return s
}
