package settings

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/fspath"
)

// hookInput returns an event in Claude Code's JSON.
func hookInput(ctx context.Context, in *ferrule.HookInput) ([]byte, error) {
	wire := struct {
		*ferrule.HookInput
		TranscriptPath      string  `json:"transcript_path"`
		AgentTranscriptPath string  `json:"agent_transcript_path,omitempty"`
		ToolInput           fields  `json:"tool_input,omitzero"`
		ToolResponse        any     `json:"tool_response,omitempty"`
		Instructions        *string `json:"custom_instructions,omitempty"`
	}{HookInput: in}

	// The input is written afresh, so that a guard sees what the tool will: no
	// needless escapes, one value for a key, and an absolute file_path.
	decoder := json.NewDecoder(bytes.NewReader(in.ToolInput))
	decoder.UseNumber()
	if len(in.ToolInput) > 0 {
		var input fields
		if err := decoder.Decode(&input); err != nil {
			return nil, fmt.Errorf("tool input: %w", err)
		}
		if name, ok := input["file_path"].(string); ok && (in.ToolName == "Read" || in.ToolName == "Write" || in.ToolName == "Edit") {
			input["file_path"] = filepath.Clean(fspath.Join(in.Dir, expandHome(name)))
		}
		wire.ToolInput = input
	}
	var err error
	if wire.TranscriptPath, err = transcriptPath(ctx, in, ""); err != nil {
		return nil, err
	}
	switch in.Event {
	case ferrule.PostToolUse:
		wire.ToolResponse = toolResponse(in.ToolName, wire.ToolInput, in.ToolResponse)
	case ferrule.PreCompact:
		wire.Instructions = &in.Instructions
	case ferrule.SubagentStop:
		if wire.AgentTranscriptPath, err = transcriptPath(ctx, in, in.AgentID); err != nil {
			return nil, err
		}
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // scripts grep their input for > and &&
	err = encoder.Encode(wire)
	return data.Bytes(), err
}

type fields = map[string]any

// toolResponse gives a result the shape that scripts expect of its tool.
func toolResponse(tool string, input fields, text string) any {
	path := input["file_path"]
	switch tool {
	case "Bash":
		return fields{"stdout": text, "stderr": "", "interrupted": false, "isImage": false}
	case "Read":
		return fields{"type": "text", "file": fields{"filePath": path, "content": withoutLineNumbers(text)}}
	case "Write":
		return fields{"success": true, "filePath": path, "content": input["content"]}
	case "Edit":
		return fields{
			"success": true, "filePath": path, "oldString": input["old_string"],
			"newString": input["new_string"], "replaceAll": input["replace_all"] == true,
		}
	case "WebFetch":
		return fields{"url": input["url"], "result": text}
	case "TodoWrite":
		return fields{"newTodos": input["todos"]}
	case "Agent":
		return fields{"content": []fields{{"type": "text", "text": text}}}
	}
	if strings.HasPrefix(tool, "mcp__") {
		return []fields{{"type": "text", "text": text}}
	}
	return fields{"content": text}
}

func withoutLineNumbers(text string) string {
	var plain strings.Builder
	for line := range strings.Lines(text) {
		plain.WriteString(strings.TrimPrefix(strings.TrimLeft(line, "0123456789"), "\t"))
	}
	return plain.String()
}

// A reply is the JSON that a hook answers with.
type reply struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		Permission    string           `json:"permissionDecision"`
		Reason        string           `json:"permissionDecisionReason"`
		UpdatedInput  *json.RawMessage `json:"updatedInput"`
		Context       string           `json:"additionalContext"`
		ToolOutput    *json.RawMessage `json:"updatedToolOutput"`
		MCPToolOutput *json.RawMessage `json:"updatedMCPToolOutput"`
		Decision      struct {
			Behavior     string           `json:"behavior"`
			UpdatedInput *json.RawMessage `json:"updatedInput"`
			Message      string           `json:"message"`
			Interrupt    bool             `json:"interrupt"`
		} `json:"decision"`
	} `json:"hookSpecificOutput"`
}

func isJSON(output []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(output), []byte("{")) }

func parseReply(event ferrule.HookEvent, output []byte) (ferrule.HookOutput, error) {
	output = bytes.TrimPrefix(output, []byte("\ufeff"))
	takesText := event == ferrule.SessionStart || event == ferrule.UserPromptSubmit
	if takesText && (!isJSON(output) || !json.Valid(output)) {
		return ferrule.HookOutput{Context: clip(strings.TrimSpace(string(output)))}, nil
	}
	// A decision with a stray line before it must not be taken for no decision.
	if !isJSON(output) && !bytes.Contains(output, []byte(`"permissionDecision"`)) {
		return ferrule.HookOutput{}, nil
	}
	var r reply
	if err := json.Unmarshal(output, &r); err != nil {
		return ferrule.HookOutput{}, fmt.Errorf("its output is not one JSON answer: %w", err)
	}

	s := r.Specific
	var out ferrule.HookOutput
	if r.Decision == "block" {
		out = block(event, clip(r.Reason))
	}
	out.Context, out.Notice = clip(s.Context), paragraphs(out.Notice, clip(r.SystemMessage))
	if event == ferrule.PreToolUse || event == ferrule.PermissionRequest {
		switch word := cmp.Or(s.Permission, s.Decision.Behavior, r.Decision); word {
		case "":
		case "allow", "approve":
			out.Permission = ferrule.HookAllow
		case "ask":
			out.Permission = ferrule.HookAsk
		case "deny", "block":
			out.Permission = ferrule.HookDeny
		default:
			return ferrule.HookOutput{}, fmt.Errorf("the decision %q is not allow, ask or deny", word)
		}
		out.Reason = clip(cmp.Or(s.Reason, s.Decision.Message, r.Reason))
		out.Stop = s.Decision.Interrupt && out.Permission == ferrule.HookDeny
		if input := cmp.Or(s.UpdatedInput, s.Decision.UpdatedInput); input != nil {
			out.UpdatedInput = *input
		}
	}
	if updated := cmp.Or(s.ToolOutput, s.MCPToolOutput); updated != nil {
		out.UpdatedOutput = new(outputText(gjson.ParseBytes(*updated)))
	}
	if r.Continue != nil && !*r.Continue {
		out.Stop, out.Reason = true, cmp.Or(clip(r.StopReason), out.Reason)
	}
	return out, nil
}

// outputText undoes toolResponse.
func outputText(output gjson.Result) string {
	if output.IsArray() {
		var texts []string
		for _, item := range output.Array() {
			texts = append(texts, outputText(item))
		}
		return strings.Join(texts, "\n")
	}
	for _, key := range []string{"stdout", "file.content", "result", "text", "content"} {
		if part := output.Get(key); part.Exists() && output.IsObject() && !output.Get("filePath").Exists() {
			return paragraphs(outputText(part), output.Get("stderr").Str)
		}
	}
	return output.String()
}

// block stops what an event announces, or tells the person where nothing can be stopped.
func block(event ferrule.HookEvent, reason string) ferrule.HookOutput {
	switch event {
	case ferrule.SessionStart, ferrule.SessionEnd, ferrule.SubagentStart, ferrule.Notification:
		return ferrule.HookOutput{Notice: reason}
	default:
		return ferrule.HookOutput{Block: true, Reason: reason}
	}
}

// clip keeps a hook from filling the model's context.
func clip(text string) string { return cut(text, 10_000) }

func cut(text string, characters int) string {
	if head := fmt.Sprintf("%.*s", characters, text); len(head) < len(text) {
		return fmt.Sprintf("%s [cut at %d characters]", head, characters)
	}
	return text
}
