package agentfile

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/python"
	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// An Agent is a [ferrule.Agent] with the file that it came from. It has no
// Store or Approve until the caller sets them.
type Agent struct {
	*ferrule.Agent
	File *File
	// Commands are the skills and commands that a person can type after a slash.
	Commands []Command

	closers []func() error
}

// A Command runs when a prompt begins with /Name.
type Command struct {
	Name, Description, ArgumentHint string
}

// Close ends what the agent's tools started. Close its sessions first.
func (a *Agent) Close() error {
	var errs []error
	for _, f := range slices.Backward(a.closers) {
		errs = append(errs, f())
	}
	a.closers = nil
	return errors.Join(errs...)
}

// A builder makes an agent from a file that may have errors, and adds those that it finds.
type builder struct {
	*report
	loader *Loader
	file   *File
	agent  *Agent

	added       map[string][]string       // by an entry's name, the tools and patterns that it added
	workers     map[string]*python.Worker // by their extra environment
	modelErrors map[string]bool           // one missing key is one problem, however many models need it
}

func (l *Loader) build(ctx context.Context, f *File, checking bool) *Agent {
	c := &f.Claude
	a := &Agent{File: f, Agent: &ferrule.Agent{
		Name: f.Name, Description: f.Description, System: f.Instructions.Text, Format: f.ResponseFormat,
		Limits: ferrule.Limits{
			Turns: c.MaxTurns, Cost: c.MaxBudgetUSD, Subagents: c.Subagents.MaxParallel,
			Time: seconds(float64(f.Execution.LLMTimeout)),
		},
	}}
	b := &builder{
		report: f.report, loader: l, file: f, agent: a,
		modelErrors: map[string]bool{}, added: map[string][]string{}, workers: map[string]*python.Worker{},
	}

	a.Model = b.model("model", f.Model)
	if c.FallbackModel != "" {
		a.Fallback = b.relatedModel("claude.fallback_model", c.FallbackModel)
	}
	b.addBuiltinTools()
	for i := range f.Tools {
		b.addTool(ctx, &Setup{File: f, Tool: &f.Tools[i], Checking: checking, Offline: l.Offline, field: item("tools", i), b: b})
	}
	b.setPolicy()
	b.addSubagents()
	b.applySettings(ctx, &Setup{File: f, Tool: &Tool{}, Checking: checking, Offline: l.Offline, b: b})
	b.checkActions()
	if !c.DisableDefaultHooks {
		b.maskCredentials()
	}
	if l.Tests != nil {
		s := &Setup{File: f, Tool: &Tool{}, Checking: checking, Offline: l.Offline, b: b}
		if err := l.Tests(ctx, s); err != nil {
			s.Errorf("test_cases", "%v", err)
		}
	}
	return a
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func (b *builder) addTool(ctx context.Context, s *Setup) {
	if !b.sound(s.field) {
		return
	}
	kind := b.loader.Kinds[s.Tool.Type]
	if kind == nil {
		kind = map[string]Kind{"function": functionKind, "command": commandKind, "prompt": promptKind}[s.Tool.Type]
	}
	if kind == nil {
		s.Errorf("type", "this program was built without %s tools", s.Tool.Type)
	} else if err := kind(ctx, s); err != nil {
		s.Errorf("", "%v", err)
	}
}

func (b *builder) applySettings(ctx context.Context, s *Setup) {
	f := b.file
	// People take a CLAUDE.md for the agent's instructions.
	path := filepath.Join(b.agent.Policy.Dirs[0], "CLAUDE.md")
	read := slices.Contains(f.Claude.SettingSources, "project") || slices.Contains(f.Claude.SettingSources, "all")
	if !read && !f.Builtin && exists(path) && f.Resolve(f.Instructions.File) != path {
		b.warnf("instructions", "%s is in the working directory, but is not read as instructions; to use it, add claude.setting_sources: [project]", path)
	}
	switch {
	case len(f.Hooks)+len(f.Skills)+len(f.Claude.SettingSources) == 0 || !b.sound("skills"):
	case b.loader.Settings == nil:
		s.Errorf("", "this program was built without hooks, skills and setting sources")
	default:
		if err := b.loader.Settings(ctx, s); err != nil {
			s.Errorf("", "%v", err)
		}
	}
}

// model connects to a model, and reports at the field why it cannot be used.
func (b *builder) model(field string, spec Model) llm.Model {
	info := llm.Info{ID: spec.Name, Provider: spec.Provider}
	if b.loader.Offline || !b.sound(field) {
		return llm.Unusable(info, errors.New("the model was not loaded"))
	}
	model, err := b.loader.Model(spec)
	if err != nil {
		model = llm.Unusable(info, err)
	}
	err = (&ferrule.Agent{Model: model, Limits: b.agent.Limits}).Check()
	if err != nil && !b.loader.ModelOptional && !b.modelErrors[err.Error()] {
		b.modelErrors[err.Error()] = true
		b.errorf(field, "%v", withoutStartup(err))
	}
	return model
}

// relatedModel is another model with the agent's provider and credentials.
func (b *builder) relatedModel(field, ref string) llm.Model {
	if !b.sound("model") {
		return nil
	}
	return b.model(field, b.file.Model.With(ref))
}

// withoutStartup returns the cause in an error from [ferrule.Agent.Check].
func withoutStartup(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Is(err, ferrule.ErrStartup) {
		causes := joined.Unwrap()
		return causes[len(causes)-1]
	}
	return err
}

// subagentModel returns nil for the parent's model.
func (b *builder) subagentModel(field, ref string) llm.Model {
	if ref == "" || ref == "inherit" {
		return nil
	}
	if provider := b.file.Model.Provider; provider != "anthropic" && slices.Contains([]string{"haiku", "sonnet", "opus"}, ref) {
		b.warnf(field, "%s has no %s, so the subagent uses the agent's model; write anthropic/%[2]s for Claude", provider, ref)
		return nil
	}
	return b.relatedModel(field, ref)
}

func (b *builder) setPolicy() {
	f, c, policy := b.file, &b.file.Claude, &b.agent.Policy
	policy.Mode, _ = permission.ParseMode(c.PermissionMode) // validate has reported a bad one
	policy.Allow = slices.Concat(policy.Allow, b.rules("claude.allowed_tools", c.AllowedTools), b.rules("permissions.allow", f.Permissions.Allow))
	policy.Ask = b.rules("permissions.ask", f.Permissions.Ask)
	policy.Deny = slices.Concat(b.rules("claude.disallowed_tools", c.DisallowedTools), b.rules("permissions.deny", f.Permissions.Deny))
	policy.Dirs = append([]string{cmp.Or(c.WorkingDirectory, f.Dir)}, f.Permissions.AdditionalDirectories...)
	b.denyExcludedCommands()
	if err := policy.Validate(); err != nil && b.sound("claude") && b.sound("permissions") {
		b.errorf("permissions", "%v", err)
	}
}

// complete reports whether every entry has added its tools.
func (b *builder) complete() bool { return b.sound("tools") && !b.loader.Offline }

// checkActions finds an action that could never run, where the tools are already known.
func (b *builder) checkActions() {
	names := b.staticToolNames()
	for i, action := range b.file.Actions {
		if !slices.Contains(names, action.Tool) && len(b.agent.Toolsets) == 0 && b.complete() {
			b.errorf(item("actions", i)+".tool", "the agent has no tool %q%s", action.Tool, suggest.Hint(action.Tool, names))
		}
	}
}
