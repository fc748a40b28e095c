package search

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"regexp/syntax"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	blockSize = 128 << 10
	maxBlock  = 64 << 20 // the longest line, or the largest file in a multiline search
)

// A Pattern is a regular expression in RE2 syntax, prepared for searching files.
// It is safe for concurrent use.
type Pattern struct {
	*regexp.Regexp
	multiline bool
	prog      *syntax.Prog
	needles   []needle
}

// Compile prepares expr. Unless multiline is set, it is matched against one line at a time.
func Compile(expr string, ignoreCase, multiline bool) (*Pattern, error) {
	if _, err := syntax.Parse(expr, syntax.Perl); err != nil { // before flags are added, so that the error quotes the caller's text
		return nil, err
	}
	if ignoreCase {
		expr = "(?i)" + expr
	}
	if multiline {
		expr = "(?ms)" + expr
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	tree, _ := syntax.Parse(expr, syntax.Perl) // regexp has just parsed it
	if !multiline && needsNewline(tree) {
		return nil, errors.New("the pattern holds a newline, which only a multiline search can match")
	}
	tree = tree.Simplify()
	prog, err := syntax.Compile(tree)
	return &Pattern{Regexp: re, multiline: multiline, prog: prog, needles: required(tree)}, err
}

func needsNewline(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n') || slices.ContainsFunc(re.Sub, needsNewline)
}

// Count returns how many lines match in each file; a binary file has none.
// With firstOnly it stops each file at 1.
func (p *Pattern) Count(ctx context.Context, files []string, firstOnly bool) (counts []int, unread []error) {
	counts = make([]int, len(files))
	errs := make([]error, len(files))
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		group.Go(func() {
			s := p.Scanner()
			for i := int(next.Add(1)) - 1; i < len(files) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				errs[i] = s.blocks(ctx, files[i], func(block []byte) bool {
					s.matches(block, func(int) bool {
						counts[i]++
						return !firstOnly
					})
					return !firstOnly || counts[i] == 0
				})
			}
		})
	}
	group.Wait()
	return counts, slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// A Scanner searches one file at a time, and keeps its buffers between them.
type Scanner struct {
	pattern *Pattern
	dfa     *dfa
	head    *bufio.Reader
	buf     []byte
	nextHit []int // by needle
}

// Scanner returns a new Scanner for the pattern.
func (p *Pattern) Scanner() *Scanner {
	return &Scanner{pattern: p, dfa: newDFA(p.prog), head: bufio.NewReaderSize(nil, blockSize), nextHit: make([]int, len(p.needles))}
}

// Lines calls yield with every line of a file and whether it matches, until yield returns false.
// The line is valid only during the call.
func (s *Scanner) Lines(ctx context.Context, file string, yield func(line []byte, matches bool) bool) error {
	return s.blocks(ctx, file, func(block []byte) bool {
		var starts []int
		s.matches(block, func(start int) bool {
			starts = append(starts, start)
			return true
		})
		offset := 0
		for line := range bytes.Lines(block) {
			matches := len(starts) > 0 && starts[0] == offset
			if matches {
				starts = starts[1:]
			}
			if !yield(trimEOL(line), matches) {
				return false
			}
			offset += len(line)
		}
		return true
	})
}

func trimEOL(line []byte) []byte {
	for _, c := range []byte("\n\r") {
		if n := len(line) - 1; n >= 0 && line[n] == c {
			line = line[:n]
		}
	}
	return line
}

// blocks passes a text file to yield as UTF-8, in runs of whole lines; in a multiline search, all at once.
func (s *Scanner) blocks(ctx context.Context, file string, yield func([]byte) bool) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	s.head.Reset(f)
	start, _ := s.head.Peek(1) // an error comes again from Read
	var r io.Reader = s.head
	if len(start) > 0 && start[0] >= 0xef { // perhaps a byte order mark
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	}
	buf := s.buf[:0]
	defer func() { s.buf = buf }()
	for first := true; ctx.Err() == nil; first = false {
		if len(buf) > maxBlock {
			return fmt.Errorf("search %s: over %d MB to match at once", file, maxBlock>>20)
		}
		buf = slices.Grow(buf, blockSize)
		old := len(buf)
		n, err := r.Read(buf[old:cap(buf)])
		buf = buf[:old+n]
		if first && bytes.IndexByte(buf, 0) >= 0 {
			return nil
		}
		if errors.Is(err, io.EOF) {
			yield(buf)
			return nil
		} else if err != nil {
			return err
		}
		if last := bytes.LastIndexByte(buf[old:], '\n'); last >= 0 && !s.pattern.multiline {
			if !yield(buf[:old+last+1]) {
				return nil
			}
			buf = buf[:copy(buf, buf[old+last+1:])]
		}
	}
	return ctx.Err()
}

// matches calls yield with the offset of each line of block that matches, until it returns false.
func (s *Scanner) matches(block []byte, yield func(start int) bool) {
	for i := range s.nextHit {
		s.nextHit[i] = -1
	}
	if s.pattern.multiline {
		s.multilineMatches(block, yield)
		return
	}
	for from := 0; ; {
		hit := s.candidate(block, from)
		if hit >= len(block) {
			return
		}
		start := from + bytes.LastIndexByte(block[from:hit], '\n') + 1
		from = lineEnd(block, hit)
		if s.dfa.match(trimEOL(block[start:from])) && !yield(start) {
			return
		}
	}
}

func (s *Scanner) multilineMatches(block []byte, yield func(start int) bool) {
	if s.candidate(block, 0) == len(block) {
		return
	}
	start, end := 0, lineEnd(block, 0)
	for _, span := range s.pattern.FindAllIndex(block, -1) {
		for ; start < len(block) && start < max(span[1], span[0]+1); start, end = end, lineEnd(block, end) {
			if end > span[0] && !yield(start) {
				return
			}
		}
	}
}

// candidate returns the first offset, at or after from, whose line may match, or len(block).
func (s *Scanner) candidate(block []byte, from int) int {
	if len(s.nextHit) == 0 {
		return from
	}
	for i, hit := range s.nextHit {
		if hit < from {
			s.nextHit[i] = s.pattern.needles[i].index(block, from)
		}
	}
	return slices.Min(s.nextHit)
}

// lineEnd returns the offset just after the line that holds offset.
func lineEnd(block []byte, offset int) int {
	if i := bytes.IndexByte(block[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(block)
}
