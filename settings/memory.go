package settings

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/fspath"
	"github.com/ferrule/ferrule/internal/textfile"
)

const maxImportHops = 4

// A memory gathers instruction files and their imports, each once.
type memory struct {
	*report
	excludes   []string
	unreadable func(path string) bool
	seen       map[string]bool
	parts      []string
}

// add takes a file. If within is not empty, imports may not leave that folder.
func (m *memory) add(path, within string) {
	if m.seen[fspath.Real(path)] || m.excluded(path) {
		return
	}
	if text, ok := m.read(path); ok {
		m.addText(path, text, within, 0)
	}
}

func (m *memory) addText(path, text, within string, hops int) {
	m.seen[fspath.Real(path)] = true
	text, mentions := scanProse(text)
	if text != "" {
		m.parts = append(m.parts, fmt.Sprintf("Instructions from %s:\n\n%s", path, text))
	}
	for _, name := range mentions {
		target := filepath.Clean(fspath.Join(filepath.Dir(path), expandHome(name)))
		var why string
		switch {
		case !isFile(target) && !strings.HasSuffix(name, ".md"):
			continue // a person or a package
		case !isFile(target):
			why = "there is no such file"
		case hops == maxImportHops:
			why = fmt.Sprintf("imports go only %d deep", maxImportHops)
		default:
			if why = m.barred(target, within); why == "" {
				why = m.addImport(target, within, hops+1)
			}
		}
		if why != "" {
			m.warn(&Problem{File: path, Message: fmt.Sprintf("@%s is not imported: %s", name, why)})
		}
	}
}

// addImport says why it could not. A mention of a file that is not text, such as
// a diagram, should not stop the agent.
func (m *memory) addImport(path, within string, hops int) string {
	text, err := textfile.Read(path)
	if err != nil {
		return err.Error()
	}
	if !m.seen[fspath.Real(path)] {
		m.addText(path, text, within, hops)
	}
	return ""
}

// barred says why a file's text may not be given to the model, if there is a reason.
func (m *memory) barred(path, within string) string {
	target := fspath.Real(path)
	if _, inside := fspath.Within(fspath.Real(within), target); within != "" && !inside {
		return "it is outside the project; import it from CLAUDE.local.md"
	}
	if m.unreadable(path) || m.unreadable(target) {
		return "a rule keeps it from being read"
	}
	return ""
}

func (m *memory) excluded(path string) bool {
	return slices.ContainsFunc(m.excludes, func(pattern string) bool {
		return doublestar.MatchUnvalidated(filepath.ToSlash(expandHome(pattern)), filepath.ToSlash(path))
	})
}

// take returns the text gathered since it was last called.
func (m *memory) take() string {
	text := paragraphs(m.parts...)
	m.parts = nil
	return text
}

// sharedFiles returns a folder's CLAUDE.md files, or else its AGENTS.md.
func sharedFiles(dir string) []string {
	files := []string{filepath.Join(dir, "CLAUDE.md"), filepath.Join(dir, ".claude", "CLAUDE.md")}
	if !slices.ContainsFunc(files, isFile) {
		files = []string{filepath.Join(dir, "AGENTS.md")}
	}
	return slices.DeleteFunc(files, func(path string) bool { return !isFile(path) })
}

// foldersDownTo returns dir and the folders above it, outermost first.
func foldersDownTo(dir string) []string {
	if parent := filepath.Dir(dir); parent != dir {
		return append(foldersDownTo(parent), dir)
	}
	return []string{dir}
}

