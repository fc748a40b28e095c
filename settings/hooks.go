package settings

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
)

// otherEvents are Claude Code's events that never fire here.
const otherEvents = `Setup UserPromptExpansion PostToolBatch PermissionDenied StopFailure PostCompact PreModelSwitch
	PostModelSwitch TaskCreated Elicitation ElicitationResult ConfigChange WorktreeCreate WorktreeRemove
	InstructionsLoaded CwdChanged FileChanged DirectoryAdded MessageDisplay`

type hookFunc = func(context.Context, *ferrule.HookInput) (ferrule.HookOutput, error)

func doNothing(context.Context, *ferrule.HookInput) (ferrule.HookOutput, error) {
	return ferrule.HookOutput{}, nil
}

// hooks reads {Event: [{matcher, hooks: [...]}]}. Of the agent-wide ones, a hook
// that two files share runs once.
func (l *loader) hooks(v value, source Source, agentWide bool) []ferrule.Hook {
	var hooks []ferrule.Hook
	for event, groups := range v.entries() {
		if slices.Contains(strings.Fields(otherEvents), event) {
			groups.warnf("this hook event is not supported")
			continue
		}
		base := ferrule.Hook{Event: ferrule.HookEvent(event), Run: doNothing}
		if err := base.Validate(); err != nil {
			groups.errorf("%v", err)
			continue
		}
		for _, group := range groups.items() {
			keys := group.object("matcher", "hooks", "description")
			if base.Matcher = keys["matcher"].text(); base.Validate() != nil {
				keys["matcher"].errorf("%v", base.Validate())
			}
			if !keys["hooks"].set() {
				group.errorf(`want {"matcher": ..., "hooks": [...]}`)
			}
			for _, entry := range keys["hooks"].items() {
				id := fmt.Sprint(event, " ", base.Matcher, " ", entry.json.Value())
				if hook := l.hook(base, entry); hook.Run != nil && l.hooksRun(source) && (!agentWide || !l.hookIDs[id]) {
					hooks, l.hookIDs[id] = append(hooks, hook), l.hookIDs[id] || agentWide
				}
			}
		}
	}
	return hooks
}

// hooksRun reports whether a source's hooks are on. Only the administrator can turn off their own.
func (l *loader) hooksRun(source Source) bool {
	disabled, by := l.strongest("disableAllHooks")
	if source == Enterprise {
		return by != Enterprise || !disabled.bool()
	}
	return !disabled.bool() && !l.enforced("allowManagedHooksOnly")
}

// hook completes h from one entry. Its Run is nil if the entry is not usable.
func (l *loader) hook(h ferrule.Hook, entry value) ferrule.Hook {
	h.Run = nil
	kind := cmp.Or(entry.get("type").text(), "command")
	if kind == "prompt" || kind == "agent" || kind == "mcp_tool" {
		entry.warnf("hooks of type %s are not supported", kind)
		return h
	}
	keys := entry.object("type", "if", "timeout", "async", "command", "args", "url", "headers", "allowedEnvVars")
	switch kind {
	case "command":
		command := CommandHook{Command: keys["command"].text(), ProjectDir: l.ProjectDir, Env: environ(l.env)}
		if keys["args"].set() {
			command.Args = append([]string{}, keys["args"].texts()...)
		}
		if h.Run = command.Run; strings.TrimSpace(command.Command) == "" {
			entry.errorf("a command hook needs a command")
		}
	case "http":
		h.Run = l.httpHook(entry, keys).Run
	default:
		entry.errorf("unknown hook type %q: use command or http", kind)
		return h
	}

	if keys["if"].set() {
		if rules := parseRules([]value{keys["if"]}, l.ProjectDir, false); len(rules) > 0 {
			h.If = &rules[0]
		}
	}
	if h.Timeout = 10 * time.Minute; h.Event == ferrule.UserPromptSubmit {
		h.Timeout = 30 * time.Second
	}
	h.Timeout = cmp.Or(keys["timeout"].duration(time.Second), h.Timeout)
	if keys["async"].bool() {
		h.Run = detach(h.Run, h.Timeout)
	}
	return h
}

func (l *loader) httpHook(entry value, keys object) HTTPHook {
	hook := HTTPHook{URL: keys["url"].text(), Headers: map[string]string{}}
	if u, err := url.Parse(hook.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		entry.errorf("an http hook needs a url that starts with http:// or https://")
	}
	allowed := keys["allowedEnvVars"].texts()
	for header, v := range keys["headers"].entries() {
		hook.Headers[header] = os.Expand(v.text(), func(name string) string {
			if !slices.Contains(allowed, name) {
				v.warnf("a variable here is not in allowedEnvVars, so it is left empty")
				return ""
			}
			return l.getenv(name)
		})
	}
	return hook
}

func (l *loader) getenv(name string) string { return cmp.Or(l.env[name], os.Getenv(name)) }

// detach returns a hook that starts run and neither waits for it nor heeds it.
func detach(run hookFunc, timeout time.Duration) hookFunc {
	return func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
		d := ferrule.Scoped(in.Scope, (*detached)(nil), func() *detached {
			d := new(detached)
			d.ctx, d.cancel = context.WithCancel(context.Background())
			return d
		})
		event := *in
		event.Scope = &d.scope
		d.running.Go(func() {
			ctx, cancel := context.WithTimeout(d.ctx, timeout)
			defer cancel()
			_, _ = run(ctx, &event)
		})
		return ferrule.HookOutput{}, nil
	}
}

// detached holds a session's async hooks.
type detached struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	scope   ferrule.Scope // outlives the session's, as they do
}

// Close gives them a moment to finish, and then ends them.
func (d *detached) Close() error {
	defer d.cancel()
	defer time.AfterFunc(2*time.Second, d.cancel).Stop()
	d.running.Wait()
	return d.scope.Close()
}
