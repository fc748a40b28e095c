package permission

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// classify says what a program can do with these arguments, and to which files.
// It vouches only for programs that it knows, with no option that makes them
// write elsewhere, follow links or run something.
func classify(name string, args []word, cwd string) (class, []act) {
	reads := func() []act { return fileActs(read, cwd, operands(cwd, args)) }
	writes := func() []act { return fileActs(write, cwd, operands(cwd, args)) }
	switch name {
	case "echo", "true", "false", ":", "pwd", "which", "basename", "dirname", "tr", "sleep", "seq", "whoami", "uname", "exit":
		return readsFiles, nil
	case "printf":
		return unless(len(args) > 0 && args[0].unknown, readsFiles), nil
	case "set":
		return unless(len(args) == 0 || !all(args, func(w word) bool { return isOneOf(w.text, "-e -u -o -eu -eo -euo pipefail") }), readsFiles), nil
	case "ls", "cat", "head", "tail", "stat", "cut", "nl", "tac", "cmp", "comm", "realpath", "readlink":
		return readsFiles, reads()
	case "test", "[":
		return unless(mayHaveOption(args, ""), readsFiles), reads()
	case "cd", "pushd", "popd":
		if name == "popd" || len(args) != 1 || strings.IndexAny(args[0].text, "-+") == 0 {
			args = []word{{text: "another directory", unknown: true}}
		}
		return readsFiles, fileActs(read, cwd, args)
	case "wc", "du":
		return unless(mayHaveOption(args, "--files0-from"), readsFiles), reads()
	case "sort":
		if hasOption(args, "-o --output") {
			return doesAnything, writes()
		}
		return unless(mayHaveOption(args, "-T --temporary-directory --compress-program --files0-from"), readsFiles), reads()
	case "uniq":
		if len(slices.DeleteFunc(slices.Clone(args), isOption)) > 1 || mayHaveOption(args, "") || slices.ContainsFunc(args, isEndOfOptions) {
			return doesAnything, writes()
		}
		return readsFiles, reads()
	case "diff":
		files := trees(reads())
		return unless(slices.ContainsFunc(files, isFolder), readsFiles), files // in folders it follows links
	case "grep", "egrep", "fgrep", "rg":
		return classifyGrep(name, args, cwd)
	case "find":
		return classifyFind(args, cwd)
	case "git":
		return classifyGit(args, cwd)
	case "sed":
		return classifySed(args, cwd)
	case "mkdir", "touch":
		return editsFiles, writes()
	case "rm", "rmdir":
		return unless(name == "rmdir" && mayHaveOption(args, "-p --parents"), editsFiles), removed(writes())
	case "cp", "mv":
		return classifyCopy(name, args, cwd)
	case "tee", "ln", "chmod", "chown", "truncate", "install", "shred", "unlink", "dd", "patch":
		return doesAnything, writes()
	case "less", "more", "awk", "base64", "xxd", "od", "hexdump", "strings", "source", ".":
		return doesAnything, reads()
	case "tar", "zip", "rsync", "scp":
		return doesAnything, trees(reads())
	}
	return doesAnything, slices.DeleteFunc(reads(), func(a act) bool { return a.unknown || !exists(a.paths[0]) })
}

func unless(unsafe bool, c class) class {
	if unsafe {
		return doesAnything
	}
	return c
}

func classifyGrep(name string, args []word, cwd string) (class, []act) {
	names := slices.Clone(args)
	if i := slices.IndexFunc(names, func(w word) bool { return !isOption(w) }); i >= 0 && !names[i].unknown &&
		!slices.ContainsFunc(args, isEndOfOptions) && !hasOption(args, "-e -f --regexp --file --files --exclude-from --ignore-file") {
		names = slices.Delete(names, i, i+1) // the pattern
	}
	files := fileActs(read, cwd, operands(cwd, names))
	if name == "rg" || hasOption(args, "-r -R -d --recursive --dereference-recursive --directories") {
		if !namesSearchPath(name, args) {
			files = append(files, fileActs(read, cwd, []word{{text: "."}})...)
		}
		files = trees(files)
	}
	unsafe := "-R -S --dereference-recursive"
	if name == "rg" {
		unsafe = "-L -z --follow --pre --hostname-bin --search-zip"
	}
	return unless(mayHaveOption(args, unsafe), readsFiles), files
}

