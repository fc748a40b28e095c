package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxStates bounds a dfa's memory, at about a kilobyte a state.
const maxStates = 4096

// A dfa tells whether a line matches a regular expression, in one table look-up
// a byte. That is ten times faster than package regexp, which also has to find
// where. States are built as the text needs them. It is not safe for concurrent use.
type dfa struct {
	prog    *syntax.Prog
	states  map[string]*state
	start   *state
	matched *state
}

// A state is the set of instructions waiting for the next character.
type state struct {
	ascii   [utf8.RuneSelf]*state
	other   map[rune]*state
	threads []uint32
	prev    rune // stands for the character before, as far as ^ and \b care
}

const endOfLine rune = -1

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog, matched: &state{}}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states = map[string]*state{}
	d.start = d.state(nil, endOfLine)
}

func (d *dfa) match(line []byte) bool {
	s, matched := d.start, d.matched
	for i := 0; i < len(line) && s != matched; {
		if c := line[i]; c < utf8.RuneSelf && s.ascii[c] != nil {
			s = s.ascii[c]
			i++
			continue
		}
		r, size := utf8.DecodeRune(line[i:])
		s = d.next(s, r)
		i += size
	}
	return s == matched || d.next(s, endOfLine) == matched
}

// next follows, and if need be builds, a transition.
func (d *dfa) next(s *state, r rune) *state {
	if r == endOfLine {
		if s.ascii['\n'] == nil { // a line holds no newline, so its slot is free
			s.ascii['\n'] = d.step(s, r)
		}
		return s.ascii['\n']
	}
	if r < utf8.RuneSelf {
		s.ascii[r] = d.step(s, r)
		return s.ascii[r]
	}
	if s.other[r] == nil {
		s.other[r] = d.step(s, r)
	}
	return s.other[r]
}

func (d *dfa) step(s *state, r rune) *state {
	var threads []uint32
	seen := make([]bool, len(d.prog.Inst))
	// A match may start anywhere.
	todo := append(slices.Clone(s.threads), uint32(d.prog.Start)) //nolint:gosec // package syntax indexes instructions by uint32
	for len(todo) > 0 {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return d.matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if inst.MatchEmptyWidth(s.prev, r) {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if r != endOfLine && inst.MatchRune(r) {
				threads = append(threads, inst.Out)
			}
		case syntax.InstFail:
		}
	}
	if len(d.states) >= maxStates {
		d.reset()
	}
	slices.Sort(threads)
	if syntax.IsWordChar(r) {
		return d.state(slices.Compact(threads), 'a')
	}
	return d.state(slices.Compact(threads), ' ')
}

func (d *dfa) state(threads []uint32, prev rune) *state {
	key := utf8.AppendRune(nil, prev)
	for _, pc := range threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	s := d.states[string(key)]
	if s == nil {
		s = &state{threads: threads, prev: prev, other: map[rune]*state{}}
		d.states[string(key)] = s
	}
	return s
}
