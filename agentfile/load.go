package agentfile

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/internal/textfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/tools"
)

// A Loader reads agent files and builds their agents. Only Model is required.
//
// Its methods take a name: a YAML file, a folder that holds agent.yaml, or a
// built-in agent. The empty name is the current folder.
type Loader struct {
	// Model connects to a model. It should do no I/O. If the result has a
	// Check() error method, its error is a problem too.
	Model func(Model) (llm.Model, error)
	// Kinds builds tools by their type. The function, command and prompt types
	// are always there.
	Kinds map[string]Kind
	// Settings builds hooks, skills and setting sources, once the agent has its
	// tools. Package extra has it. Without it, a file that uses them is an error.
	Settings Kind
	// Tools configures the built-in tools. A file's claude.bash adds to it.
	Tools tools.Options
	// Tests prepares the test cases, last of all. Package eval has it. With it,
	// a built-in agent's cases are read from its tests.yaml.
	Tests Kind

	// Builtin holds NAME/agent.yaml for each built-in agent.
	Builtin fs.FS
	// Env looks up each ${NAME}, as [os.LookupEnv] does. If it is nil, none is set.
	Env func(name string) (string, bool)
	// ConfigDirs hold the user's config.yaml. The first wins, after the one
	// beside the agent.
	ConfigDirs []string

	// UseModel replaces the file's model, as [Model.With] does.
	UseModel string
	// Adjust may change a file after it is read and before it is checked.
	Adjust func(*File)
	// ModelOptional lets an agent load when a model cannot be had. That model's
	// Check method, and each use of it, then gives the reason.
	ModelOptional bool
	// Keyless lets the variables in a model's api_key and endpoint be unset, for
	// when its replies come from a recording.
	Keyless bool
	// Offline skips what depends on this machine: credentials, unset variables,
	// programs and servers. An agent loaded with it is fit only to look at.
	Offline bool
}

// Read returns a file without building its agent. An error is a [Problems].
func (l *Loader) Read(name string) (*File, error) {
	f, err := l.read(name)
	if err != nil {
		return nil, err
	}
	if err := f.conclude(); err != nil {
		return nil, err
	}
	return f, nil
}

// Load builds the agent, which the caller must close. An error is a [Problems].
func (l *Loader) Load(ctx context.Context, name string) (*Agent, error) {
	return l.load(ctx, name, false)
}

// Check returns all that [Loader.Load] would object to or warn of. Unless the
// loader is offline, tools also try their servers.
func (l *Loader) Check(ctx context.Context, name string) Problems {
	agent, err := l.load(ctx, name, true)
	if err != nil {
		return asProblems(name, err)
	}
	_ = agent.Close() // nothing ran, so nothing is lost
	return agent.File.Warnings
}

func (l *Loader) load(ctx context.Context, name string, checking bool) (*Agent, error) {
	f, err := l.read(name)
	if err != nil {
		return nil, err
	}
	agent := l.build(ctx, f, checking)
	if err := f.conclude(); err != nil {
		_ = agent.Close() // the problems matter more
		return nil, err
	}
	return agent, nil
}

// conclude returns the problems so far, or keeps them if all are warnings.
func (f *File) conclude() error {
	problems := f.report.sorted()
	if problems.Errors() > 0 {
		return problems
	}
	f.Warnings = problems
	return nil
}

