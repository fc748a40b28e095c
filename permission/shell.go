package permission

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Past these limits a script is not analysed, and so needs approval.
const (
	maxScript = 10_000 // bytes
	maxSteps  = 20_000 // nodes visited, words expanded and folders listed
	maxCwds   = 16
)

// lostCwd stands for a directory that is known only at run time.
const lostCwd = ""

// A shell works out what a Bash script would do, without running it.
type shell struct {
	start   string   // the directory that the script starts in
	source  string   // the script being walked, which may be an argument of the outer one
	cwds    []string // every directory that it may be in by now
	entered []string // where the last cd leads if it succeeds
	implied bool     // inside a command that needs approval as a whole
	steps   int
	acts    []act
}

func shellActs(script, cwd string) []act {
	s := &shell{start: cwd, cwds: []string{cwd}}
	s.script(script)
	if s.steps > maxSteps {
		s.opaque(script)
	}
	return s.acts
}

// spend counts work, and reports whether more is allowed.
func (s *shell) spend(steps int) bool {
	s.steps += steps
	return s.steps <= maxSteps
}

func (s *shell) add(a act) {
	a.implied = a.implied || s.implied
	s.acts = append(s.acts, a)
}

// opaque records code that could do anything.
func (s *shell) opaque(text string) { s.add(act{kind: run, target: text, unknown: true}) }

func (s *shell) script(text string) {
	// Bash and the parser disagree about control characters such as a carriage return.
	if len(text) > maxScript || strings.ContainsFunc(text, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) {
		s.opaque(text)
		return
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
	if err != nil {
		s.opaque(text)
		return
	}
	outer := s.source
	s.source = text
	s.walk(file)
	s.source = outer
}

func (s *shell) text(n syntax.Node) string {
	end := min(int(n.End().Offset()), len(s.source))
	return s.source[min(int(n.Pos().Offset()), end):end]
}

func (s *shell) walk(n syntax.Node) { syntax.Walk(n, s.visit) }

func (s *shell) walkChildren(parent syntax.Node) {
	syntax.Walk(parent, func(n syntax.Node) bool { return n == parent || s.visit(n) })
}

func (s *shell) visit(node syntax.Node) bool {
	if node == nil || !s.spend(1) {
		return false
	}
	if s.hidesCode(node) {
		s.opaque(s.text(node))
	}
	switch n := node.(type) {
	case *syntax.Stmt:
		for _, r := range n.Redirs { // before the command, which may be a cd
			s.redirect(r)
		}
	case *syntax.CallExpr:
		s.walkChildren(n)
		s.call(n)
		return false
	case *syntax.DeclClause:
		s.addSource(n)
	case *syntax.WordIter:
		if !isScratchVariable(n.Name.Value) {
			s.opaque(s.text(n))
		}
	case *syntax.BinaryCmd:
		if n.Op == syntax.AndStmt {
			s.andList(n)
			return false
		}
	case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
		cwds := s.cwds
		s.walkChildren(n)
		s.cwds = cwds
		return false
	case *syntax.ForClause, *syntax.WhileClause:
		cwds := s.cwds
		s.walkChildren(n)
		if !slices.Equal(cwds, s.cwds) { // each round may start somewhere new
			s.cwds = []string{lostCwd}
			s.walkChildren(n)
		}
		return false
	}
	return true
}

// hidesCode reports whether Bash could run something at node that the syntax tree does not show.
// Most cases are arithmetic, which runs any substitution that it finds in a variable's value.
func (s *shell) hidesCode(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.FuncDecl, *syntax.CoprocClause, *syntax.ExtGlob, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ArithmCmd:
		return true
	case *syntax.Comment:
		return strings.HasSuffix(strings.TrimRight(n.Text, "\n"), `\`) // the parser continues the line; Bash does not
	case *syntax.ArithmExp:
		return n.X != nil && !isArithmetic(s.text(n.X))
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, n.Op) &&
			!isArithmetic(s.text(n.X)+s.text(n.Y))
	case *syntax.UnaryTest:
		return n.Op == syntax.TsVarSet || n.Op == syntax.TsRefVar
	case *syntax.Assign:
		return n.Name == nil || n.Index != nil || slices.Contains([]string{"HOME", "PWD", "CDPATH", "GLOBIGNORE", "BASH_ENV", "PS4"}, n.Name.Value)
	case *syntax.ArrayElem:
		return n.Index != nil
	case *syntax.Redirect:
		return n.N != nil && !isArithmetic(n.N.Value)
	case *syntax.ParamExp:
		text := s.text(n)
		return n.Excl || n.Slice != nil || n.Index != nil && s.text(n.Index) != "@" && !isArithmetic(s.text(n.Index)) ||
			n.Exp != nil && slices.Contains([]syntax.ParExpOperator{syntax.OtherParamOps, syntax.AssignUnset, syntax.AssignUnsetOrNull}, n.Exp.Op) ||
			strings.Contains(text, "$(") || strings.ContainsAny(text, "`'")
	}
	return false
}

func isArithmetic(text string) bool {
	return strings.Trim(strings.ReplaceAll(text, "$?", ""), "0123456789+-*/%() ") == ""
}

// andList walks "a && b && c", where a cd has succeeded for all that follows it.
func (s *shell) andList(list *syntax.BinaryCmd) {
	stmts := []*syntax.Stmt{list.Y, list.X}
	for {
		first := stmts[len(stmts)-1]
		inner, ok := first.Cmd.(*syntax.BinaryCmd)
		if !ok || inner.Op != syntax.AndStmt || first.Negated || len(first.Redirs)+len(first.Comments) > 0 {
			break
		}
		stmts = append(stmts[:len(stmts)-1], inner.Y, inner.X)
	}
	var after []string
	for _, stmt := range slices.Backward(stmts) {
		s.entered = nil
		s.walk(stmt)
		after = mergeCwds(after, s.cwds)
		if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && !stmt.Negated && len(stmt.Redirs) == 0 &&
			len(call.Args) > 0 && call.Args[0].Lit() == "cd" && s.entered != nil {
			s.cwds = s.entered
		}
	}
	s.cwds = after
}

func mergeCwds(a, b []string) []string {
	merged := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	if len(merged) > maxCwds {
		return []string{lostCwd}
	}
	return merged
}

func (s *shell) redirect(r *syntax.Redirect) {
	kind := write
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return
	case syntax.RdrIn:
		kind = read
	case syntax.DplIn, syntax.DplOut:
		if to := r.Word.Lit(); to != "" && strings.Trim(strings.TrimSuffix(to, "-"), "0123456789") == "" {
			return
		}
	default:
	}
	for _, cwd := range s.cwds {
		for _, a := range fileActs(kind, cwd, s.expand(cwd, r.Word)) {
			s.add(a)
		}
	}
}