// applyMemory adds the instructions that always hold to the system prompt, and
// returns them. The rest wait in a hook for a matching Read.
func (l *loader) applyMemory() string {
	m := &memory{report: &l.report, unreadable: l.agent.Policy.Unreadable(), seen: map[string]bool{}}
	late := &lateMemory{project: l.ProjectDir, shared: l.uses(Project), local: l.uses(Local)}
	if l.uses(Enterprise) {
		m.add(filepath.Join(l.EnterpriseDir, "CLAUDE.md"), "")
		late.addRules(m, l.dir(Enterprise), "")
	}
	m.excludes = l.combined("claudeMdExcludes") // which cannot remove the administrator's
	if l.uses(User) {
		m.add(filepath.Join(l.UserDir, "CLAUDE.md"), "")
		late.addRules(m, l.UserDir, "")
	}
	for _, dir := range foldersDownTo(l.ProjectDir) {
		if l.uses(Project) {
			for _, path := range sharedFiles(dir) {
				// A project inside the home folder does not bring the user's file with it.
				if path != expandHome("~/.claude/CLAUDE.md") || dir == l.ProjectDir {
					m.add(path, dir)
				}
			}
			if dir == l.ProjectDir {
				late.addRules(m, l.dir(Project), dir)
			}
		}
		if l.uses(Local) {
			m.add(filepath.Join(dir, "CLAUDE.local.md"), "")
		}
	}

	if late.excludes, late.early = m.excludes, m.seen; late.shared || late.local || len(late.rules) > 0 {
		l.agent.Hooks = append(l.agent.Hooks,
			ferrule.Hook{Event: ferrule.PostToolUse, Matcher: "Read", Run: late.afterRead},
			ferrule.Hook{Event: ferrule.SessionStart, Matcher: "compact|clear", Run: late.forget})
	}
	instructions := m.take()
	l.agent.System = paragraphs(l.agent.System, instructions)
	return instructions
}

// A lateMemory holds the instructions that apply to part of the project. They
// arrive beside a tool result, because a changed system prompt would lose the cache.
type lateMemory struct {
	project       string
	shared, local bool
	excludes      []string
	early         map[string]bool // the files in the system prompt
	rules         []scopedRule
}

type scopedRule struct {
	page
	patterns []string
	within   string
}

func (late *lateMemory) addRules(m *memory, dir, within string) {
	for _, path := range m.walk(filepath.Join(dir, "rules"), ".md") {
		if m.excluded(path) || m.seen[fspath.Real(path)] {
			continue
		}
		p, ok := m.readPage(path, "paths", "description")
		if !ok {
			continue
		}
		rule := scopedRule{page: p, within: within}
		for _, v := range p.keys["paths"].words(false) {
			pattern := strings.Trim(strings.TrimPrefix(v.text(), "./"), "/")
			if !doublestar.ValidatePattern(pattern) {
				v.errorf("%q is not a glob pattern", v.text())
			}
			rule.patterns = append(rule.patterns, pattern, pattern+"/**")
		}
		if len(rule.patterns) == 0 {
			m.addText(path, p.body, within, 0)
		} else {
			late.rules = append(late.rules, rule)
		}
	}
}

// told records the files that a session's agent and each subagent have been given.
type told struct {
	mu      sync.Mutex
	byAgent map[string]map[string]bool
}

func (late *lateMemory) told(in *ferrule.HookInput) *told {
	return ferrule.Scoped(in.Scope, late, func() *told { return &told{byAgent: map[string]map[string]bool{}} })
}

func (late *lateMemory) forget(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	t := late.told(in)
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byAgent, in.AgentID)
	return ferrule.HookOutput{}, nil
}

func (late *lateMemory) afterRead(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	t := late.told(in)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byAgent[in.AgentID] == nil {
		t.byAgent[in.AgentID] = maps.Clone(late.early)
	}
	m := &memory{report: new(report), excludes: late.excludes, unreadable: in.Policy.Unreadable(), seen: t.byAgent[in.AgentID]}
	project := fspath.Real(late.project)
	for _, name := range in.Access.Reads {
		if rel, ok := fspath.Within(project, fspath.Real(fspath.Join(in.Dir, name))); ok {
			late.gather(m, rel)
		}
	}
	var notices []string
	for _, err := range m.errs {
		notices = append(notices, err.Error())
	}
	for _, warning := range m.warnings {
		notices = append(notices, warning.Error())
	}
	return ferrule.HookOutput{Context: m.take(), Notice: strings.Join(notices, "\n")}, nil
}

// gather adds the instructions for a file, given by its path in the project.
func (late *lateMemory) gather(m *memory, rel string) {
	dir, folders := late.project, strings.Split(rel, "/")
	for _, folder := range folders[:len(folders)-1] {
		dir = filepath.Join(dir, folder)
		var files []string
		if late.shared {
			files = sharedFiles(dir)
		}
		if late.local {
			files = append(files, filepath.Join(dir, "CLAUDE.local.md"))
		}
		for _, path := range files {
			if isFile(path) && m.barred(path, late.project) == "" { // the model can make links here
				m.add(path, late.project)
			}
		}
	}
	for _, rule := range late.rules {
		if slices.ContainsFunc(rule.patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, rel) }) && !m.seen[fspath.Real(rule.path)] {
			m.addText(rule.path, rule.body, rule.within, 0)
		}
	}
}
