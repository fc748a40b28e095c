package chunk

import (
	"strings"
	"unicode/utf8"
)

// A packer fills pieces of limited size with text, cutting only what cannot fit
// in a piece of its own, and at the largest natural break.
type packer struct {
	size, overlap int // in bytes
	pieces        []string
	current       []byte
	fresh         bool // current holds more than what it repeats
}

func newPacker(size, overlap int) packer {
	return packer{size: max(size, 1) * BytesPerToken, overlap: min(overlap, size/2) * BytesPerToken}
}

var breaks = [...]string{"\n", ". ", "。", " "}

// add appends text, using the breaks from the given one on.
func (p *packer) add(text string, from int) {
	switch {
	case len(text) <= p.size:
		p.put(text)
	case from < len(breaks):
		for unit := range strings.SplitAfterSeq(text, breaks[from]) {
			p.add(unit, from+1)
		}
	default:
		for len(text) > 0 {
			n := min(p.size, len(text))
			for n < len(text) && n > 1 && !utf8.RuneStart(text[n]) {
				n--
			}
			p.put(text[:n])
			text = text[n:]
		}
	}
}

func (p *packer) put(text string) {
	if len(p.current)+len(text) > p.size {
		tail := p.tail(min(p.overlap, p.size-len(text)))
		p.cut()
		p.current = append(p.current, tail...)
	}
	p.current = append(p.current, text...)
	p.fresh = p.fresh || strings.TrimSpace(text) != ""
}

// tail returns at most n bytes from the end of the current piece, starting after a break.
func (p *packer) tail(n int) string {
	tail := string(p.current[max(len(p.current)-n, 0):])
	for _, sep := range breaks {
		if _, after, _ := strings.Cut(tail, sep); strings.TrimSpace(after) != "" {
			return after
		}
	}
	return ""
}

// addTable appends a table. Each piece of a long one repeats its header.
func (p *packer) addTable(table string) {
	parts := strings.SplitAfterN(table, "\n", 3)
	if len(table) <= p.size || len(parts) < 3 || len(table)-len(parts[2]) > p.size/2 {
		p.add(table, 0)
		return
	}
	header := parts[0] + parts[1]
	rows := packer{size: p.size - len(header)}
	rows.add(parts[2], 0)
	for _, piece := range rows.finish() {
		if len(p.current)+len(header)+len(piece) > p.size {
			p.cut()
		}
		p.put(header + piece)
		p.separate()
	}
}

// separate ends a block.
func (p *packer) separate() {
	if p.fresh {
		p.current = append(p.current, "\n\n"...)
	}
}

func (p *packer) cut() {
	if p.fresh {
		p.pieces = append(p.pieces, strings.TrimLeft(strings.TrimRight(string(p.current), " \n"), "\n"))
	}
	p.current, p.fresh = p.current[:0], false
}

// begun returns how many pieces finish would return.
func (p *packer) begun() int {
	if p.fresh {
		return len(p.pieces) + 1
	}
	return len(p.pieces)
}

// finish returns the pieces and starts afresh.
func (p *packer) finish() []string {
	p.cut()
	pieces := p.pieces
	p.pieces = nil
	return pieces
}