func (s *shell) call(n *syntax.CallExpr) {
	harmless := all(n.Assigns, func(a *syntax.Assign) bool {
		return a.Name != nil && (isHarmlessVariable(a.Name.Value) || len(n.Args) == 0 && isScratchVariable(a.Name.Value))
	})
	if !harmless {
		s.addSource(n)
		defer s.imply()()
	}
	s.entered = nil
	for _, cwd := range s.cwds {
		s.command(cwd, s.expand(cwd, n.Args...))
	}
	s.cwds = mergeCwds(s.cwds, s.entered)
}

// addSource records a command that only a rule for its text can allow.
func (s *shell) addSource(n syntax.Node) {
	text := s.text(n)
	s.add(act{kind: run, target: text, command: command{words: []word{{text: text, source: text}}}})
}

// imply marks the acts that follow as implied, until its result is called.
func (s *shell) imply() (restore func()) {
	was := s.implied
	s.implied = true
	return func() { s.implied = was }
}

// isHarmlessVariable reports whether setting a variable cannot change what a command runs or touches.
func isHarmlessVariable(name string) bool {
	return strings.HasPrefix(name, "LC_") || slices.Contains([]string{
		"LANG", "TZ", "TERM", "COLUMNS", "NO_COLOR", "FORCE_COLOR", "CI", "NODE_ENV", "GOOS", "GOARCH", "CGO_ENABLED",
		"RUST_LOG", "RUST_BACKTRACE", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE",
	}, name)
}

// isScratchVariable reports whether name is a script's own, like "f" or "dir", and not one that programs read.
func isScratchVariable(name string) bool {
	return name == "_" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// expand removes quotes and expands braces, "~", $HOME and wildcards as Bash would in cwd.
func (s *shell) expand(cwd string, args ...*syntax.Word) []word {
	config := &expand.Config{
		Env: expand.ListEnviron("HOME="+homeDir(), "PWD="+cwd),
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			if !s.spend(1) || !filepath.IsAbs(dir) {
				return nil, errors.ErrUnsupported
			}
			return os.ReadDir(dir)
		},
	}
	var words []word
	for _, arg := range args {
		source := s.text(arg)
		values, ok := s.fields(config, arg)
		if !ok || cwd == lostCwd && strings.ContainsAny(source, "*?[$") {
			words = append(words, word{text: source, source: source, unknown: true})
			continue
		}
		for _, value := range values {
			words = append(words, word{text: value, source: source})
			source = ""
		}
	}
	return words
}

func (s *shell) fields(config *expand.Config, arg *syntax.Word) (values []string, ok bool) {
	source := s.text(arg)
	otherHome := strings.HasPrefix(source, "~") && source != "~" && !strings.HasPrefix(source, "~/")
	if otherHome || !all(arg.Parts, s.isStatic) {
		return nil, false
	}
	for value, err := range expand.FieldsSeq(config, arg) {
		if err != nil || !s.spend(1) {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}

func (s *shell) isStatic(part syntax.WordPart) bool {
	switch p := part.(type) {
	case *syntax.Lit, *syntax.SglQuoted:
		return true
	case *syntax.DblQuoted:
		return all(p.Parts, s.isStatic)
	case *syntax.ParamExp:
		return slices.Contains([]string{"$HOME", "${HOME}", "$PWD", "${PWD}"}, s.text(p))
	}
	return false
}
