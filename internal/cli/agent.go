package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/agentfile/extra"
	"github.com/ferrule/ferrule/agents"
	"github.com/ferrule/ferrule/internal/document"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/tools/pdf"
)

// toolKinds builds the types of tool that package agentfile does not link itself.
func (a *app) toolKinds() map[string]agentfile.Kind {
	kinds := map[string]agentfile.Kind{}
	kinds["netbox"] = a.netboxKind
	kinds["mcp"] = extra.MCP
	kinds["vectorstore"], kinds["hierarchical_document"] = a.knowledgeKind, a.knowledgeKind
	return kinds
}

// agentFlags are the changes to an agent that every command which runs one accepts.
type agentFlags struct {
	model           string
	allowedTools    []string
	disallowedTools []string
	permissionMode  string
	settingSources  []string
	writable        []string
	noSandbox       bool

	// The rest are for commands to set.

	// adjust changes the file before its agent is built.
	adjust func(*agentfile.File)
	// connect replaces app.model, for every model in the file.
	connect func(agentfile.Model) (llm.Model, error)
	// keyless means that connect needs no key or address.
	keyless bool
	// tests prepares the test cases.
	tests agentfile.Kind
	// modelOptional lets the agent load with no credentials. Its Check method,
	// and every turn, then says what is missing.
	modelOptional bool
}

func (f *agentFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "use this `model`: NAME, PROVIDER/NAME or auto")
	flags.StringArrayVar(&f.allowedTools, "allowed-tools", nil, "`rules` for calls that run without asking, such as \"Read,Bash(git log *)\"")
	flags.StringArrayVar(&f.disallowedTools, "disallowed-tools", nil, "`rules` for calls that never run")
	flags.StringVar(&f.permissionMode, "permission-mode", "", "`mode` for calls that no rule decides: default, acceptEdits, dontAsk, plan or bypassPermissions")
	flags.StringSliceVar(&f.settingSources, "setting-sources", nil, "`sources` of .claude settings to read: user, project, local or all")
	flags.StringArrayVar(&f.writable, "writable", nil, "let Bash commands also write in this `folder`")
	flags.BoolVar(&f.noSandbox, "no-sandbox", false, "let Bash commands write wherever you can")
}

// loadAgent builds the named agent and prints its warnings. The caller closes
// it. The empty name is ./agent.yaml, and flags may be nil.
func (a *app) loadAgent(ctx context.Context, name string, flags *agentFlags) (*agentfile.Agent, error) {
	loader, err := a.loader(name, flags)
	if err != nil {
		return nil, err
	}
	agent, err := loader.Load(ctx, name)
	if err != nil {
		return nil, problemsError(err)
	}
	for _, warning := range agent.File.Warnings {
		a.notef("%s", warning)
	}
	if err := a.observe(ctx, agent); err != nil {
		return nil, errors.Join(err, agent.Close())
	}
	if cache, err := a.cacheDir(); err == nil { // otherwise saving a plan says what is wrong
		agent.PlanDir = filepath.Join(cache, "plans")
	}
	return agent, nil
}

// readAgent is loadAgent for a command that needs only the file.
func (a *app) readAgent(name string, flags *agentFlags) (*agentfile.File, error) {
	loader, err := a.loader(name, flags)
	if err != nil {
		return nil, err
	}
	file, err := loader.Read(name)
	return file, problemsError(err)
}

func problemsError(err error) error {
	if problems, ok := errors.AsType[agentfile.Problems](err); ok && len(problems) > 1 {
		return usageErrorf("the agent cannot start:\n%w", err)
	}
	return withCode(exitUsage, err)
}

// loader returns a loader for the named agent, whose .env it has read.
func (a *app) loader(name string, flags *agentFlags) (*agentfile.Loader, error) {
	if flags == nil {
		flags = &agentFlags{}
	}
	adjust, err := flags.adjustment()
	if err != nil {
		return nil, err
	}
	if name == "code" {
		a.distrustDotenv()
	}
	loader := &agentfile.Loader{
		Model: a.model, Kinds: a.toolKinds(), Settings: extra.Settings, Builtin: agents.Files,
		Env: os.LookupEnv, ConfigDirs: a.userConfigDirs(), UseModel: flags.model, Adjust: adjust,
		ModelOptional: flags.modelOptional, Tests: flags.tests, Keyless: flags.keyless,
	}
	loader.Tools.PDFText = pdf.Text
	if cache, err := a.cacheDir(); err == nil { // the tools work without one
		loader.Tools.CacheDir = filepath.Join(cache, "bash")
		document.SetCacheDir(cache)
	}
	if flags.connect != nil {
		loader.Model = flags.connect
	}
	if file, err := loader.Locate(name); err == nil && !file.Builtin {
		a.readDotenv(file.Dir, false)
	}
	return loader, nil
}

// adjustment checks the flags and returns what they do to a file.
func (f *agentFlags) adjustment() (func(*agentfile.File), error) {
	allow, err := parseRules(f.allowedTools)
	if err != nil {
		return nil, usageErrorf("--allowed-tools: %w", err)
	}
	deny, err := parseRules(f.disallowedTools)
	if err != nil {
		return nil, usageErrorf("--disallowed-tools: %w", err)
	}
	if _, err := permission.ParseMode(f.permissionMode); err != nil && f.permissionMode != "" {
		return nil, usageErrorf("--permission-mode: %w", err)
	}
	writable := make([]string, len(f.writable))
	for i, dir := range f.writable {
		if writable[i], err = filepath.Abs(dir); err == nil {
			_, err = os.Stat(dir)
		}
		if err != nil {
			return nil, usageErrorf("--writable: %w", err)
		}
	}
	return func(file *agentfile.File) {
		c := &file.Claude
		c.AllowedTools = append(c.AllowedTools, allow...)
		c.DisallowedTools = append(c.DisallowedTools, deny...)
		if f.permissionMode != "" {
			c.PermissionMode, c.Unsafe = f.permissionMode, true // typing the flag is consent
		}
		if f.settingSources != nil {
			c.SettingSources = f.settingSources
		}
		c.Bash.Writable, c.Bash.NoSandbox = append(c.Bash.Writable, writable...), c.Bash.NoSandbox || f.noSandbox
		if f.adjust != nil {
			f.adjust(file)
		}
	}, nil
}

// parseRules reads lists of rules, split at commas and spaces outside parentheses.
func parseRules(lists []string) ([]permission.Rule, error) {
	var rules []permission.Rule
	for _, list := range lists {
		depth := 0
		for text := range strings.FieldsFuncSeq(list, func(c rune) bool {
			switch c {
			case '(':
				depth++
			case ')':
				depth--
			}
			return depth == 0 && (c == ',' || c == ' ')
		}) {
			rule, err := permission.ParseRule(text)
			if err != nil {
				return nil, err
			}
			rules = append(rules, rule)
		}
	}
	return rules, nil
}
