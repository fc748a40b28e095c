package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A skillSet puts an agent's skills to use.
type skillSet struct {
	skills  map[string]*skill
	project string
	bash    *ferrule.Tool // the agent's own, with its sandbox; nil if it has none
}

// inForce holds what a session's skills change about its permissions.
type inForce struct {
	mu          sync.Mutex
	allow, deny []permission.Rule // until the next prompt
	dirs        []string          // of the skills used, whose files may be read
}

func (set *skillSet) inForce(scope *ferrule.Scope) *inForce {
	return ferrule.Scoped(scope, set, func() *inForce { return new(inForce) })
}

type skillInput struct {
	Skill string `json:"skill"`
	Args  string `json:"args,omitempty"`
}

func skillRequest(input json.RawMessage) permission.Request {
	var in skillInput
	_ = json.Unmarshal(input, &in) // it has passed the schema
	return permission.Request{Tool: "Skill", Subject: strings.TrimPrefix(in.Skill, "/")}
}

func (set *skillSet) tool(offered []*skill) *ferrule.Tool {
	var (
		names []string
		doc   strings.Builder
	)
	doc.WriteString("Load a skill's instructions. When one fits the task, load it before you begin. Skills:")
	for _, s := range offered {
		names = append(names, s.Name)
		fmt.Fprintf(&doc, "\n- %s: %s", s.Name, s.Description)
	}
	tool := ferrule.NewTool("Skill", doc.String(), func(ctx context.Context, in skillInput) (string, error) {
		call := ferrule.CallFrom(ctx)
		request := skillRequest(call.Input)
		i := slices.Index(names, request.Subject)
		if i < 0 {
			return "", fmt.Errorf("there is no skill %q%s", in.Skill, suggest.Hint(in.Skill, names))
		}
		// The model must not widen its own permissions by picking a skill.
		trusted := slices.ContainsFunc(call.Policy.Allow, func(r permission.Rule) bool { return r.Matches(call.Policy, request) })
		return set.use(ctx, offered[i], in.Args, trusted, *call), nil
	})
	tool.ReadOnly, tool.Access = true, skillRequest
	return tool
}

// onPrompt ends the last prompt's rules, and expands a slash command. A prompt
// that names none, such as one that begins with a path, is left alone.
func (set *skillSet) onPrompt(ctx context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	active := set.inForce(in.Scope)
	active.mu.Lock()
	active.allow, active.deny = nil, nil
	active.mu.Unlock()

	name, isCommand := strings.CutPrefix(strings.TrimSpace(in.Prompt), "/")
	var args string
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, args = name[:i], strings.TrimSpace(name[i:])
	}
	s := set.skills[name]
	if !isCommand || s == nil || !s.forPerson {
		return ferrule.HookOutput{}, nil
	}
	text := set.use(ctx, s, args, true, ferrule.Call{SessionID: in.SessionID, Principal: in.Principal, Policy: in.Policy, Scope: in.Scope})
	return ferrule.HookOutput{Context: fmt.Sprintf("The user's /%s is a command, already loaded. It asks for this:\n\n%s", name, text)}, nil
}

func (set *skillSet) beforeCall(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	active := set.inForce(in.Scope)
	active.mu.Lock()
	allow, deny, dirs := active.allow, active.deny, active.dirs
	active.mu.Unlock()
	if slices.ContainsFunc(deny, func(r permission.Rule) bool { return r.Matches(in.Policy, in.Access) }) {
		return ferrule.HookOutput{Block: true, Reason: "the skill in use disallows it"}, nil
	}
	policy := in.Policy
	policy.Allow = slices.Concat(policy.Allow, allow)
	if len(dirs) > 0 && slices.Contains([]string{"Read", "Glob", "Grep"}, in.ToolName) {
		policy.Dirs = append(policy.WorkingDirs(), dirs...)
	} else if len(allow) == 0 {
		return ferrule.HookOutput{}, nil
	}
	if policy.Check(in.Access).Effect == permission.Allow && in.Policy.Check(in.Access).Effect != permission.Allow {
		return ferrule.HookOutput{Permission: ferrule.HookAllow}, nil
	}
	return ferrule.HookOutput{}, nil
}

