package permission

import (
	"slices"
	"strings"
)

// command records one simple command, and whatever it runs in turn.
func (s *shell) command(cwd string, words []word) {
	if len(words) == 0 || !s.spend(len(words)) {
		return
	}
	_, source := spell(words)
	a := act{kind: run, target: source, command: command{words: words}}
	name, args := program(words[0]), words[1:]
	if words[0].unknown || words[0].text != "[" && strings.ContainsAny(words[0].text+words[0].source, " \t\n*?[{") || changesShell(name, args) {
		s.opaque(source)
		return
	}
	trusted := name == words[0].text // ./ls could be anything
	if inner, ok := unwrap(name, args); ok && trusted {
		a.implied = true
		s.add(a)
		s.command(cwd, inner)
		return
	}
	if name == "bash" && trusted && len(args) == 2 && args[0].text == "-c" && !args[1].unknown {
		a.implied = true
		s.add(a)
		s.nested(cwd, args[1].text)
		return
	}

	a.class, a.files = classify(name, args, cwd)
	if !trusted || name == "git" && cwd != s.start { // another repository's configuration can name programs to run
		a.class = doesAnything
	}
	a.exactOnly = isOneOf(name, "watch setsid ionice flock") || name == "find" && slices.ContainsFunc(args, isFindAction)
	s.spend(len(a.files))
	s.add(a)

	if isOneOf(name, "cd pushd popd") {
		s.enter(a.files)
	}
	defer s.imply()()
	s.runsOthers(cwd, words)
}

// runsOthers shows deny and ask rules what a command that needs its own approval would start.
func (s *shell) runsOthers(cwd string, words []word) {
	name, args := program(words[0]), words[1:]
	switch {
	case isOneOf(name, "bash sh dash zsh ksh ash fish source ."):
		s.otherShell(cwd, words)
	case name == "eval":
		if text, _ := spell(args); slices.ContainsFunc(args, isUnknown) {
			s.opaque(text)
		} else {
			s.nested(cwd, text)
			s.entered = []string{lostCwd}
		}
	case name == "git":
		if rest := skipOptions(args, "-C -c --git-dir --work-tree --namespace --config-env"); len(rest) < len(args) {
			s.command(cwd, append(words[:1:1], rest...))
		}
	case name == "find":
		for i, arg := range args {
			if isOneOf(arg.text, "-exec -execdir -ok -okdir") {
				s.command(lostCwd, append(slices.Clone(args[i+1:]), fromInput()))
			}
		}
	case isOneOf(name, `sudo doas su runuser env xargs parallel watch setsid ionice flock chroot nsenter unshare taskset chrt
		strace ltrace busybox script trap timeout time nice nohup stdbuf command builtin exec`):
		if name == "command" && hasOption(args[:min(len(args), 1)], "-v -V") {
			return
		}
		// Their options are many, so any argument may start the command, or be a script.
		for i, arg := range args {
			rest := args[i:]
			if isOneOf(name, "xargs parallel") {
				rest = append(slices.Clone(rest), fromInput())
			}
			switch isScript := !arg.unknown && strings.ContainsAny(arg.text, " \t\n;|&<>`$"); {
			case isScript && isOption(arg):
				s.opaque(arg.text)
			case isScript:
				s.nested(cwd, arg.text)
			case arg.text != "{}" && !isOption(arg) && !strings.Contains(arg.text, "="):
				s.command(cwd, rest)
			}
		}
	}
}

// otherShell handles a shell that is given a script by -c, a file or its input.
// A file is a program like any other; input is unknown.
func (s *shell) otherShell(cwd string, words []word) {
	var options []word
	operands := words[1:]
	for len(operands) > 0 && !operands[0].unknown && strings.IndexAny(operands[0].text, "-+") == 0 {
		option := operands[:1]
		options, operands = append(options, option...), operands[1:]
		if len(operands) > 0 && (hasOption(option, "-o -O --rcfile --init-file") || option[0].text[0] == '+' && strings.ContainsAny(option[0].text, "oO")) {
			operands = operands[1:] // its value
		}
	}
	switch {
	case hasOption(options, "--version"):
	case len(operands) == 0 || operands[0].unknown || hasOption(options, "-s") ||
		!hasOption(options, "-c") && (strings.Contains(operands[0].text, "/dev/") || strings.Contains(operands[0].text, "/proc/")):
		_, source := spell(words)
		s.opaque(source)
	case hasOption(options, "-c"):
		s.nested(cwd, operands[0].text)
	}
}

