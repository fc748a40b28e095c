package agentfile

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/internal/textfile"
)

// readConfig merges the config files of the folders, the first winning.
func readConfig(dirs []string, r *report) *node {
	sections := []string{"providers", "vectorstores", "mcp_servers", "execution", "deployment"}
	config := &node{kind: mapping}
	for _, dir := range dirs {
		path := filepath.Join(dir, "config.yml")
		if !exists(path) {
			path = filepath.Join(dir, "config.yaml")
		}
		n, err := readYAML(path, r)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				r.problems = append(r.problems, asProblems(path, err)...)
			}
			continue
		}
		for _, value := range n.entries() {
			// Only a warning: config.yaml is a common name, and may be another program's.
			if !slices.Contains(sections, value.key) {
				r.problems = append(r.problems, Problem{
					File: path, Line: value.line, Field: value.key, Warning: true,
					Message: "unknown key, which is ignored" + suggest.Hint(value.key, sections),
				})
			}
		}
		config.fill(n)
	}
	return config
}

func readYAML(path string, r *report) (*node, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseYAML(path, text, r)
}

func asProblems(file string, err error) Problems {
	if ps, ok := errors.AsType[Problems](err); ok {
		return ps
	}
	return Problems{{File: file, Message: err.Error()}}
}

// applyConfig fills in what the agent's file leaves to the config files.
func applyConfig(root, config *node) {
	models := []*node{root.get("model"), root.get("embedding_provider"), root.get("evaluations").get("model")}
	for _, tool := range root.get("tools").elements() {
		if db := tool.get("database"); db != nil && db.kind == scalar {
			if named := config.get("vectorstores").get(db.text); named != nil {
				tool.set("database", named)
			}
		}
	}
	for _, model := range models {
		model.fill(providerEntry(config.get("providers"), model.textOf("provider")))
	}
	for _, tool := range root.get("tools").elements() {
		own, agents := tool.get("model"), root.get("model")
		if p := own.textOf("provider"); p == "" || p == agents.textOf("provider") {
			own.fill(agents.without("price"))
		}
	}
	if execution := config.get("execution"); execution != nil {
		root.fill(&node{kind: mapping, items: []*node{execution}})
	}
}

// addServers appends the config's MCP servers to the tools, unless their names are taken.
func addServers(root, config *node) {
	for _, server := range config.get("mcp_servers").elements() {
		if root.get("tools") == nil {
			root.set("tools", &node{position: server.position, kind: list})
		}
		tools := root.get("tools")
		server.fill(&node{kind: mapping, items: []*node{{position: server.position, kind: scalar, key: "type", text: "mcp"}}})
		if !slices.ContainsFunc(tools.items, func(t *node) bool { return t.textOf("name") == server.textOf("name") }) {
			tools.items = append(tools.items, server)
		}
	}
}

func providerEntry(providers *node, provider string) *node {
	if entry := providers.get(provider); entry != nil {
		return entry
	}
	for _, entry := range providers.entries() {
		if strings.EqualFold(entry.textOf("provider"), provider) {
			return entry
		}
	}
	return nil
}

// executionFromEnv returns the execution settings in HOLODECK_* variables, as a config file.
func executionFromEnv(env func(string) (string, bool)) *node {
	execution := &node{kind: mapping, key: "execution"}
	for _, key := range []string{"llm_timeout", "file_timeout", "download_timeout", "cache_enabled", "cache_dir", "verbose", "quiet"} {
		name := "HOLODECK_" + strings.ToUpper(key)
		if value, _ := env(name); value != "" {
			execution.set(key, &node{position: position{file: "$" + name}, kind: scalar, text: value})
		}
	}
	if len(execution.items) == 0 {
		return nil
	}
	return &node{kind: mapping, items: []*node{execution}}
}
