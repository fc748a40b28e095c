package ferrule

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/permission"
)

// A HookEvent is a moment at which hooks run, named as in the Claude Agent SDK.
type HookEvent string

// The hook events. Each comment gives the field that a matcher reads, and what
// [HookOutput.Block] does.
const (
	SessionStart       HookEvent = "SessionStart"       // Source
	UserPromptSubmit   HookEvent = "UserPromptSubmit"   // Block rejects the prompt
	PreToolUse         HookEvent = "PreToolUse"         // ToolName; Block denies the call
	PermissionRequest  HookEvent = "PermissionRequest"  // ToolName; Block denies the call
	PostToolUse        HookEvent = "PostToolUse"        // ToolName; Block gives the model the reason
	PostToolUseFailure HookEvent = "PostToolUseFailure" // ToolName; Block gives the model the reason
	Notification       HookEvent = "Notification"       // NotificationType
	SubagentStart      HookEvent = "SubagentStart"      // AgentType
	SubagentStop       HookEvent = "SubagentStop"       // AgentType; Block keeps it working
	TeammateIdle       HookEvent = "TeammateIdle"       // Block keeps a background subagent working
	TaskCompleted      HookEvent = "TaskCompleted"      // Block keeps the to-do item open
	Stop               HookEvent = "Stop"               // Block keeps the agent working
	PreCompact         HookEvent = "PreCompact"         // Trigger; Block prevents it
	SessionEnd         HookEvent = "SessionEnd"         // Reason
)

// A Hook runs at an event, in parallel with the other hooks that match.
// An agent's hooks also see its subagents' calls.
//
// A hook that returns an error, panics or times out fails closed where it
// guards something: PreToolUse denies the call and UserPromptSubmit rejects the
// prompt. Elsewhere the failure is a [KindNotice].
type Hook struct {
	Event HookEvent

	// Matcher is empty or "*" for everything, names joined by "|" or ",", or
	// else an unanchored regular expression.
	Matcher string
	// If, when set, also limits a tool event to the calls that the rule covers.
	If *permission.Rule

	Timeout time.Duration // zero means a minute
	Run     func(context.Context, *HookInput) (HookOutput, error)
}

// HookInput describes an event. Its JSON is what a command hook reads.
type HookInput struct {
	Event          HookEvent       `json:"hook_event_name"`
	SessionID      string          `json:"session_id"`
	Dir            string          `json:"cwd"`
	PermissionMode permission.Mode `json:"permission_mode"`
	AgentID        string          `json:"agent_id,omitempty"`   // inside a subagent
	AgentType      string          `json:"agent_type,omitempty"` // the subagent's name
	Principal      Principal       `json:"-"`
	Scope          *Scope          `json:"-"` // the one that the session's tools use

	Policy     permission.Policy                      `json:"-"` // as it stands now
	Transcript func(context.Context) ([]Event, error) `json:"-"` // reads the session so far

	Source string `json:"source,omitempty"` // SessionStart: startup, resume, fork, clear or compact
	Model  string `json:"model,omitempty"`  // SessionStart
	Reason string `json:"reason,omitempty"` // SessionEnd
	Prompt string `json:"prompt,omitempty"` // UserPromptSubmit

	ToolName     string             `json:"tool_name,omitempty"`
	ToolInput    json.RawMessage    `json:"tool_input,omitempty"`
	ToolUseID    string             `json:"tool_use_id,omitempty"`
	Access       permission.Request `json:"-"`                       // what the call touches, and whether it is read-only
	ToolResponse string             `json:"tool_response,omitempty"` // PostToolUse
	Error        string             `json:"error,omitempty"`         // PostToolUseFailure
	IsInterrupt  bool               `json:"is_interrupt,omitempty"`  // PostToolUseFailure
	DurationMS   int64              `json:"duration_ms,omitempty"`

	NotificationType string `json:"notification_type,omitempty"`
	Message          string `json:"message,omitempty"` // Notification

	StopHookActive bool   `json:"stop_hook_active"` // a hook has already kept this agent working
	LastMessage    string `json:"last_assistant_message,omitempty"`
	TeammateName   string `json:"teammate_name,omitempty"` // TeammateIdle

	TaskID      string `json:"task_id,omitempty"`      // TaskCompleted
	TaskSubject string `json:"task_subject,omitempty"` // TaskCompleted

	Trigger      string `json:"trigger,omitempty"`             // PreCompact: manual or auto
	Instructions string `json:"custom_instructions,omitempty"` // PreCompact
}

// HookOutput is a hook's answer. The zero value changes nothing.
type HookOutput struct {
	Block  bool   // see [HookEvent] for what it does at each event
	Stop   bool   // end the turn with [ErrBlocked]
	Reason string // for Block, Stop or Permission

	// Permission decides a call at PreToolUse or PermissionRequest. Among
	// several hooks, deny beats ask and ask beats allow. Deny rules still hold.
	Permission    HookPermission
	UpdatedInput  json.RawMessage // PreToolUse, PermissionRequest
	UpdatedOutput *string         // PostToolUse, PostToolUseFailure: replaces the text that the model reads

	Context string // for the model
	Notice  string // for the person
}

