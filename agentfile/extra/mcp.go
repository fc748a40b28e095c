package extra

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/dotenv"
	"github.com/ferrule/ferrule/mcptool"
)

// MCP is the [agentfile.Kind] for "type: mcp". The server starts on first use, or now for a check.
func MCP(ctx context.Context, s *agentfile.Setup) error {
	spec := s.Tool.MCP
	if spec.Transport == "websocket" {
		s.Warnf("transport", "MCP has no websocket transport, so this server is left out; use http")
		return nil
	}
	if !spec.LoadTools {
		return nil
	}
	client := &mcptool.Client{
		Name:         s.Tool.Name,
		StartTimeout: seconds(spec.Timeout),
		CallTimeout:  seconds(spec.RequestTimeout),
		// The file's author chose this server, and its calls need no approval anyway.
		TrustReadOnly: true,
	}
	if spec.Transport != "stdio" {
		client.URL, client.Transport, client.Headers = spec.URL, mcptool.Transport(spec.Transport), spec.Headers
	} else if !setMCPCommand(client, s) {
		return nil
	}
	if err := client.Validate(); err != nil && !strings.Contains(spec.URL, "${") {
		return err
	}
	s.OnClose(client.Close)
	s.Allow("mcp__" + s.Tool.Name)
	if names, ok := spec.Config["allowed_tools"].([]any); ok {
		s.AddToolset(someMCPTools{client, names})
	} else {
		s.AddToolset(client)
	}
	if s.Checking && !s.Offline {
		_, err := client.Tools(ctx, ferrule.Principal{})
		return err
	}
	return nil
}

func setMCPCommand(client *mcptool.Client, s *agentfile.Setup) (ok bool) {
	spec := s.Tool.MCP
	client.Dir, client.Env = s.File.Dir, map[string]string{}
	if s.File.Claude.DisableSubprocessEnvScrub {
		for _, entry := range os.Environ() {
			name, value, _ := strings.Cut(entry, "=")
			client.Env[name] = value
		}
	}
	if spec.EnvFile != "" {
		vars, err := dotenv.Read(spec.EnvFile, os.LookupEnv)
		if err != nil {
			s.Errorf("env_file", "%v", err)
			return false
		}
		maps.Copy(client.Env, vars)
	}
	maps.Copy(client.Env, spec.Env)
	if spec.Config != nil {
		config, _ := json.Marshal(spec.Config) // it came from JSON
		client.Env["MCP_CONFIG"] = string(config)
	}
	for _, arg := range spec.Args {
		if strings.HasPrefix(arg, "./") || strings.HasPrefix(arg, "../") {
			arg = s.File.Resolve(arg)
		}
		client.Args = append(client.Args, arg)
	}
	client.Command, ok = s.Program("command", spec.Command)
	return ok
}

// someMCPTools are the tools of a server that config.allowed_tools names.
type someMCPTools struct {
	client *mcptool.Client
	names  []any
}

func (m someMCPTools) Tools(ctx context.Context, p ferrule.Principal) ([]*ferrule.Tool, error) {
	tools, err := m.client.Tools(ctx, p)
	return slices.DeleteFunc(slices.Clone(tools), func(t *ferrule.Tool) bool {
		return !slices.ContainsFunc(m.names, func(name any) bool { return t.Name == fmt.Sprintf("mcp__%s__%v", m.client.Name, name) })
	}), err
}
