// Package tools holds the built-in tools, with the Claude Agent SDK's names and inputs.
//
// An agent has none of them until it names them:
//
//	agent.Tools = tools.Must("Read", "Glob", "Grep")
//
// Each tells the agent's [permission.Policy] what a call would touch, and works
// in that policy's directories.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/fspath"
	"github.com/ferrule/ferrule/internal/publicweb"
	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/permission"
)

// Options configures the tools. The zero value is the safe choice.
type Options struct {
	// Env holds "NAME=value" entries for Bash commands. They otherwise get this
	// process's environment without its credentials.
	Env []string

	// Writable lists folders, beyond the working directories, in which
	// sandboxed commands may write.
	Writable []string

	// CacheDir holds the build caches of sandboxed commands, which cannot write
	// to the usual ones. Empty means ferrule/bash in the user's cache folder.
	CacheDir string

	// NoSandbox lets commands write wherever this process can. Without it,
	// Bash refuses to run on a Linux kernel that lacks Landlock.
	NoSandbox bool

	// PDFText returns the text of some pages of a PDF, for Read's pages input.
	// Package tools/pdf has one. Without it, Read gives the whole PDF and says so.
	PDFText func(ctx context.Context, pdf []byte, pages []int) (string, error)
}

// Names returns the names that [Options.Named] accepts.
func Names() []string {
	return []string{"Read", "Write", "Edit", "Glob", "Grep", "Bash", "TaskOutput", "TaskStop", "WebFetch", "WebSearch", "TodoWrite", "AskUserQuestion"}
}

// Named returns the named tools, each once. Bash brings TaskOutput and TaskStop,
// which manage its background jobs.
func (o Options) Named(names ...string) ([]*ferrule.Tool, error) {
	if slices.Contains(names, "Bash") {
		names = append(slices.Clip(names), "TaskOutput", "TaskStop")
	}
	makers := map[string]func() *ferrule.Tool{
		"Read": o.readTool, "Write": writeTool, "Edit": editTool, "Glob": globTool, "Grep": grepTool,
		"Bash": o.bashTool, "TaskOutput": taskOutputTool, "TaskStop": taskStopTool,
		"WebFetch":  func() *ferrule.Tool { return webFetchTool(publicweb.Client{}) },
		"WebSearch": webSearchTool, "TodoWrite": todoWriteTool, "AskUserQuestion": askUserQuestionTool,
	}
	var tools []*ferrule.Tool
	for i, name := range names {
		build, ok := makers[name]
		if !ok {
			return nil, fmt.Errorf("unknown built-in tool %q%s", name, suggest.Hint(name, Names()))
		}
		if slices.Index(names, name) == i {
			tools = append(tools, build())
		}
	}
	return tools, nil
}

// Must is [Options.Named] with the zero options, for names written in source code.
// It panics on an unknown name.
func Must(names ...string) []*ferrule.Tool {
	tools, err := Options{}.Named(names...)
	if err != nil {
		panic(err)
	}
	return tools
}

// guarded makes a tool whose policy request is worked out from the very input that it runs with.
func guarded[In, Out any](name, description string, access func(In) permission.Request, run func(context.Context, In) (Out, error)) *ferrule.Tool {
	t := ferrule.NewTool(name, description, run)
	t.Access = func(input json.RawMessage) permission.Request {
		var in In
		_ = json.Unmarshal(input, &in) // Run refuses what does not decode
		return access(in)
	}
	return t
}

func readOnly(t *ferrule.Tool) *ferrule.Tool {
	t.ReadOnly = true
	return t
}

func reads(name string) permission.Request {
	return permission.Request{Reads: []string{expandHome(name)}}
}

func writes(name string) permission.Request {
	return permission.Request{Writes: []string{expandHome(name)}}
}

func expandHome(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + name[1:]
		}
	}
	return name
}

func workingDir(ctx context.Context) string { return ferrule.CallFrom(ctx).Policy.WorkingDirs()[0] }

// locate returns the clean absolute path of a name that the model gave.
func locate(ctx context.Context, name string) string {
	return filepath.Clean(fspath.Join(workingDir(ctx), expandHome(name)))
}

// shorten returns a path from dir if it lies there, which saves tokens in long lists.
func shorten(dir, path string) string {
	if rel, ok := fspath.Within(dir, path); ok && rel != "" {
		return rel
	}
	return path
}

// sessionState returns the session's own T.
func sessionState[T any](ctx context.Context) *T {
	return ferrule.Scoped(ferrule.CallFrom(ctx).Scope, (*T)(nil), func() *T { return new(T) })
}