// namesSearchPath reports whether grep or rg is surely given a path after its
// pattern. Without one it searches the working directory.
func namesSearchPath(name string, args []word) bool {
	switches := "nilwvcHoFPIsqx0123456789" // options that take no value
	if name != "rg" {
		switches += "rEh"
	}
	positional := slices.DeleteFunc(slices.Clone(args), isOption)
	return len(positional) > 1 && all(args, func(w word) bool {
		return !isOption(w) || strings.Trim(w.text[1:], switches) == "" || strings.HasPrefix(w.text, "--") && strings.Contains(w.text, "=")
	})
}

func isFindAction(w word) bool {
	return isOneOf(w.text, "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls")
}

func classifyFind(args []word, cwd string) (class, []act) {
	var starts, outputs []word
	for i, arg := range args {
		switch {
		case i > 0 && isOneOf(args[i-1].text, "-fprint -fprint0 -fprintf -fls"):
			outputs = append(outputs, arg)
		case isOption(arg), i > 0 && isOneOf(args[i-1].text, "-name -iname -path -ipath -regex -type -perm -printf"):
		default:
			starts = append(starts, arg)
		}
	}
	if len(args) == 0 || isOption(args[0]) {
		starts = append(starts, word{text: "."})
	}
	files := fileActs(read, cwd, starts)
	if slices.ContainsFunc(args, func(w word) bool { return w.text == "-delete" }) {
		files = trees(fileActs(write, cwd, starts))
	}
	unsafe := mayHaveOption(args, "") || slices.ContainsFunc(args, func(w word) bool {
		return isFindAction(w) || isOneOf(w.text, "-L -follow -files0-from")
	})
	return unless(unsafe, readsFiles), append(files, fileActs(write, cwd, outputs)...)
}

func classifyGit(args []word, cwd string) (class, []act) {
	if len(args) > 0 && args[0].text == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 {
		return doesAnything, nil
	}
	verb, args := args[0].text, args[1:]
	names := operands(cwd, args)
	for _, arg := range args {
		if _, file, ok := strings.Cut(arg.text, ":"); ok && !isOption(arg) { // HEAD:file
			names = append(names, word{text: file, unknown: arg.unknown})
		}
	}
	var readOnly bool
	switch verb {
	case "status", "log", "diff", "show", "blame", "shortlog", "describe", "rev-parse", "rev-list", "ls-files", "ls-tree", "merge-base":
		readOnly = !mayHaveOption(args, "--output --ext-diff --textconv --show-signature --help")
	case "branch", "tag", "remote":
		readOnly = all(args, func(w word) bool { return isOneOf(w.text, "-a -r -v -vv -l --all --list --show-current") })
	default:
		return classify("", args, cwd)
	}
	return unless(!readOnly, readsFiles), fileActs(read, cwd, names)
}

// plainSed matches one command that prints, deletes or substitutes. Others can write files and run programs.
var plainSed = sync.OnceValue(func() *regexp.Regexp {
	const address = `(\d+|\$|/[^/\\\[\n]*/)`
	actions := `[pdq]`
	for _, delimiter := range []string{`/`, `\|`, `#`} {
		part := `([^\\\n` + delimiter + `]|\\.)*` + delimiter
		actions += `|s` + delimiter + part + part + `[gpIi\d]*`
	}
	return regexp.MustCompile(`^(` + address + `(,` + address + `)?)?(` + actions + `)$`)
})

func classifySed(args []word, cwd string) (class, []act) {
	result, kind := readsFiles, read
	if hasOption(args, "-i -I --in-place") {
		result, kind = editsFiles, write
	}
	rest := args
	for len(rest) > 0 && isOneOf(rest[0].text, "-n -E -r -i -e") {
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0].unknown || !plainSed().MatchString(rest[0].text) ||
		mayHaveOption(rest, "") || slices.ContainsFunc(rest, isOption) {
		return doesAnything, fileActs(kind, cwd, operands(cwd, args))
	}
	return result, fileActs(kind, cwd, rest[1:])
}

