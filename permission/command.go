package permission

import (
	"path"
	"slices"
	"strings"
)

// A command is one program run by a shell script.
type command struct {
	words     []word
	class     class
	exactOnly bool  // it runs something else, so a wildcard must not allow it
	files     []act // what its arguments read and write
}

// A class says what a command can do beyond its files.
type class int

const (
	doesAnything class = iota
	readsFiles
	editsFiles
)

// A word is one argument after quotes are removed and wildcards expanded.
type word struct {
	text    string // if unknown, as written
	source  string // as written; empty for the second and later results of an expansion
	unknown bool
}

// spell joins words by their values and as they were written.
func spell(words []word) (text, source string) {
	var texts, sources []string
	for _, w := range words {
		texts = append(texts, w.text)
		if w.source != "" {
			sources = append(sources, w.source)
		}
	}
	return strings.Join(texts, " "), strings.Join(sources, " ")
}

// program returns the name of the program that a command word runs.
func program(w word) string { return strings.ToLower(path.Base(w.text)) }

// commandPattern rewrites the older suffix ":*" as " *".
func commandPattern(spec string) string {
	if prefix, ok := strings.CutSuffix(spec, ":*"); ok {
		return prefix + " *"
	}
	return spec
}

// matchCommand is [wildcard], except that a final " *" also matches no arguments at all.
func matchCommand(spec, text string) bool {
	pattern := commandPattern(spec)
	bare, open := strings.CutSuffix(pattern, " *")
	return wildcard(spec, text) || wildcard(pattern, text) || open && wildcard(bare, text)
}

func isExact(spec string) bool { return len(literals(spec)) == 1 }

func (c command) matches(spec string) bool {
	text, source := spell(c.words)
	return matchCommand(spec, text) || matchCommand(spec, source)
}

func (c command) allowedBy(spec string) bool {
	return (!c.exactOnly || isExact(spec)) && c.matches(spec)
}

// restrictedBy matches a deny or ask rule, which also covers the same program
// under another path, its options in another order, and arguments that are
// known only at run time.
func (c command) restrictedBy(spec string) match {
	if len(c.words) == 0 {
		return no
	}
	plain := command{words: append([]word{{text: program(c.words[0]), source: program(c.words[0])}}, c.words[1:]...)}
	if c.matches(spec) || plain.matches(spec) {
		return yes
	}
	if plain.rearranges(spec) {
		return maybe
	}
	want := literals(commandPattern(spec))[0]
	for i, w := range c.words {
		if !w.unknown {
			continue
		}
		for _, words := range [][]word{c.words, plain.words} {
			known, _ := spell(words[:i])
			if strings.HasPrefix(want+" ", known+" ") || !isExact(spec) && strings.HasPrefix(known, want) {
				return maybe
			}
		}
		break
	}
	return no
}

// rearranges reports whether the command has all the options of a rule, in any
// place or grouping, and its other words in order: "rm x -f -r" for "rm -rf *".
// Only the program knows whether that means the same.
func (c command) rearranges(spec string) bool {
	pattern, open := strings.CutSuffix(commandPattern(spec), " *")
	var args []string
	for _, w := range c.words {
		args = append(args, w.text)
	}
	wantOptions, wantOthers := splitOptions(strings.Fields(pattern))
	options, others := splitOptions(args)
	if len(wantOptions) == 0 || len(wantOthers) == 0 || len(others) == 0 || others[0] != wantOthers[0] || !open && len(others) != len(wantOthers) {
		return false
	}
	for _, other := range others {
		if len(wantOthers) > 0 && wildcard(wantOthers[0], other) {
			wantOthers = wantOthers[1:]
		}
	}
	return len(wantOthers) == 0 && all(wantOptions, func(want string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return wildcard(want, option) || wildcard(want+"=*", option) })
	})
}

// splitOptions parts options from other words, with "-rf" as "-r" and "-f".
func splitOptions(args []string) (options, others []string) {
	for _, arg := range args {
		switch {
		case strings.HasPrefix(arg, "--"):
			options = append(options, arg)
		case len(arg) > 1 && arg[0] == '-':
			for _, letter := range arg[1:] {
				options = append(options, "-"+string(letter))
			}
		default:
			others = append(others, arg)
		}
	}
	return options, others
}