var (
	placeholder   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(?:ARGUMENTS\[\d+\]|\{\w+\}|\w+)`) })
	inlineCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:^|\\s)(!`[^`\n]+`)") })
	argument      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`) })
)

// use puts a skill's rules in force and returns its instructions. Its
// allowed-tools count only if it is trusted.
func (set *skillSet) use(ctx context.Context, s *skill, args string, trusted bool, call ferrule.Call) string {
	active := set.inForce(call.Scope)
	active.mu.Lock()
	if active.deny = slices.Concat(active.deny, s.deny); trusted {
		active.allow = slices.Concat(active.allow, s.allow)
	}
	if !slices.Contains(active.dirs, s.dir) {
		active.dirs = append(slices.Clip(active.dirs), s.dir)
	}
	call.Policy.Allow, call.Policy.Deny = slices.Concat(call.Policy.Allow, active.allow), slices.Concat(call.Policy.Deny, active.deny)
	active.mu.Unlock()

	// Commands are found before arguments go in, so that an argument cannot become one.
	var (
		text     strings.Builder
		done     int
		usedArgs bool
	)
	fill := func(part string) (string, bool) {
		filled, used := set.fill(s, part, args, call.SessionID)
		usedArgs = usedArgs || used
		return filled, used
	}
	for _, at := range inlineCommand().FindAllStringSubmatchIndex(s.body, -1) {
		prose, _ := fill(s.body[done:at[2]])
		command, hasArgs := fill(s.body[at[2]+2 : at[3]-1])
		text.WriteString(prose + set.inline(ctx, command, hasArgs, call))
		done = at[3]
	}
	prose, _ := fill(s.body[done:])
	if text.WriteString(prose); !usedArgs && args != "" {
		text.WriteString("\n\nARGUMENTS: " + args)
	}
	return "The skill's files are in " + s.dir + "\n\n" + text.String()
}

// fill replaces placeholders, and reports whether any stood for an argument.
func (set *skillSet) fill(s *skill, text, args, session string) (filled string, usedArgs bool) {
	words := argument().FindAllStringSubmatch(args, -1)
	filled = placeholder().ReplaceAllStringFunc(text, func(mark string) string {
		name := strings.Trim(mark, "${}")
		switch name {
		case "CLAUDE_SESSION_ID":
			return session
		case "CLAUDE_SKILL_DIR":
			return s.dir
		case "CLAUDE_PROJECT_DIR":
			return set.project
		case "ARGUMENTS":
			usedArgs = true
			return args
		}
		i, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]"))
		if err != nil {
			i = slices.Index(s.arguments, name)
		}
		switch {
		case i >= 0 && i < len(words):
			usedArgs = true
			return strings.Join(words[i][1:], "")
		case i >= 0 && err != nil:
			return "" // a named argument that was not given
		}
		return mark // a price, or a shell variable
	})
	return filled, usedArgs
}

// inline returns a command's output. One that needs approval, or whose text the
// caller had a hand in, is left for the model to run through every check.
func (set *skillSet) inline(ctx context.Context, command string, hasArgs bool, call ferrule.Call) string {
	call.Input, _ = json.Marshal(fields{"command": command}) // it is only text
	if set.bash == nil || hasArgs || call.Policy.Check(permission.Request{Tool: "Bash", Input: call.Input, Command: command}).Effect != permission.Allow {
		return fmt.Sprintf("[The output of `%s` belongs here. It has not been run.]", command)
	}
	out, err := set.bash.Invoke(ctx, call)
	text := cut(strings.TrimSpace(llm.TextOf(out.Blocks)), 30_000)
	if err != nil {
		return paragraphs(text, fmt.Sprintf("[`%s` failed: %v]", command, err))
	}
	return text
}