func classifyCopy(name string, args []word, cwd string) (class, []act) {
	names := operands(cwd, args)
	plain := all(args, func(w word) bool { return !isOption(w) || strings.Trim(w.text[1:], "rRafpnvu") == "" })
	if !plain || len(names) < 2 || slices.ContainsFunc(names, isUnknown) || mayHaveOption(args, "") {
		return doesAnything, trees(fileActs(write, cwd, names))
	}
	sources, target := names[:len(names)-1], names[len(names)-1]
	files := trees(fileActs(read, cwd, sources))
	if name == "mv" {
		files = removed(fileActs(write, cwd, sources))
	}
	written, merges := fileActs(write, cwd, []word{target}), false
	if slices.ContainsFunc(written, isFolder) {
		for _, source := range sources {
			inside := path.Base(source.text)
			if isOneOf(inside, ". ..") || name == "cp" && strings.HasSuffix(source.text, "/") { // the content, under names that we do not see
				merges, inside = true, "."
			}
			written = append(written, trees(fileActs(write, cwd, []word{{text: target.text + "/" + inside}}))...)
		}
	}
	return unless(merges, editsFiles), append(files, written...)
}

// mayHaveOption is [hasOption], but also true if an argument could turn into any
// option at run time: a variable, or a wildcard once a file named like an option exists.
func mayHaveOption(args []word, list string) bool {
	return hasOption(args, list) || slices.ContainsFunc(args, func(w word) bool {
		quoted := len(w.source) == len(w.text)+2 && w.source[1:len(w.source)-1] == w.text && strings.IndexAny(w.source, `'"`) == 0
		fixedStart := strings.IndexFunc(w.source, func(c rune) bool { return unicode.IsLetter(c) || c == '.' || c == '/' }) == 0
		value := strings.HasPrefix(w.source, "--") && strings.IndexAny(w.source, "*?[") > strings.IndexByte(w.source+"=", '=')
		return w.unknown || w.source != "[" && strings.ContainsAny(w.source, "*?[") && !quoted && !fixedStart && !value
	})
}

func isEndOfOptions(w word) bool { return w.text == "--" }

// operands returns the arguments that may name files, including the value in
// "--file=name", "-fname", "of=name" and "@name".
func operands(cwd string, args []word) []word {
	var names []word
	optionsEnded := false
	for _, arg := range args {
		if _, value, ok := strings.Cut(arg.text, "="); ok && value != "" && !arg.unknown {
			names = append(names, word{text: value})
		}
		switch {
		case optionsEnded || !isOption(arg):
			if file, ok := strings.CutPrefix(arg.text, "@"); ok && !arg.unknown {
				names = append(names, word{text: file})
			}
			names = append(names, arg)
		case isEndOfOptions(arg):
			optionsEnded = true
		case exists(filepath.Join(cwd, arg.text)): // without GNU's reordering it is a file
			names = append(names, arg)
			fallthrough
		default:
			for i := 2; i < len(arg.text) && unicode.IsLetter(rune(arg.text[i-1])); i++ {
				if value := arg.text[i:]; strings.ContainsAny(value, "./") || exists(filepath.Join(cwd, value)) {
					names = append(names, word{text: value})
				}
			}
		}
	}
	return names
}

func fileActs(k kind, cwd string, names []word) []act {
	var acts []act
	for _, name := range names {
		switch {
		case name.unknown || cwd == lostCwd && !filepath.IsAbs(name.text):
			acts = append(acts, act{kind: k, target: name.text, unknown: true})
		case !isOneOf(name.text, "/dev/null /dev/stdin /dev/stdout /dev/stderr"):
			acts = append(acts, fileAct(k, cwd, name.text))
		}
	}
	return acts
}

func trees(files []act) []act {
	for i := range files {
		files[i].tree = true
	}
	return files
}

func removed(files []act) []act {
	for i := range files {
		files[i].removes = true
	}
	return trees(files)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func isFolder(a act) bool {
	return slices.ContainsFunc(a.paths, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.IsDir()
	})
}
