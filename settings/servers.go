package settings

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/mcptool"
)

func (l *loader) applyServers() {
	entries := l.serverEntries()
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		isOwn := func(set ferrule.Toolset) bool {
			client, ok := set.(*mcptool.Client)
			return ok && client.Name == name
		}
		if slices.Contains(l.OwnServers, name) || slices.ContainsFunc(l.agent.Toolsets, isOwn) {
			continue
		}
		if client := l.server(entries[name]); client != nil {
			server := &optionalServer{client: client}
			l.applied.Servers = append(l.applied.Servers, client)
			l.agent.Toolsets = append(l.agent.Toolsets, server)
			l.agent.Hooks = append(l.agent.Hooks, ferrule.Hook{Event: ferrule.UserPromptSubmit, Run: server.announce})
		}
	}
}

// serverEntries returns each server's whole entry from the strongest source that has one.
func (l *loader) serverEntries() object {
	entries := object{}
	var personal value // ~/.claude.json, which also holds much that is not a setting
	if l.uses(User) || l.uses(Local) {
		personal, _ = l.readJSON(l.UserDir + ".json")
	}
	if l.uses(User) {
		maps.Insert(entries, personal.get("mcpServers").entries())
	}
	if l.uses(Project) {
		root, _ := l.readJSON(filepath.Join(l.ProjectDir, ".mcp.json"))
		all, _ := l.strongest("enableAllProjectMcpServers")
		enabled, disabled := l.combined("enabledMcpjsonServers"), l.combined("disabledMcpjsonServers")
		for name, entry := range root.object("$schema", "mcpServers")["mcpServers"].entries() {
			switch {
			case slices.Contains(disabled, name):
			case all.bool() || slices.Contains(enabled, name) || !all.set() && len(enabled) == 0:
				entries[name] = entry
			default:
				entry.warnf("this server is not started, because enabledMcpjsonServers does not name it")
			}
		}
	}
	if l.uses(Local) {
		maps.Insert(entries, personal.get("projects").get(filepath.ToSlash(l.ProjectDir)).get("mcpServers").entries())
	}
	if l.uses(Enterprise) {
		if root, ok := l.readJSON(filepath.Join(l.EnterpriseDir, "managed-mcp.json")); ok {
			return maps.Collect(root.get("mcpServers").entries()) // the administrator's list is the only one
		}
	}
	return entries
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+(?::-[^}]*)?\}`) })

func (l *loader) server(entry value) *mcptool.Client {
	keys := entry.object("type", "command", "args", "env", "cwd", "url", "headers", "timeout", "alwaysLoad", "disabled", "description")
	if keys["disabled"].bool() {
		return nil
	}
	usable := true
	expand := func(v value) string {
		return variable().ReplaceAllStringFunc(v.text(), func(mark string) string {
			name, fallback, hasFallback := strings.Cut(mark[2:len(mark)-1], ":-")
			if name == "CLAUDE_PROJECT_DIR" {
				return l.ProjectDir
			}
			if l.getenv(name) == "" && !hasFallback {
				entry.warnf("this server is not started, because %s is not set", name)
				usable = false
			}
			return cmp.Or(l.getenv(name), fallback)
		})
	}
	client := &mcptool.Client{
		Name: entry.name, Command: expand(keys["command"]), Dir: expand(keys["cwd"]), Env: maps.Clone(l.env),
		URL: expand(keys["url"]), Headers: map[string]string{},
		Defer: !keys["alwaysLoad"].bool(), CallTimeout: keys["timeout"].duration(time.Millisecond),
	}
	if !filepath.IsAbs(client.Dir) {
		client.Dir = filepath.Join(l.ProjectDir, client.Dir)
	}
	for _, arg := range keys["args"].items() {
		client.Args = append(client.Args, expand(arg))
	}
	for name, v := range keys["env"].entries() {
		client.Env[name] = expand(v)
	}
	for name, v := range keys["headers"].entries() {
		client.Headers[name] = expand(v)
	}
	switch kind := keys["type"].text(); kind {
	case "", "stdio", "http", "streamable-http":
	case "sse":
		client.Transport = mcptool.SSE
	case "ws", "sdk":
		entry.warnf("servers of type %s are not supported", kind)
		usable = false
	default:
		keys["type"].errorf("unknown type %q: use stdio, http or sse", kind)
	}
	if !usable {
		return nil
	}
	if err := client.Validate(); err != nil {
		entry.errorf("%v", err)
	}
	return client
}

// An optionalServer lets an agent work while a server is down. One of a
// person's many servers usually is, and the task seldom needs that one.
type optionalServer struct {
	client *mcptool.Client

	mu      sync.Mutex
	failure error
	retry   time.Time // so that not every turn waits for the same timeout
}

func (s *optionalServer) Tools(ctx context.Context, p ferrule.Principal) ([]*ferrule.Tool, error) {
	s.mu.Lock()
	resting := s.failure != nil && time.Now().Before(s.retry)
	s.mu.Unlock()
	if resting {
		return nil, nil
	}
	tools, err := s.client.Tools(ctx, p)
	if ctx.Err() != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure, s.retry = err, time.Now().Add(5*time.Minute)
	return tools, nil
}

// announce tells the person and the model, once in each session, that the server is down.
func (s *optionalServer) announce(_ context.Context, in *ferrule.HookInput) (out ferrule.HookOutput, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	announced := ferrule.Scoped(in.Scope, s, func() *bool { return new(bool) })
	if s.failure != nil && !*announced {
		out.Notice = "Going on without " + s.failure.Error()
		out.Context = "The MCP server " + s.client.Name + " could not be reached, so its tools are missing."
	}
	*announced = s.failure != nil
	return out, nil
}
