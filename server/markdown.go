package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
)

// getMarkdown exports a conversation, with every row of its tables.
func (s *Server) getMarkdown(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	session := r.PathValue("session")
	entries, err := ferrule.ReadTranscript(r.Context(), s.store, p, session)
	if err != nil {
		return err
	}
	var parts []string
	for _, e := range entries {
		if text := entryMarkdown(e); text != "" && e.Parent == "" {
			parts = append(parts, text)
		}
		if shown := api.Shown(e); shown != nil {
			d, err := ferrule.ReadDisplay(r.Context(), s.store, p, session, shown.ID, 0, 0)
			if err != nil {
				return err
			}
			parts = append(parts, strings.TrimSpace(render.Markdown(d)))
		}
	}
	w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	w.Header().Set("Content-Disposition", "attachment")
	_, _ = io.WriteString(w, strings.Join(parts, "\n\n")+"\n") //nolint:gosec // it is a download, never a page
	return nil
}

func entryMarkdown(e ferrule.Event) string {
	switch e.Kind {
	case ferrule.KindPrompt:
		return fmt.Sprintf("## You, %s\n\n> %s", e.Time.Format("2006-01-02 15:04 MST"), strings.ReplaceAll(llm.TextOf(e.Blocks), "\n", "\n> "))
	case ferrule.KindReply:
		return e.Reply.Message.Text()
	case ferrule.KindToolEnd:
		text := "`" + e.Call.Name + "`\n\n" + fenced(e.Call.Input)
		if e.Call.Failed {
			text += "\n\nIt failed: " + render.EscapeMarkdown(e.Call.Text())
		}
		return text
	case ferrule.KindAnswer:
		if e.Decision.Allow {
			return "*Approved.*"
		}
		return "*Declined.*"
	case ferrule.KindEpoch:
		if e.Epoch.Clear && e.Epoch.Summary == "" {
			return "---\n\n*The context was reset.*"
		}
	case ferrule.KindDone:
		return "*" + render.EscapeMarkdown(cmp.Or(e.Result.Error, render.Summary(e.Result))) + "*"
	default:
	}
	return ""
}

// fenced shows a tool's input as a block of code: as it is if it is one text,
// such as a query, and otherwise as JSON.
func fenced(input json.RawMessage) string {
	var (
		texts    map[string]string
		indented bytes.Buffer
	)
	_ = json.Indent(&indented, input, "", "  ") // a call's input is always valid
	code := indented.String()
	if json.Unmarshal(input, &texts) == nil && len(texts) == 1 {
		for _, text := range texts {
			code = text
		}
	}
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + "\n" + code + "\n" + fence
}