// nested walks a script that runs in a shell of its own.
func (s *shell) nested(cwd, script string) {
	cwds, entered := s.cwds, s.entered
	s.cwds = []string{cwd}
	s.script(script)
	s.cwds, s.entered = cwds, entered
}

// enter notes where a cd with these files leads.
func (s *shell) enter(files []act) {
	to := []string{lostCwd}
	if len(files) == 1 && !files[0].unknown {
		to = files[0].paths
	}
	s.entered = mergeCwds(s.entered, to)
}

// unwrap returns the command inside a wrapper that only changes how it is run.
func unwrap(name string, args []word) (inner []word, ok bool) {
	switch name {
	case "timeout":
		if inner = skipOptions(args, "-k -s --kill-after --signal"); len(inner) == 0 || strings.Trim(inner[0].text, "0123456789.smhd") != "" {
			return nil, false
		}
		inner = inner[1:]
	case "nice":
		inner = skipOptions(args, "-n --adjustment")
	case "stdbuf":
		inner = skipOptions(args, "-i -o -e --input --output --error")
	case "time", "nohup", "command", "builtin", "noglob", "exec":
		inner = args
	case "env":
		for inner = args; len(inner) > 0; inner = inner[1:] {
			variable, _, assigns := strings.Cut(inner[0].text, "=")
			if !assigns {
				break
			}
			if !isHarmlessVariable(variable) {
				return nil, false
			}
		}
	case "xargs":
		if len(args) == 0 || isOption(args[0]) {
			return nil, false
		}
		return append(slices.Clone(args), fromInput()), true
	}
	own := args[:len(args)-len(inner)]
	return inner, len(inner) > 0 && !strings.HasPrefix(inner[0].text, "-") && all(own, isPlainWrapperArg)
}

// isPlainWrapperArg is false for an abbreviation or a cluster, which may take the next word as its value.
func isPlainWrapperArg(w word) bool {
	switch {
	case !isOption(w):
		return !w.unknown
	case strings.HasPrefix(w.text, "--"):
		return strings.Contains(w.text, "=") || isOneOf(w.text, "-- --kill-after --signal --adjustment --foreground --preserve-status")
	default:
		return len(w.text) == 2 || strings.ContainsAny(w.text[1:2], "ksnioe0123456789")
	}
}

// changesShell reports whether a builtin alters what later words mean, or evaluates one of its own.
func changesShell(name string, args []word) bool {
	switch {
	case isOneOf(name, "alias hash enable shopt fc let mapfile readarray compgen"):
		return true
	case isOneOf(name, "printf test ["):
		return hasOption(args, "-v -R")
	case isOneOf(name, "read unset wait declare typeset local export"):
		return slices.ContainsFunc(args, func(w word) bool { return strings.Contains(w.text, "[") })
	}
	return false
}

// fromInput stands for the arguments that xargs or find adds.
func fromInput() word { return word{text: "...", source: "...", unknown: true} }

func isUnknown(w word) bool { return w.unknown }

func isOption(w word) bool { return !w.unknown && len(w.text) > 1 && w.text[0] == '-' }

// isOneOf reports whether name is in a list separated by white space.
func isOneOf(name, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == name {
			return true
		}
	}
	return false
}

// skipOptions drops the leading options. Those in withValue take the next word too.
func skipOptions(args []word, withValue string) []word {
	for len(args) > 0 && isOption(args[0]) {
		if isOneOf(args[0].text, withValue) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// hasOption reports whether args may hold one of the listed options: a short one
// also inside a cluster, a long one also abbreviated or with a value.
func hasOption(args []word, list string) bool {
	for _, arg := range args {
		if !isOption(arg) || arg.text == "--" {
			continue
		}
		given, _, _ := strings.Cut(arg.text, "=")
		for option := range strings.FieldsSeq(list) {
			if strings.HasPrefix(given, "--") {
				if strings.HasPrefix(option, given) {
					return true
				}
			} else if given == option || len(option) == 2 && strings.Contains(given, option[1:]) {
				return true
			}
		}
	}
	return false
}
