package server

import (
	"context"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
)

// A frame is a message to a chat client.
type frame struct {
	Type      string `json:"type"`
	Content   string `json:"content"`
	Completed bool   `json:"completed"`
	Metadata  fields `json:"metadata"`
}

type fields = map[string]any

func resetComplete() frame {
	return frame{Type: "reset_complete", Content: "The context was reset.", Completed: true}
}

// A translator turns a session's events into frames.
type translator struct {
	*socket
	session string
	voice   narrator
}

func (t *translator) relay(ctx context.Context, e ferrule.Event) {
	send := func(kind, content string, metadata fields) {
		if e.Seq > 0 {
			metadata["seq"] = e.Seq
		}
		t.send(frame{Type: kind, Content: content, Completed: e.Kind == ferrule.KindDone, Metadata: metadata})
	}
	if e.Parent != "" && e.Call == nil && e.Approval == nil {
		return
	}

	switch e.Kind {
	case ferrule.KindPrompt:
		send("prompt", llm.TextOf(e.Blocks), fields{"session_id": t.session})
	case ferrule.KindThinking:
		send("thinking", e.Text, fields{})
	case ferrule.KindToolStart:
		send("tool_use", render.Step(e.Call, 200), fields{"tool_name": e.Call.Name, "tool_input": e.Call.Input, "tool_use_id": e.Call.ID})
	case ferrule.KindToolEnd:
		send("tool_result", e.Call.Text(), fields{"tool_name": e.Call.Name, "tool_use_id": e.Call.ID, "is_error": e.Call.Failed})
		if d := e.Call.Display; d != nil && t.displays {
			send("display", d.Title, fields{"display": d, "session_id": t.session})
		}
	case ferrule.KindAsk:
		if t.approvals {
			send("approval", e.Approval.Reason, fields{"approval": e.Approval})
		}
	case ferrule.KindEpoch:
		if e.Epoch.Clear && e.Epoch.Summary == "" {
			t.send(resetComplete())
		}
	case ferrule.KindDone:
		r, kind := e.Result, "text"
		if r.Failure != "" {
			kind = "error"
		}
		send(kind, r.Error, fields{"session_id": t.session, "model": r.Model, "usage": r.Usage, "cost": r.Cost, "duration_ms": r.Duration.Milliseconds()})
	case api.KindStatus:
		if t.resumed { // a new client knows, and expects nothing after a turn's end
			send("status", e.Text, fields{})
		}
	case kindQuiet:
		send("ping", "", fields{})
	default:
	}
	if text := t.voice.narrate(ctx, e); text != "" {
		send("text", text, fields{})
	}
}
