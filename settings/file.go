package settings

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/fspath"
	"github.com/ferrule/ferrule/permission"
)

// A file is one settings.json.
type file struct {
	source Source
	keys   object
}

func (l *loader) readFiles() {
	add := func(source Source, root value) {
		l.files = append(l.files, file{source, root.object(
			"$schema", "permissions", "hooks", "env", "model", "claudeMdExcludes", "disableAllHooks",
			"allowManagedHooksOnly", "allowManagedPermissionRulesOnly",
			"enableAllProjectMcpServers", "enabledMcpjsonServers", "disabledMcpjsonServers",
		)})
	}
	read := func(source Source, path string) {
		if !l.uses(source) {
			return
		}
		if root, ok := l.readJSON(path); ok {
			add(source, root)
		}
	}
	read(User, filepath.Join(l.UserDir, "settings.json"))
	read(Project, filepath.Join(l.dir(Project), "settings.json"))
	read(Local, l.LocalFile)
	if root, ok := l.parseJSON("inline settings", string(l.JSON)); ok {
		add(inline, root)
	}
	read(Enterprise, filepath.Join(l.EnterpriseDir, "managed-settings.json"))
	if l.uses(Enterprise) {
		for _, path := range l.walk(filepath.Join(l.EnterpriseDir, "managed-settings.d"), ".json") {
			read(Enterprise, path)
		}
	}
}

// strongest returns a key's value from the strongest file that sets it.
func (l *loader) strongest(key string) (value, Source) {
	for _, f := range slices.Backward(l.files) {
		if f.keys[key].set() {
			return f.keys[key], f.source
		}
	}
	return value{}, ""
}

// combined returns the items of a list in all files.
func (l *loader) combined(key string) []string {
	var all []string
	for _, f := range l.files {
		all = append(all, f.keys[key].texts()...)
	}
	return all
}

// enforced reports whether the administrator has turned a switch on.
func (l *loader) enforced(key string) bool {
	v, source := l.strongest(key)
	if v.set() && source != Enterprise {
		v.warnf("this counts only in enterprise settings")
	}
	return source == Enterprise && v.bool()
}

func (l *loader) applyFiles() {
	l.readFiles()
	l.applyEnv()
	l.applyPermissions()
	for _, f := range l.files {
		l.agent.Hooks = append(l.agent.Hooks, l.hooks(f.keys["hooks"], f.source, true)...)
	}
	if v, source := l.strongest("model"); l.agent.Model == nil || source == Enterprise {
		if model := l.model(v); model != nil {
			l.agent.Model = model
		}
	} else if v.set() {
		v.warnf("the agent's own model is used instead")
	}
}

func (l *loader) applyEnv() {
	for _, f := range l.files {
		for name, v := range f.keys["env"].entries() {
			switch {
			case name == "" || strings.Contains(name, "="):
				v.errorf("a variable needs a name without \"=\"")
			case strings.HasPrefix(name, "ANTHROPIC_") || strings.HasPrefix(name, "CLAUDE_CODE_"):
				v.warnf("this variable configures Claude Code itself, and is not used or passed on")
			default:
				l.env[name] = v.text()
			}
		}
	}
	if i := slices.IndexFunc(l.agent.Tools, isBash); i >= 0 && len(l.env) > 0 {
		bash, env := l.agent.Tools[i], environ(l.env)
		l.agent.Tools[i] = &ferrule.Tool{
			Name: bash.Name, Description: bash.Description, Schema: bash.Schema, ReadOnly: bash.ReadOnly,
			Access: bash.Access, Deferred: bash.Deferred, Category: bash.Category, Guide: bash.Guide,
			Run: func(ctx context.Context, call *ferrule.Call) (ferrule.Output, error) {
				return bash.Run(childenv.With(ctx, env), call)
			},
		}
	}
}

func isBash(tool *ferrule.Tool) bool { return tool.Name == "Bash" }

func environ(env map[string]string) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}

// mayAllow reports whether a source may approve calls. Any may deny or ask.
func (l *loader) mayAllow(source Source) bool {
	return source == Enterprise || !l.enforced("allowManagedPermissionRulesOnly")
}

func (l *loader) applyPermissions() {
	p := &l.agent.Policy
	ownMode := p.Mode != ""
	if !l.mayAllow(inline) {
		p.Allow = nil
	}
	var noBypass value
	for _, f := range l.files {
		keys := f.keys["permissions"].object("allow", "ask", "deny", "defaultMode", "additionalDirectories", "disableBypassPermissionsMode")
		root := l.ProjectDir
		if f.source == User {
			root = l.UserDir
		}
		if allow := parseRules(keys["allow"].items(), root, true); l.mayAllow(f.source) {
			p.Allow = append(p.Allow, allow...)
		}
		p.Ask = append(p.Ask, parseRules(keys["ask"].items(), root, false)...)
		p.Deny = append(p.Deny, parseRules(keys["deny"].items(), root, false)...)
		for _, dir := range keys["additionalDirectories"].texts() {
			p.Dirs = append(p.WorkingDirs(), filepath.Clean(fspath.Join(l.ProjectDir, expandHome(dir))))
		}
		switch mode := parseMode(keys["defaultMode"]); {
		case mode == permission.Bypass && f.source == Project:
			keys["defaultMode"].warnf("a project's shared file cannot bypass permissions; set it in settings.local.json")
		case mode != "" && (!ownMode || f.source == Enterprise):
			p.Mode = mode
		}
		if v := keys["disableBypassPermissionsMode"]; v.is(v.json.Str == "disable", `"disable"`) {
			noBypass = v
		}
	}
	if noBypass.set() {
		l.forbidBypass(noBypass)
	}
}

// forbidBypass also uses a hook, because a session can change its mode later.
func (l *loader) forbidBypass(setting value) {
	isBypass := func(mode permission.Mode) bool {
		parsed, _ := permission.ParseMode(string(mode)) // the agent's own check reports a bad one
		return parsed == permission.Bypass
	}
	if isBypass(l.agent.Policy.Mode) {
		setting.errorf("the permission mode may not be bypassPermissions")
	}
	l.agent.Hooks = append(l.agent.Hooks, ferrule.Hook{
		Event: ferrule.PreToolUse,
		Run: func(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
			if isBypass(in.PermissionMode) {
				return ferrule.HookOutput{Block: true, Reason: "settings forbid the bypassPermissions mode"}, nil
			}
			return ferrule.HookOutput{}, nil
		},
	})
}

func parseMode(v value) permission.Mode {
	switch v.text() {
	case "":
		return ""
	case "auto":
		v.warnf("the auto mode is not supported, so default is used")
		return permission.Default
	}
	mode, err := permission.ParseMode(v.text())
	if err != nil {
		v.errorf("%v", err)
	}
	return mode
}
