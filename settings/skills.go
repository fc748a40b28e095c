package settings

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/permission"
)

const maxSkillDescription = 1536

// A skill is a SKILL.md or a command file: they differ only in where they live.
type skill struct {
	Command
	dir, body   string
	arguments   []string // names for $0, $1 and so on
	allow, deny []permission.Rule

	forModel, forPerson bool
}

// applySkills returns the skills by name.
func (l *loader) applySkills() map[string]*skill {
	set := &skillSet{skills: l.readSkills(), project: l.ProjectDir}
	if i := slices.IndexFunc(l.agent.Tools, isBash); i >= 0 {
		set.bash = l.agent.Tools[i]
	}
	var forModel []*skill
	hasRules := false
	for _, name := range slices.Sorted(maps.Keys(set.skills)) {
		s := set.skills[name]
		if s.forPerson {
			l.applied.Commands = append(l.applied.Commands, s.Command)
		}
		if s.forModel {
			forModel = append(forModel, s)
		}
		hasRules = hasRules || len(s.allow)+len(s.deny) > 0
	}
	if len(forModel) > 0 {
		l.agent.Tools = append(l.agent.Tools, set.tool(forModel))
	}
	if len(set.skills) > 0 {
		l.agent.Hooks = append(l.agent.Hooks, ferrule.Hook{Event: ferrule.UserPromptSubmit, Run: set.onPrompt})
	}
	if hasRules || len(forModel) > 0 {
		l.agent.Hooks = append(l.agent.Hooks, ferrule.Hook{Event: ferrule.PreToolUse, Run: set.beforeCall})
	}
	return set.skills
}

// readSkills reads the weakest first, so that a stronger one takes its name.
func (l *loader) readSkills() map[string]*skill {
	skills := map[string]*skill{}
	add := func(source Source, path, name string) {
		if s := l.readSkill(source, path, name); s != nil {
			skills[s.Name] = s
		}
	}
	addFolder := func(source Source, dir string) (found bool) {
		for _, name := range l.list(dir) {
			if path := l.skillFile(filepath.Join(dir, name)); path != "" {
				add(source, path, name)
				found = true
			}
		}
		return found
	}
	for _, source := range []Source{Project, User, Enterprise} {
		if dir := filepath.Join(l.dir(source), "commands"); l.uses(source) {
			for _, path := range l.walk(dir, ".md") {
				name := path[len(dir)+1 : len(path)-len(".md")]
				add(source, path, strings.ReplaceAll(filepath.ToSlash(name), "/", ":"))
			}
		}
	}
	for _, source := range []Source{Project, User} {
		if l.uses(source) {
			addFolder(source, filepath.Join(l.dir(source), "skills"))
		}
	}
	for _, dir := range l.Skills {
		if abs, err := filepath.Abs(dir); err == nil {
			dir = abs
		}
		if path := l.skillFile(dir); path != "" {
			add(inline, path, filepath.Base(dir))
		} else if !addFolder(inline, dir) {
			l.fail(&Problem{File: dir, Message: "there is no SKILL.md in this folder or in those directly below it"})
		}
	}
	if l.uses(Enterprise) {
		addFolder(Enterprise, filepath.Join(l.dir(Enterprise), "skills"))
	}
	return skills
}

// skillFile finds SKILL.md in any letter case, as macOS and Windows do.
func (l *loader) skillFile(dir string) string {
	for _, name := range l.list(dir) {
		if strings.EqualFold(name, "SKILL.md") {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func (l *loader) readSkill(source Source, path, name string) *skill {
	p, ok := l.readPage(path, "name", "description", "when_to_use", "argument-hint", "arguments", "allowed-tools", "disallowed-tools",
		"disable-model-invocation", "user-invocable", "metadata", "license", "compatibility", "version")
	if !ok {
		return nil
	}
	if own := p.keys["name"].text(); own != "" && !strings.Contains(own, " ") && strings.EqualFold(filepath.Base(path), "SKILL.md") {
		name = own
	}
	firstLine, _, _ := strings.Cut(p.body, "\n")
	description := cmp.Or(p.keys["description"].text(), strings.TrimLeft(firstLine, "# ")) + " " + p.keys["when_to_use"].text()
	s := &skill{
		Command: Command{name, cut(strings.Join(strings.Fields(description), " "), maxSkillDescription), p.keys["argument-hint"].text()},
		dir:     filepath.Dir(path), body: p.body,
		deny:      parseRules(p.keys["disallowed-tools"].words(true), l.ProjectDir, false),
		forModel:  !p.keys["disable-model-invocation"].bool(),
		forPerson: !p.keys["user-invocable"].set() || p.keys["user-invocable"].bool(),
	}
	if allow := parseRules(p.keys["allowed-tools"].words(true), l.ProjectDir, true); l.mayAllow(source) {
		s.allow = allow
	}
	for _, v := range p.keys["arguments"].words(true) {
		s.arguments = append(s.arguments, v.text())
	}
	return s
}
