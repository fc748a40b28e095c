// Package settings gives an agent what a .claude folder describes: permission
// rules, hooks, instructions, skills, slash commands, subagents and MCP servers.
//
// Nothing is read unless it is asked for. A project's files can run commands,
// so ask for [Project] only where you would run that project's code.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/mcptool"
)

// A Source is a place that settings come from.
type Source string

// The sources, weakest first. Lists combine, and for a single value the
// strongest source wins. What the agent already sets is just below Enterprise.
const (
	User       Source = "user"       // ~/.claude
	Project    Source = "project"    // .claude, CLAUDE.md and .mcp.json
	Local      Source = "local"      // .claude/settings.local.json and CLAUDE.local.md
	Enterprise Source = "enterprise" // the administrator's folder

	inline Source = "inline" // Options.JSON
)

// ParseSources reads names of sources, alone or joined by commas. It also takes
// "all", and "managed" for [Enterprise].
func ParseSources(names ...string) ([]Source, error) {
	var sources []Source
	for _, name := range splitList(strings.Join(names, ","), true) {
		switch source := Source(strings.ToLower(name)); source {
		case User, Project, Local, Enterprise:
			sources = append(sources, source)
		case "managed":
			sources = append(sources, Enterprise)
		case "all":
			sources = append(sources, User, Project, Local, Enterprise)
		default:
			return nil, fmt.Errorf("unknown setting source %q: use user, project, local, enterprise or all", name)
		}
	}
	return sources, nil
}

// Options say what [Apply] reads. The zero value reads nothing.
type Options struct {
	Sources []Source

	ProjectDir    string // empty means the agent's working directory
	UserDir       string // empty means ~/.claude
	LocalFile     string // empty means .claude/settings.local.json in the project
	EnterpriseDir string // empty means the system's, such as /etc/claude-code

	// JSON is more settings, in the form of settings.json. They beat all
	// sources but Enterprise.
	JSON []byte
	// Skills are more skills: folders that hold a SKILL.md, or folders of those.
	Skills []string
	// OwnServers names MCP servers that the agent already has, so that entries
	// of those names are left out. A plain [*mcptool.Client] need not be named.
	OwnServers []string

	// Model returns the model that a file names, such as "haiku". If it is nil,
	// such names are reported as unsupported.
	Model func(name string) (llm.Model, error)
}

// Applied is what [Apply] found. Close it when the agent is no longer used.
type Applied struct {
	// Warnings name each thing that was read and is not used, once. Show them.
	Warnings []*Problem
	// Commands are what a person can type after a slash, sorted by name.
	Commands []Command
	// Servers are the MCP servers that the agent was given. None has started yet.
	Servers []*mcptool.Client
}

// A Command is a skill or command that runs when a prompt begins with /Name.
type Command struct {
	Name, Description, ArgumentHint string
}

// Close stops the MCP servers.
func (a *Applied) Close() error {
	var errs []error
	for _, server := range a.Servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(errs...)
}

// Apply reads settings and adds them to the agent. Call it once, after giving
// the agent its tools. It starts no process.
//
// If any file is malformed, the agent is unchanged and the error joins a
// [*Problem] for each mistake.
func Apply(agent *ferrule.Agent, opts Options) (*Applied, error) {
	l, err := newLoader(agent, opts)
	if err != nil {
		return nil, err
	}
	l.applyFiles()
	l.applyServers()
	instructions := l.applyMemory()
	skills := l.applySkills()
	l.applySubagents(instructions, skills)
	if len(l.errs) > 0 {
		return nil, errors.Join(l.errs...)
	}
	*agent, l.applied.Warnings = l.agent, l.warnings
	return l.applied, nil
}

// A loader is one use of Apply.
type loader struct {
	Options
	report
	agent   ferrule.Agent // a copy, until all has gone well
	applied *Applied

	files []file            // the settings files that exist, weakest first
	env   map[string]string // for commands, hooks and servers

	hookIDs map[string]bool // the agent-wide hooks so far
}

func newLoader(agent *ferrule.Agent, opts Options) (_ *loader, err error) {
	l := &loader{Options: opts, agent: *agent, applied: new(Applied), env: map[string]string{}, hookIDs: map[string]bool{}}
	// Appending must not reach arrays that the caller shares with other agents.
	a, p := &l.agent, &l.agent.Policy
	a.Tools, a.Toolsets, a.Hooks, a.Subagents = slices.Clone(a.Tools), slices.Clone(a.Toolsets), slices.Clone(a.Hooks), slices.Clone(a.Subagents)
	p.Allow, p.Ask, p.Deny, p.Dirs = slices.Clone(p.Allow), slices.Clone(p.Ask), slices.Clone(p.Deny), slices.Clone(p.Dirs)

	l.Sources = nil
	for _, source := range opts.Sources {
		parsed, err := ParseSources(string(source))
		if err != nil {
			return nil, err
		}
		l.Sources = append(l.Sources, parsed...)
	}
	for _, path := range []string{l.ProjectDir, l.UserDir, l.LocalFile, l.EnterpriseDir} {
		if _, err := os.Stat(path); path != "" && err != nil {
			return nil, fmt.Errorf("settings: %w", err)
		}
	}
	if l.UserDir == "" && (l.uses(User) || l.uses(Local)) {
		if l.UserDir = expandHome("~/.claude"); !filepath.IsAbs(l.UserDir) {
			return nil, errors.New("settings: there is no home folder; name the user's settings folder")
		}
	}
	l.ProjectDir = cmp.Or(l.ProjectDir, p.WorkingDirs()[0])
	l.LocalFile = cmp.Or(l.LocalFile, filepath.Join(l.dir(Project), "settings.local.json"))
	l.EnterpriseDir = cmp.Or(l.EnterpriseDir, enterpriseDir())
	for _, path := range []*string{&l.ProjectDir, &l.UserDir, &l.LocalFile, &l.EnterpriseDir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, fmt.Errorf("settings: %w", err)
		}
	}
	return l, nil
}

func enterpriseDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

func (l *loader) uses(source Source) bool { return slices.Contains(l.Sources, source) }

// dir returns the folder that holds a source's rules, skills, commands and agents.
func (l *loader) dir(source Source) string {
	switch source {
	case User:
		return l.UserDir
	case Enterprise:
		return filepath.Join(l.EnterpriseDir, ".claude")
	default:
		return filepath.Join(l.ProjectDir, ".claude")
	}
}

// model returns the model that v names, or nil to leave the choice as it is.
func (l *loader) model(v value) llm.Model {
	name := v.text()
	if name == "" || name == "inherit" || name == "default" {
		return nil
	}
	if l.Model == nil {
		v.warnf("this program does not take models from settings")
		return nil
	}
	model, err := l.Model(name)
	if err != nil {
		v.warnf("%v; it is not used", err)
		return nil
	}
	return model
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}
