package server

import (
	"context"
	"fmt"
	"strings"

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

// markdownRows is how much of a table goes to a client that shows it as text.
const markdownRows = 500

func resetComplete() frame {
	return frame{Type: "reset_complete", Content: "The context was reset.", Completed: true}
}

// A translator turns a session's events into frames.
type translator struct {
	*socket
	session  string
	streamed bool // part of the present reply has been sent
	spoke    bool // the turn has sent text, so more starts a new paragraph
}

func (t *translator) relay(ctx context.Context, e ferrule.Event) {
	send := func(kind, content string, metadata fields) {
		if e.Seq > 0 {
			metadata["seq"] = e.Seq
		}
		t.send(frame{Type: kind, Content: content, Completed: e.Kind == ferrule.KindDone, Metadata: metadata})
	}
	say := func(text string) {
		if t.spoke && !t.streamed {
			text = "\n\n" + text
		}
		t.spoke = true
		send("text", text, fields{})
	}
	if e.Parent != "" && e.Call == nil && e.Approval == nil {
		return
	}

	switch e.Kind {
	case ferrule.KindPrompt:
		send("prompt", llm.TextOf(e.Blocks), fields{"session_id": t.session})
	case ferrule.KindText:
		say(e.Text)
		t.streamed = true
	case ferrule.KindThinking:
		send("thinking", e.Text, fields{})
	case ferrule.KindRetry:
		// These clients cannot take text back.
		if t.streamed {
			t.streamed = false
			say("*That reply was cut off, and starts again.*")
		}
	case ferrule.KindReply:
		if text := e.Reply.Message.Text(); !t.streamed && text != "" {
			say(text)
		}
		t.streamed = false
	case ferrule.KindToolStart:
		send("tool_use", render.Step(e.Call, 200), fields{"tool_name": e.Call.Name, "tool_input": e.Call.Input, "tool_use_id": e.Call.ID})
	case ferrule.KindToolEnd:
		send("tool_result", e.Call.Text(), fields{"tool_name": e.Call.Name, "tool_use_id": e.Call.ID, "is_error": e.Call.Failed})
		if d := e.Call.Display; d != nil && t.displays {
			send("display", d.Title, fields{"display": d, "session_id": t.session})
		} else if d != nil {
			say(t.asMarkdown(ctx, d.ID))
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
		t.streamed, t.spoke = false, false
		send(kind, r.Error, fields{"session_id": t.session, "model": r.Model, "usage": r.Usage, "cost": r.Cost, "duration_ms": r.Duration.Milliseconds()})
	case api.KindStatus:
		if t.resumed { // a new client knows, and expects nothing after a turn's end
			send("status", e.Text, fields{})
		}
	case kindQuiet:
		send("ping", "", fields{})
	default:
	}
}

func (t *translator) asMarkdown(ctx context.Context, id string) string {
	d, err := ferrule.ReadDisplay(ctx, t.server.store, t.principal, t.session, id, 0, markdownRows)
	if err != nil {
		return "*The result could not be shown: " + t.server.explain(err).Message + "*"
	}
	text := strings.TrimSpace(render.Markdown(d))
	if d.Rows > markdownRows {
		text += fmt.Sprintf("\n\n*These are the first %d of %d rows. The web chat has them all.*", markdownRows, d.Rows)
	}
	return text
}
