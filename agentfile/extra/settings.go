// Package extra builds the parts of an agent file that need the MCP SDK, so
// that a program without them need not link it.
//
//	loader.Kinds["mcp"] = extra.MCP
//	loader.Settings = extra.Settings
package extra

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/settings"
)

// Settings is for [agentfile.Loader.Settings]. It adds a file's hooks and
// skills, and the .claude folders that it asks for.
func Settings(ctx context.Context, s *agentfile.Setup) error {
	const key = "claude.setting_sources"
	addHooks(s)
	sources, err := settings.ParseSources(s.File.Claude.SettingSources...)
	if err != nil {
		s.Errorf(key, "%v", err)
	}
	if len(sources)+len(s.File.Skills) == 0 {
		return nil
	}
	var servers []string
	for _, entry := range s.File.Tools {
		if entry.MCP != nil {
			servers = append(servers, entry.Name)
		}
	}
	agent := s.Agent()
	applied, err := settings.Apply(agent.Agent, settings.Options{
		Sources: sources, Skills: s.File.Skills, OwnServers: servers,
		Model: func(name string) (llm.Model, error) { return s.Model(key, s.File.Model.With(name)), nil },
	})
	if err != nil {
		report(s, err, false)
		return nil
	}
	s.OnClose(applied.Close)
	for _, c := range applied.Commands {
		agent.Commands = append(agent.Commands, agentfile.Command(c))
	}
	for _, p := range applied.Warnings {
		report(s, p, true)
	}
	if s.Checking && !s.Offline {
		for _, server := range applied.Servers {
			if _, err := server.Tools(ctx, ferrule.Principal{}); err != nil {
				s.Warnf(key, "the agent would go on without %v", err)
			}
		}
	}
	return nil
}

func report(s *agentfile.Setup, err error, warning bool) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			report(s, err, warning)
		}
	} else if p, ok := errors.AsType[*settings.Problem](err); ok {
		s.Report(agentfile.Problem{File: p.File, Line: p.Line, Message: p.Message, Warning: warning})
	} else {
		s.Report(s.File.Problem("claude.setting_sources", "%v", err))
	}
}

func addHooks(s *agentfile.Setup) {
	for _, event := range slices.Sorted(maps.Keys(s.File.Hooks)) {
		// The event and the matcher are checked apart, so that each problem gets its own line.
		check := func(key, matcher string) {
			if err := (ferrule.Hook{Event: ferrule.HookEvent(event), Matcher: matcher, Run: settings.HTTPHook{}.Run}).Validate(); err != nil {
				s.Errorf(key, "%v", err)
			}
		}
		check("hooks."+event, "")
		for i, group := range s.File.Hooks[event] {
			key := fmt.Sprintf("hooks.%s[%d]", event, i)
			check(key+".matcher", group.Matcher)
			for j, spec := range group.Hooks {
				h := hook(s, fmt.Sprintf("%s.hooks[%d]", key, j), spec)
				h.Event, h.Matcher = ferrule.HookEvent(event), group.Matcher
				s.AddHooks(h)
			}
		}
	}
}

func hook(s *agentfile.Setup, key string, spec agentfile.Hook) ferrule.Hook {
	h := ferrule.Hook{If: spec.If, Timeout: seconds(spec.Timeout)}
	switch {
	case spec.URL != "" && spec.Command != "":
		s.Errorf(key+".url", "cannot stand beside command; keep one")
	case spec.URL != "":
		h.Run = settings.HTTPHook{URL: spec.URL, Headers: spec.Headers}.Run
	case spec.Command != "":
		if program, known := hookProgram(spec); known {
			s.Program(key+".command", program)
		}
		command := settings.CommandHook{Command: spec.Command, Args: spec.Args, ProjectDir: s.File.Dir}
		if s.File.Claude.DisableSubprocessEnvScrub {
			command.Env = os.Environ()
		}
		h.Run = command.Run
	default:
		s.Errorf(key+".command", "is missing; give a command or a url")
	}
	return h
}

// hookProgram returns the script that a hook runs, if that is plain without a shell.
func hookProgram(spec agentfile.Hook) (program string, known bool) {
	program = spec.Command
	if spec.Args == nil {
		program, _, _ = strings.Cut(program, " ")
	}
	return program, strings.HasPrefix(program, "./") && !strings.ContainsAny(program, "$`\"'\\*?[{;&|<>()\t\n")
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
