package search

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ferrule/ferrule/internal/fspath"
)

// An ignoreRule is one line of a .gitignore file.
type ignoreRule struct {
	dir      string // the folder that it applies in
	glob     string
	anchored bool // glob is matched against the path from dir, not the name
	dirOnly  bool
	negated  bool
}

// inheritedRules returns the rules that root's repository, if it has one, sets above it.
func inheritedRules(root string) []ignoreRule {
	var above []string
	top := root
	for {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			break
		}
		if top == filepath.Dir(top) {
			return nil
		}
		top = filepath.Dir(top)
		above = append(above, top)
	}
	rules := withRules(nil, top, ".git/info/exclude")
	for _, dir := range slices.Backward(above) {
		rules = withRules(withRules(rules, dir, ".gitignore"), dir, ".ignore")
	}
	return rules
}

// withRules returns rules followed by those in a file of dir. Like git, it passes over a file that it cannot read.
func withRules(rules []ignoreRule, dir, file string) []ignoreRule {
	file = filepath.Join(dir, file)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return rules
	}
	data, _ := os.ReadFile(file)
	rules = slices.Clip(rules) // sibling folders share the slice
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if rule, ok := parseIgnoreRule(dir, line); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

func parseIgnoreRule(dir, line string) (ignoreRule, bool) {
	line = strings.TrimRight(line, " \r\n")
	if line == "" || line[0] == '#' {
		return ignoreRule{}, false
	}
	if strings.HasSuffix(line, `\`) { // it quoted a final space
		line += " "
	}
	r := ignoreRule{dir: dir}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	if strings.HasSuffix(line, "/**") { // to git this is the folder's content, not the folder
		line += "/*"
	}
	r.glob = strings.ReplaceAll(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "{", `\{`), "}", `\}`)
	return r, doublestar.ValidatePattern(r.glob)
}

// ignored applies the last rule that matches.
func ignored(rules []ignoreRule, path, name string, isDir bool) bool {
	for _, r := range slices.Backward(rules) {
		subject := name
		if r.anchored {
			subject, _ = fspath.Within(r.dir, path)
		}
		if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}
