package agentfile

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A Kind builds one entry of a file's tools, by calling the methods of s. An
// error becomes a problem at the entry.
//
// It runs before every command, and for a check too, so it should leave slow
// work to the first call. It is not run for an entry that already has an error.
type Kind func(ctx context.Context, s *Setup) error

// A Setup is what a [Kind] works with. Keys name fields of the entry, such as
// "url"; the empty key is the entry itself. For [Loader.Settings] and
// [Loader.Tests] the entry is the whole file.
type Setup struct {
	File *File
	Tool *Tool

	// Checking means that the agent will not run: this is the time to try
	// servers and credentials, unless Offline.
	Checking bool
	// Offline means that only the files may be looked at, and that values may
	// still hold an unset ${NAME}.
	Offline bool

	field string
	b     *builder
}

// Errorf reports a problem that stops the agent. Give the cause, then the remedy.
func (s *Setup) Errorf(key, format string, args ...any) {
	s.File.report.errorf(child(s.field, key), format, args...)
}

// Warnf reports a problem that does not stop the agent.
func (s *Setup) Warnf(key, format string, args ...any) {
	s.File.report.warnf(child(s.field, key), format, args...)
}

// Report adds a problem that lies in another file.
func (s *Setup) Report(p Problem) { s.b.problems = append(s.b.problems, p) }

// Agent returns the agent as it stands, for what the other methods cannot do.
func (s *Setup) Agent() *Agent { return s.b.agent }

// AddTools gives the agent tools, with the entry's read_only and the file's
// tool_filtering applied. Whoever wrote the file chose them, so they run
// without asking unless a rule says otherwise.
func (s *Setup) AddTools(tools ...*ferrule.Tool) {
	for _, t := range tools {
		if slices.Contains(s.b.staticToolNames(), t.Name) {
			s.Errorf("name", "the agent already has a tool called %q; rename this one", t.Name)
		}
		s.b.agent.Tools = append(s.b.agent.Tools, s.mark(t))
		s.Allow(t.Name)
	}
}

// AddToolset is AddTools for tools that are found at run time. Those that are
// not read-only need approval, unless [Setup.Allow] names them.
func (s *Setup) AddToolset(set ferrule.Toolset) {
	s.b.agent.Toolsets = append(s.b.agent.Toolsets, &mappedToolset{set: set, change: s.mark})
}

// Allow lets a tool, or all of mcp__SERVER, run without asking.
func (s *Setup) Allow(tool string) {
	s.b.added[s.Tool.Name] = append(s.b.added[s.Tool.Name], tool)
	s.b.agent.Policy.Allow = append(s.b.agent.Policy.Allow, permission.Rule{Tool: tool})
}

// AddHooks gives the agent hooks.
func (s *Setup) AddHooks(hooks ...ferrule.Hook) {
	s.b.agent.Hooks = append(s.b.agent.Hooks, hooks...)
}

// OnClose has [Agent.Close] call f, as a failed load does too.
func (s *Setup) OnClose(f func() error) { s.b.agent.closers = append(s.b.agent.closers, f) }

// Model connects to another model, and reports at the key what is wrong with it.
func (s *Setup) Model(key string, m Model) llm.Model { return s.b.model(child(s.field, key), m) }

// Environ returns the environment for a child process: this one's without its
// credentials, unless the file lets them through, and then extra.
func (s *Setup) Environ(extra map[string]string) []string {
	env := childenv.Environ()
	if s.File.Claude.DisableSubprocessEnvScrub {
		env = os.Environ()
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		env = append(env, name+"="+extra[name])
	}
	return env
}

// Program returns the path of a program on PATH or, if its name has a slash,
// from the agent's folder. It reports a missing one at the key, with how to get it.
func (s *Setup) Program(key, name string) (path string, found bool) {
	if strings.ContainsAny(name, `/\`) {
		name = s.File.Resolve(name)
	}
	if s.Offline {
		return name, true
	}
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
		return path, true
	case strings.Contains(name, " ") && !exists(name):
		s.Errorf(key, "there is no program %q; give only the program here, and its arguments under args", name)
	case !filepath.IsAbs(name):
		s.Errorf(key, "%s is not on PATH; %s", name, howToGet(name))
	case exists(name):
		s.Errorf(key, "%s cannot be run; make it executable with chmod +x", name)
	default:
		s.File.mustExist(child(s.field, key), name)
	}
	return name, false
}

func howToGet(program string) string {
	switch program {
	case "node", "npx", "npm":
		return "install Node.js from https://nodejs.org"
	case "uv", "uvx":
		return "install uv from https://docs.astral.sh/uv"
	case "python", "python3":
		return "install Python 3 from https://www.python.org/downloads"
	case "docker":
		return "install Docker from https://docs.docker.com/get-docker"
	}
	return "install it, or give its full path"
}

// mark returns the tool as the file wants it.
func (s *Setup) mark(t *ferrule.Tool) *ferrule.Tool {
	filter := s.File.ToolFiltering
	deferred := filter.Enabled && s.Tool.DeferLoading && !slices.ContainsFunc(filter.AlwaysInclude, func(name string) bool {
		return name == s.Tool.Name || name == t.Name || strings.HasSuffix(t.Name, "__"+name)
	})
	if !deferred && !s.Tool.ReadOnly {
		return t
	}
	marked := &ferrule.Tool{
		Name: t.Name, Description: t.Description, Schema: t.Schema, Access: t.Access, Guide: t.Guide, Run: t.Run,
		ReadOnly: t.ReadOnly || s.Tool.ReadOnly, Deferred: t.Deferred || deferred, Category: t.Category,
	}
	if marked.Category == "" {
		marked.Category = s.Tool.Name
	}
	return marked
}

// A mappedToolset changes the tools of another, and leaves out those changed to nil.
type mappedToolset struct {
	set    ferrule.Toolset
	change func(*ferrule.Tool) *ferrule.Tool
}

func (m *mappedToolset) Tools(ctx context.Context, p ferrule.Principal) ([]*ferrule.Tool, error) {
	tools, err := m.set.Tools(ctx, p)
	var changed []*ferrule.Tool
	for _, t := range tools {
		if t = m.change(t); t != nil {
			changed = append(changed, t)
		}
	}
	return changed, err
}