// A HookPermission is a hook's say in whether a call runs.
type HookPermission int

// The permissions, weakest first. The zero value leaves it to the policy.
const (
	HookAllow HookPermission = iota + 1
	HookAsk
	HookDeny
)

// Validate reports an unknown event, a malformed matcher or a missing function.
func (h Hook) Validate() error {
	events := []string{
		"SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure",
		"Notification", "SubagentStart", "SubagentStop", "TeammateIdle", "TaskCompleted", "Stop", "PreCompact", "SessionEnd",
	}
	if !slices.Contains(events, string(h.Event)) {
		return fmt.Errorf("unknown hook event %q%s", h.Event, suggest.Hint(string(h.Event), events))
	}
	if h.Run == nil {
		return fmt.Errorf("a %s hook has no Run function", h.Event)
	}
	if _, err := matchName(h.Matcher, ""); err != nil {
		return fmt.Errorf("%s hook: matcher %q: %w", h.Event, h.Matcher, err)
	}
	return nil
}

func (h Hook) matches(in *HookInput, policy permission.Policy) bool {
	if h.Event != in.Event || h.If != nil && in.ToolName != "" && !h.If.Matches(policy, in.Access) {
		return false
	}
	subject := cmp.Or(in.ToolName, in.Source, in.NotificationType, in.Trigger, in.Reason)
	if in.Event == SubagentStart || in.Event == SubagentStop {
		subject = in.AgentType
	}
	matched, err := matchName(h.Matcher, subject)
	return matched || subject == "" || err != nil
}

func matchName(matcher, name string) (bool, error) {
	if matcher == "" || matcher == "*" {
		return true, nil
	}
	names := strings.FieldsFunc(matcher, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
	if !strings.ContainsFunc(strings.Join(names, ""), isNotNameRune) {
		return slices.Contains(names, name), nil
	}
	return regexp.MatchString(matcher, name)
}

func (t *turn) toolHookInput(event HookEvent, tool *Tool, call *ToolCall) HookInput {
	in := HookInput{Event: event, ToolName: call.Name, ToolInput: call.Input, ToolUseID: call.ID, DurationMS: call.Duration.Milliseconds()}
	if len(t.hooks) > 0 {
		in.Access = tool.request(call.Input)
	}
	return in
}

// runHooks runs the hooks that match, shows their notices, and ends the turn if
// one says to.
func (t *turn) runHooks(ctx context.Context, in HookInput) HookOutput {
	if len(t.hooks) == 0 {
		return HookOutput{}
	}
	if t.parent != nil {
		in.AgentID, in.AgentType = t.callID, t.agent.Name
	}
	out := t.session.runHooks(ctx, t.hooks, t.policy(), in)
	if out.Notice != "" {
		t.emit(Event{Kind: KindNotice, Text: out.Notice})
	}
	if out.Stop {
		t.run.cancel(fmt.Errorf("%w: %s", ErrBlocked, cmp.Or(out.Reason, string(in.Event))))
	}
	return out
}

func (s *Session) runHooks(ctx context.Context, hooks []Hook, policy permission.Policy, in HookInput) HookOutput {
	in.SessionID, in.Principal, in.Scope = s.id, s.principal, &s.scope
	in.Policy, in.Transcript = policy, s.Transcript
	in.PermissionMode = cmp.Or(policy.Mode, permission.Default)
	if len(policy.Dirs) > 0 {
		in.Dir = policy.Dirs[0]
	} else {
		in.Dir, _ = os.Getwd() // only informative
	}

	outputs := make([]HookOutput, len(hooks))
	var running sync.WaitGroup
	for i, h := range hooks {
		if h.matches(&in, policy) {
			running.Go(func() { outputs[i] = h.run(ctx, in) })
		}
	}
	running.Wait()

	var all HookOutput
	for _, out := range outputs {
		all.Block, all.Stop = all.Block || out.Block, all.Stop || out.Stop
		all.Permission = max(all.Permission, out.Permission)
		all.UpdatedOutput = cmp.Or(out.UpdatedOutput, all.UpdatedOutput)
		if out.UpdatedInput != nil {
			all.UpdatedInput = out.UpdatedInput
		}
		if out.Permission != HookAllow || out.Block {
			all.Reason = joinLines(all.Reason, out.Reason)
		}
		all.Context, all.Notice = joinLines(all.Context, out.Context), joinLines(all.Notice, out.Notice)
	}
	return all
}

func (h Hook) run(ctx context.Context, in HookInput) HookOutput {
	timeout := cmp.Or(h.Timeout, time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %s", timeout))
	defer cancel()
	out, err := await(ctx, time.Second, func() (HookOutput, error) { return h.Run(ctx, &in) })
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		return out
	}
	failure := fmt.Sprintf("a %s hook failed: %v", h.Event, err)
	if h.Event == PreToolUse || h.Event == UserPromptSubmit {
		return HookOutput{Block: true, Reason: failure}
	}
	return HookOutput{Notice: failure}
}

// joinLines joins the texts that are not empty.
func joinLines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
