package settings

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/permission"
)

// applySubagents comes last, so that a subagent can name any tool that the agent has.
func (l *loader) applySubagents(instructions string, skills map[string]*skill) {
	own := len(l.agent.Subagents)
	for _, source := range []Source{User, Project, Enterprise} {
		if !l.uses(source) {
			continue
		}
		for _, path := range l.walk(filepath.Join(l.dir(source), "agents"), ".md") {
			sub := l.readSubagent(source, path, skills)
			if sub == nil {
				continue
			}
			sub.System = paragraphs(sub.System, instructions)
			switch i := slices.IndexFunc(l.agent.Subagents, func(other *ferrule.Agent) bool { return other.Name == sub.Name }); {
			case i < 0:
				l.agent.Subagents = append(l.agent.Subagents, sub)
			case i >= own || source == Enterprise:
				l.agent.Subagents[i] = sub
			}
		}
	}
}

func (l *loader) readSubagent(source Source, path string, skills map[string]*skill) *ferrule.Agent {
	p, ok := l.readPage(path, "name", "description", "tools", "disallowedTools", "model", "permissionMode", "maxTurns", "skills", "hooks", "color")
	if !ok {
		return nil
	}
	if len(p.keys) == 0 {
		l.warn(&Problem{File: path, Message: filepath.Base(path) + " has no front matter, so it is not a subagent"})
		return nil
	}
	sub := &ferrule.Agent{
		Name: p.keys["name"].text(), Description: p.keys["description"].text(), System: p.body,
		Model: l.model(p.keys["model"]), Hooks: l.hooks(p.keys["hooks"], source, false),
		Limits: ferrule.Limits{Turns: int(p.keys["maxTurns"].positive())},
		Policy: permission.Policy{
			Mode: parseMode(p.keys["permissionMode"]),
			Deny: parseRules(p.keys["disallowedTools"].words(true), l.ProjectDir, false),
		},
	}
	if sub.Name == "" || sub.Description == "" {
		l.fail(&Problem{path, 1, "a subagent needs a name and a description"})
	}
	if mode := sub.Policy.Mode; mode == permission.Bypass || mode == permission.AcceptEdits {
		p.keys["permissionMode"].warnf("a subagent never has a wider mode than its parent")
	}
	for i := range sub.Hooks {
		if sub.Hooks[i].Event == ferrule.Stop {
			sub.Hooks[i].Event = ferrule.SubagentStop
		}
	}
	for _, v := range p.keys["skills"].words(true) {
		if s := skills[v.text()]; s == nil {
			v.warnf("there is no skill %q", v.text())
		} else {
			sub.System = paragraphs(sub.System, "The skill "+s.Name+", whose files are in "+s.dir+":", s.body)
		}
	}
	if v := p.keys["tools"]; v.set() {
		sub.Toolsets = []ferrule.Toolset{l.subset(v)}
	}
	return sub
}

// A subset is those of an agent's tools that a subagent names.
type subset struct {
	names permission.Policy // each is a deny rule, for its way of matching names
	tools []*ferrule.Tool
	sets  []ferrule.Toolset
}

func (l *loader) subset(v value) *subset {
	s := &subset{tools: l.agent.Tools, sets: l.agent.Toolsets}
	for _, rule := range parseRules(v.words(true), "", false) {
		if rule.Spec != "" {
			v.warnf("only the name counts in %s; the agent's rules decide each call", rule)
		}
		if s.names.Deny = append(s.names.Deny, permission.Rule{Tool: rule.Tool}); rule.Tool == "Bash" {
			s.names.Deny = append(s.names.Deny, permission.MustRules("TaskOutput", "TaskStop")...)
		}
	}
	return s
}

func (s *subset) Tools(ctx context.Context, p ferrule.Principal) ([]*ferrule.Tool, error) {
	tools := slices.Clone(s.tools)
	for _, set := range s.sets {
		found, err := set.Tools(ctx, p)
		if err != nil {
			return nil, err
		}
		tools = append(tools, found...)
	}
	return slices.DeleteFunc(tools, func(tool *ferrule.Tool) bool { return !s.names.Hides(tool.Name) }), nil
}
