package server

import (
	"context"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
)

// markdownRows is how much of a table goes to a client that shows it as text.
const markdownRows = 500

// A narrator tells a turn as one growing text, for clients that cannot take text back.
type narrator struct {
	server    *Server
	principal ferrule.Principal
	session   string
	displays  bool // the client shows them itself

	streamed bool // part of the present reply has been told
	spoke    bool // the turn has had text, so more starts a new paragraph
}

// narrate returns what an event adds to the text.
func (n *narrator) narrate(ctx context.Context, e ferrule.Event) (text string) {
	streamed := n.streamed
	switch {
	case e.Kind == ferrule.KindToolEnd && e.Call.Display != nil && !n.displays:
		text, streamed = n.asMarkdown(ctx, e.Call.Display.ID), false
	case e.Parent != "":
	case e.Kind == ferrule.KindText:
		text, n.streamed = e.Text, true
	case e.Kind == ferrule.KindRetry && streamed:
		text, streamed, n.streamed = "*That reply was cut off, and starts again.*", false, false
	case e.Kind == ferrule.KindReply:
		if n.streamed = false; !streamed {
			text = e.Reply.Message.Text()
		}
	case e.Kind == ferrule.KindDone:
		n.streamed, n.spoke = false, false
	}
	if text != "" && n.spoke && !streamed {
		text = "\n\n" + text
	}
	n.spoke = n.spoke || text != ""
	return text
}

func (n *narrator) asMarkdown(ctx context.Context, id string) string {
	d, err := ferrule.ReadDisplay(ctx, n.server.store, n.principal, n.session, id, 0, markdownRows)
	if err != nil {
		return "*The result could not be shown: " + n.server.Explain(err).Message + "*"
	}
	text := strings.TrimSpace(render.Markdown(d))
	if d.Rows > markdownRows {
		text += fmt.Sprintf("\n\n*These are the first %d of %d rows. The web chat has them all.*", markdownRows, d.Rows)
	}
	return text
}
