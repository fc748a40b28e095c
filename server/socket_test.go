package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type chatbox struct {
	*fixture
	conn *websocket.Conn
}

func (f *fixture) dial(query string) chatbox {
	conn, _, err := websocket.Dial(f.Context(), f.web.URL+"/ws/chat"+query, nil) //nolint:bodyclose // the socket owns it
	f.must(err)
	f.Cleanup(func() { _ = conn.CloseNow() })
	c := chatbox{f, conn}
	if first := c.read(); first.Type != "connected" {
		f.Fatalf("the first frame is %+v", first)
	}
	return c
}

func (c chatbox) read() (f frame) {
	c.Helper()
	c.must(wsjson.Read(c.Context(), c.conn, &f))
	return f
}

// ask sends a message, if there is one, and reads up to a frame that completes
// or is of the given type. It returns the text on the way, and that frame.
func (c chatbox) ask(message, until string) (text string, f frame) {
	c.Helper()
	if message != "" {
		c.must(c.conn.Write(c.Context(), websocket.MessageText, []byte(message)))
	}
	for !f.Completed && (until == "" || f.Type != until) {
		if f = c.read(); f.Type == "text" {
			text += f.Content
		}
	}
	return text, f
}

func TestChatboxProtocol(t *testing.T) {
	c := start(t, func(c *Config) { c.Limits.MessageBytes = 100 }).dial("")
	for _, step := range []struct{ send, text, end, content string }{
		{`{"type":"reset"}`, "", "reset_complete", ""},
		{`{broken`, "", "error", "JSON"},
		{`{"message":"  "}`, "", "error", "empty"},
		{`{"type":"dance"}`, "", "error", "dance"},
		{fmt.Sprintf(`{"message":"%050000d"}`, 0), "", "error", "limit of 100"},
		{`{"message":"hello"}`, "you said hello", "text", ""},
		{`{"message":"list 2"}`, "| 1 |  |\n\n2 rows\n\nyou said listed", "text", ""},
		{`{"message":"list 501"}`, "first 500 of 501", "text", ""},
		{`{"message":"write"}`, "this client cannot give", "text", ""},
		{`{"message":"fail"}`, "", "error", "out of order"},
		{`{"type":"model_change","model":"none"}`, "", "error", "not offered"},
		{`{"type":"model_change","model":"auto"}`, "", "model_changed", "auto"},
		{`{"type":"reset"}`, "", "reset_complete", ""},
	} {
		text, end := c.ask(step.send, "")
		if !strings.Contains(text, step.text) || end.Type != step.end || !strings.Contains(end.Content, step.content) || end.Type == "text" && end.Content != "" {
			t.Errorf("%.40s: got %.200q and %+v", step.send, text, end)
		}
	}
	if _, end := c.ask(`{"message":"hi"}`, ""); end.Metadata["model"] != "other" {
		t.Errorf("after the change: %+v", end)
	}
}

func TestSocketExtensions(t *testing.T) {
	f := start(t)
	c := f.dial("?features=displays,approvals")
	c.ask(`{"message":"list 2"}`, "display")
	text, end := c.ask("", "")
	if text != "you said listed" {
		t.Errorf("beside a display: %q", text)
	}
	c.ask(`{"message":"write"}`, "approval")
	f.must(c.conn.CloseNow())

	c = f.dial(fmt.Sprintf("?features=approvals&session=%s&after=%v", end.Metadata["session_id"], end.Metadata["seq"]))
	_, asked := c.ask("", "approval")
	id := asked.Metadata["approval"].(fields)["id"]
	if text, _ := c.ask(fmt.Sprintf(`{"type":"approval","id":%q,"decision":{"allow":true}}`, id), ""); text != "you said written" {
		t.Errorf("after approval: %q", text)
	}
	c.ask(`{"message":"stall"}`, "text")
	if _, end := c.ask(`{"type":"stop"}`, ""); end.Content != "interrupted" {
		t.Errorf("stopped with %+v", end)
	}
}
