package agentfile

import (
	"cmp"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/tools"
)

// addBuiltinTools offers the built-in tools that the file enables or names.
func (b *builder) addBuiltinTools() {
	c := &b.file.Claude
	var names []string
	for i, name := range c.Tools {
		if !slices.Contains(tools.Names(), name) {
			b.errorf(item("claude.tools", i), "%q is not one of %s%s", name, strings.Join(tools.Names(), ", "), suggest.Hint(name, tools.Names()))
		}
		names = append(names, name)
	}
	for name, enabled := range map[string]bool{
		"Read": c.FileSystem.Read, "Glob": c.FileSystem.Read, "Grep": c.FileSystem.Read,
		"Write": c.FileSystem.Write, "Edit": c.FileSystem.Edit, "Bash": c.Bash.Enabled, "WebSearch": c.WebSearch,
	} {
		if enabled {
			names = append(names, name)
		}
	}
	for _, rule := range c.AllowedTools {
		names = append(names, rule.Tool)
	}
	if c.WebSearch {
		b.agent.Policy.Allow = append(b.agent.Policy.Allow, permission.Rule{Tool: "WebSearch"})
	}
	b.agent.Tools = append(b.agent.Tools, b.builtinTools(names)...)
}

// builtinTools returns, in a fixed order, those of the names that are built in.
func (b *builder) builtinTools(names []string) []*ferrule.Tool {
	options, bash := b.loader.Tools, &b.file.Claude.Bash
	options.Writable = slices.Concat(options.Writable, bash.Writable)
	options.CacheDir, options.NoSandbox = cmp.Or(bash.CacheDir, options.CacheDir), options.NoSandbox || bash.NoSandbox
	if b.file.Claude.DisableSubprocessEnvScrub {
		options.Env = append(os.Environ(), options.Env...)
	}
	named, _ := options.Named(slices.DeleteFunc(tools.Names(), func(name string) bool { return !slices.Contains(names, name) })...) // only known names are left
	return named
}

// denyExcludedCommands turns bash.excluded_commands into deny rules.
func (b *builder) denyExcludedCommands() {
	for i, command := range b.file.Claude.Bash.ExcludedCommands {
		if command = strings.TrimSpace(command); !strings.HasSuffix(command, "*") {
			command += " *"
		}
		rule, err := permission.ParseRule("Bash(" + command + ")")
		if err != nil {
			b.errorf(item("claude.bash.excluded_commands", i), "%v", err)
			continue
		}
		b.agent.Policy.Deny = append(b.agent.Policy.Deny, rule)
	}
}

// toolNames returns the names or patterns of the tools that a name in the file
// stands for. An entry's name stands for what the entry adds, and HoloDeck's
// prefix for its own tools is dropped, so that a deny rule written for it holds.
func (b *builder) toolNames(name string) []string {
	if name == "Task" {
		return []string{"Agent"}
	}
	if name == "mcp__holodeck_tools" {
		name += "__*"
	}
	name, prefixed := strings.CutPrefix(name, "mcp__holodeck_tools__")
	if !prefixed {
		return slices.Compact(append([]string{name}, b.added[name]...))
	}
	var names []string
	for _, entry := range b.file.Tools {
		for _, tool := range b.added[entry.Name] {
			if entry.MCP == nil && (entry.Name == name || matches(name, tool)) {
				names = append(names, tool)
			}
		}
	}
	return names
}

// matches reports whether a name, a pattern or mcp__SERVER covers a tool.
func matches(pattern, tool string) bool {
	matched, _ := path.Match(pattern, tool) // a malformed pattern matches nothing
	return matched || strings.HasPrefix(pattern, "mcp__") && strings.HasPrefix(tool, pattern+"__")
}

// rules returns a list of rules under the names that the model sees. It warns
// of one that seems to misspell a tool, and would then silently do nothing.
func (b *builder) rules(field string, written []permission.Rule) []permission.Rule {
	known := slices.Concat(tools.Names(), []string{"Agent", "Skill"}, b.staticToolNames())
	var rules []permission.Rule
	for i, rule := range written {
		names := b.toolNames(rule.Tool)
		if near := suggest.Nearest(rule.Tool, known); near != "" && near != rule.Tool && len(names) == 1 && names[0] == rule.Tool &&
			len(near) >= len(rule.Tool)-2 && !strings.Contains(rule.Tool, "*") {
			b.warnf(item(field, i), "no tool is called %q; did you mean %q?", rule.Tool, near)
		}
		for _, rule.Tool = range names {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (b *builder) staticToolNames() []string {
	var names []string
	for _, t := range b.agent.Tools {
		names = append(names, t.Name)
	}
	return names
}

func (b *builder) addSubagents() {
	c := &b.file.Claude
	specs := maps.Clone(c.Agents)
	if c.Subagents.Enabled && len(specs) == 0 {
		specs = map[string]Subagent{"general-purpose": {
			Description: "Does one self-contained task with your tools, and reports back.",
			Prompt:      b.agent.System + "\n\nYou have been given one part of a larger job. Do it, and report the result in full.",
		}}
	}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		field, spec := "claude.agents."+name, specs[name]
		sub := &ferrule.Agent{Name: name, Description: spec.Description, System: spec.Prompt, Limits: ferrule.Limits{Turns: c.MaxTurns}}
		sub.Model = b.subagentModel(field+".model", spec.Model)
		if spec.Tools != nil {
			b.selectTools(sub, field+".tools", spec.Tools)
		}
		b.agent.Subagents = append(b.agent.Subagents, sub)
	}
}

// selectTools gives a subagent those of its parent's tools that are named.
func (b *builder) selectTools(sub *ferrule.Agent, field string, names []string) {
	available := slices.Clone(b.agent.Tools)
	for _, t := range b.builtinTools(names) { // naming a tool that changes nothing is enough to enable it
		if t.ReadOnly && t.Name != "WebFetch" && !slices.Contains(b.staticToolNames(), t.Name) {
			available = append(available, t)
		}
	}
	var patterns []string
	for i, name := range names {
		mine := b.toolNames(name)
		patterns = append(patterns, mine...)
		found := slices.ContainsFunc(available, func(t *ferrule.Tool) bool { return matchesAny(mine, t.Name) })
		if !found && slices.Contains(tools.Names(), name) {
			b.warnf(item(field, i), "the agent does not have %s, so its subagent does not either; add it to claude.tools", name)
		} else if !found && len(b.agent.Toolsets) == 0 && b.complete() {
			b.warnf(item(field, i), "the agent has no tool %q%s", name, suggest.Hint(name, b.staticToolNames()))
		}
	}
	if slices.Contains(names, "Bash") {
		patterns = append(patterns, "TaskOutput", "TaskStop")
	}
	keep := func(t *ferrule.Tool) *ferrule.Tool {
		if matchesAny(patterns, t.Name) {
			return t
		}
		return nil
	}
	sub.Tools = slices.DeleteFunc(append([]*ferrule.Tool{}, available...), func(t *ferrule.Tool) bool { return keep(t) == nil })
	for _, set := range b.agent.Toolsets {
		sub.Toolsets = append(sub.Toolsets, &mappedToolset{set: set, change: keep})
	}
}

func matchesAny(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, tool) })
}