// read returns an error only if there is nothing to go on with. Other problems
// are in the file's report.
func (l *Loader) read(name string) (*File, error) {
	f, err := l.Locate(name)
	if err != nil {
		return nil, err
	}
	f.report = newReport(f.Path)
	text, err := l.readText(f, filepath.Base(f.Path))
	if err == nil {
		f.tree, err = parseYAML(f.Path, text, f.report)
	}
	if err == nil && f.tree.kind != mapping {
		err = errors.New("not an agent file: it needs the keys name, model and instructions; `ferrule init` writes one")
	}
	if err != nil {
		return nil, asProblems(f.Path, err)
	}

	env := l.Env
	if env == nil {
		env = func(string) (string, bool) { return "", false }
	}
	dirs := l.ConfigDirs
	if !f.Builtin {
		dirs = append([]string{filepath.Dir(f.Path)}, dirs...)
	}
	config := readConfig(dirs, f.report)
	config.fill(executionFromEnv(env))
	applyConfig(f.tree, config)
	if !f.Builtin { // a built-in agent has only the tools that its page lists
		addServers(f.tree, config)
	}

	d := &decoder{report: f.report, file: f, env: env, offline: l.Offline, keyless: l.Keyless, inert: map[string]bool{}}
	d.decode(f.tree, reflect.ValueOf(f).Elem(), "", key{})
	d.readTestCases()
	l.readBuiltinTests(d)
	l.readNamedFiles(f)

	if f.OpenAI != nil && strings.HasSuffix(f.Model.Provider, "openai") {
		f.useOpenAIBlock()
	}
	f.Model.Effort, f.Model.Thinking = f.Claude.Effort, f.Claude.ExtendedThinking
	if l.UseModel != "" {
		f.useModel(l.UseModel)
	}
	if l.Adjust != nil {
		l.Adjust(f)
	}
	f.validate()
	return f, nil
}

// Locate finds an agent without reading it. Of the result, only Path, Dir and
// Builtin are set. A built-in name wins over a folder of that name, so that a
// checkout cannot stand in for it: write ./NAME for the folder.
func (l *Loader) Locate(name string) (*File, error) {
	var builtins []string
	if l.Builtin != nil {
		files, _ := fs.Glob(l.Builtin, "*/agent.yaml") // the pattern is well formed
		for _, file := range files {
			if builtins = append(builtins, path.Dir(file)); name == path.Dir(file) {
				dir, err := os.Getwd()
				return &File{Path: file, Dir: dir, Builtin: true}, err
			}
		}
	}
	file := cmp.Or(name, ".")
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		if file = filepath.Join(file, "agent.yml"); !exists(file) {
			file = strings.TrimSuffix(file, "yml") + "yaml"
		}
	}
	if !exists(file) {
		message := "no such agent; name a YAML file or a folder with agent.yaml, or start one with `ferrule init`"
		if len(builtins) > 0 {
			message += "; built in: " + strings.Join(builtins, ", ") + suggest.Hint(name, builtins)
		}
		return nil, Problems{{File: file, Message: message}}
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	return &File{Path: file, Dir: dir}, err
}

// readText reads a file that f names.
func (l *Loader) readText(f *File, name string) (string, error) {
	if f.Builtin {
		data, err := fs.ReadFile(l.Builtin, path.Join(path.Dir(f.Path), name))
		return string(data), err
	}
	return textfile.Read(f.Resolve(name))
}

// useOpenAIBlock moves the keys that the openai block sets into the claude
// block, where the rest of the program looks.
func (f *File) useOpenAIBlock() {
	denied := f.Claude.DisallowedTools
	from, to := reflect.ValueOf(f.OpenAI.Loop), reflect.ValueOf(&f.Claude.Loop).Elem()
	for _, k := range keysOf(from.Type()) {
		if f.report.has("openai." + k.name) {
			to.FieldByIndex(k.Index).Set(from.FieldByIndex(k.Index))
		}
	}
	f.Permissions.Deny = append(append(f.Permissions.Deny, denied...), f.OpenAI.Permissions.DisallowedTools...)
	f.Claude.AllowedTools = append(f.Claude.AllowedTools, f.OpenAI.Permissions.AllowedTools...)
}

func (f *File) useModel(ref string) {
	model := f.Model.With(ref)
	if model.Provider != f.Model.Provider {
		f.report.forget("model")
		f.Claude.FallbackModel = "" // it names a model of the old provider
	}
	f.Model = model
}
