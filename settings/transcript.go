package settings

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// A transcript is a session's private folder of conversations in Claude Code's
// JSON lines, for the hook scripts that read transcript_path.
type transcript struct {
	mu  sync.Mutex
	dir string
}

// Close removes the folder. The session's scope calls it.
func (t *transcript) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return os.RemoveAll(t.dir)
}

// transcriptPath returns the file for the session, or for the subagent that a
// call started. Tool events reuse the last one, so that a call's hooks do not
// slow down as the conversation grows.
func transcriptPath(ctx context.Context, in *ferrule.HookInput, parent string) (_ string, err error) {
	if in.Transcript == nil || in.Scope == nil {
		return "", nil
	}
	t := ferrule.Scoped(in.Scope, (*transcript)(nil), func() *transcript { return new(transcript) })
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dir == "" {
		if t.dir, err = os.MkdirTemp("", "ferrule-transcript-"); err != nil {
			return "", fmt.Errorf("write transcript: %w", err)
		}
	}
	path := filepath.Join(t.dir, fmt.Sprintf("session%x.jsonl", parent))
	if in.ToolName != "" && isFile(path) {
		return path, nil
	}
	events, err := in.Transcript(ctx)
	if err != nil {
		return "", fmt.Errorf("write transcript: %w", err)
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, e := range events {
		if role, content := transcriptMessage(e); role != "" && e.Parent == parent {
			line := fields{"type": role, "sessionId": in.SessionID, "timestamp": e.Time, "message": fields{"role": role, "content": content}}
			if err := encoder.Encode(line); err != nil {
				return "", fmt.Errorf("write transcript: %w", err)
			}
		}
	}
	// Renamed into place, because another hook may be reading it.
	if err := os.WriteFile(path+".new", lines.Bytes(), 0o600); err != nil {
		return "", fmt.Errorf("write transcript: %w", err)
	}
	return path, os.Rename(path+".new", path)
}

func transcriptMessage(e ferrule.Event) (role llm.Role, content any) {
	switch e.Kind {
	case ferrule.KindPrompt:
		return llm.User, llm.TextOf(e.Blocks)
	case ferrule.KindToolEnd:
		return llm.User, []fields{{"type": "tool_result", "tool_use_id": e.Call.ID, "content": e.Call.Text(), "is_error": e.Call.Failed}}
	case ferrule.KindReply:
		blocks := []fields{}
		if text := e.Reply.Message.Text(); text != "" {
			blocks = append(blocks, fields{"type": "text", "text": text})
		}
		for _, call := range e.Reply.Message.ToolCalls() {
			blocks = append(blocks, fields{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.Input})
		}
		return llm.Assistant, blocks
	default:
		return "", nil
	}
}
