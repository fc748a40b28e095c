package telemetry

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
)

// auditVersion is the version of the audit log's lines.
const auditVersion = 1

// An Audit says who asked, which tools ran and who approved, one JSON object to
// a line. Unlike telemetry it is never sampled or queued: a tool's start is
// written before the tool runs.
type Audit struct {
	handler slog.Handler
	content bool
	log     *slog.Logger
	lost    atomic.Int64
}

// NewAudit returns an audit log that writes to w, with prompts and tool inputs
// if content is set. A line that cannot be written is reported to log.
func NewAudit(w io.Writer, content bool, log *slog.Logger) *Audit {
	handler := slog.NewJSONHandler(w, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch a.Key {
		case slog.LevelKey:
			return slog.Int("version", auditVersion)
		case slog.MessageKey:
			a.Key = "event"
		}
		return a
	}})
	return &Audit{handler: handler, content: content, log: log}
}

// Observer returns the observer for a file's agent. Join it after the one that
// traces, and its lines name their trace.
func (a *Audit) Observer(file *agentfile.File) ferrule.Observer {
	var c *content
	if a.content {
		c = newContent(file)
	}
	return func(ctx context.Context, step *ferrule.Step) (context.Context, func()) {
		record, ok := entry(step, c)
		if !ok {
			return ctx, nil
		}
		if span := trace.SpanContextFromContext(ctx); span.IsValid() {
			record.Add("trace_id", span.TraceID().String())
		}
		if err := a.handler.Handle(ctx, record); err != nil {
			a.lost.Add(1)
			a.log.ErrorContext(ctx, "the audit log lost a line", "session", step.SessionID, "seq", step.Event.Seq, "error", err)
		}
		return ctx, nil
	}
}

// Err reports whether any line was lost.
func (a *Audit) Err() error {
	if n := a.lost.Load(); n > 0 {
		return fmt.Errorf("the audit log is incomplete: %d of its lines could not be written", n)
	}
	return nil
}

// entry describes a stored event, if it is one that says who did what. It holds
// the conversation's words only if c is not nil.
func entry(step *ferrule.Step, c *content) (_ slog.Record, ok bool) {
	e := step.Event
	if e == nil {
		return slog.Record{}, false
	}
	r := slog.NewRecord(e.Time, slog.LevelInfo, string(e.Kind), 0)
	r.Add("user", step.Principal, "agent", step.Agent.Name, "session", step.SessionID, "seq", e.Seq)
	if e.Parent != "" {
		r.Add("parent", e.Parent)
	}
	switch e.Kind {
	case ferrule.KindPrompt:
		if c != nil {
			r.Add("text", c.mask(llm.TextOf(e.Blocks)))
		}
	case ferrule.KindToolStart:
		r.Add("call", e.Call.ID, "tool", e.Call.Name)
		if c != nil {
			r.Add("input", c.inputValue(e.Call.Input))
		}
	case ferrule.KindToolEnd:
		r.Add("call", e.Call.ID, "tool", e.Call.Name, "failed", e.Call.Failed, "denied", e.Call.Denied, "duration_ms", e.Call.Duration.Milliseconds())
		if c != nil && e.Call.Denied { // it had no start
			r.Add("input", c.inputValue(e.Call.Input))
		}
		if e.Call.Failed {
			r.Level = slog.LevelWarn
		}
	case ferrule.KindAsk:
		r.Add("call", e.CallID, "tool", e.Approval.Tool, "approval", e.Approval.ID)
	case ferrule.KindAnswer:
		d := e.Decision
		r.Add("call", e.CallID, "approval", e.Text, "by", d.By, "allowed", d.Allow, "always", d.Always, "edited", d.Input != nil)
		if d.Mode != "" {
			r.Add("mode", string(d.Mode))
		}
	case ferrule.KindRewind:
		r.Add("to", e.To)
	case ferrule.KindDone:
		r.Add("model", e.Result.Model, "duration_ms", e.Result.Duration.Milliseconds())
		if !e.Result.Unpriced {
			r.Add("cost_usd", e.Result.Cost)
		}
		if failure := e.Result.Failure; failure != "" {
			r.Add("failure", string(failure))
			if failure != ferrule.ErrInterrupted {
				r.Level = slog.LevelError
			}
		}
	default:
		return r, false
	}
	return r, true
}
