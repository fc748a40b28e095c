package telemetry

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/trace"

	"github.com/ferrule/ferrule/agentfile"
)

// A logSink is the logs' part of a pipeline.
type logSink struct {
	provider *sdklog.LoggerProvider // nil if logs go nowhere
	config   agentfile.Logs

	mu    sync.RWMutex
	masks []*content // every agent's: a record does not say whose it is
}

func (s *logSink) maskAlso(c *content) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.masks = append(s.masks, c)
}

func (s *logSink) mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, c := range s.masks {
		text = c.mask(text)
	}
	return text
}

func (s *logSink) level() slog.Level {
	switch s.config.Level {
	case "DEBUG":
		return slog.LevelDebug
	case "WARNING":
		return slog.LevelWarn
	case "ERROR":
		return slog.LevelError
	case "CRITICAL":
		return slog.LevelError + 4
	}
	return slog.LevelInfo
}

func (s *logSink) wants(namespace string) bool {
	return len(s.config.FilterNamespaces) == 0 || slices.ContainsFunc(s.config.FilterNamespaces, func(filter string) bool {
		return namespace == filter || strings.HasPrefix(namespace, filter+".")
	})
}

// Handler returns a handler that exports records, once telemetry has started.
// A record's namespace is its package's, such as "ferrule.netbox".
func (t *Telemetry) Handler() slog.Handler { return &logHandler{t: t} }

type logHandler struct {
	t         *Telemetry
	namespace string      // empty means the caller's
	group     string      // with its final dot
	attrs     []slog.Attr // already named with their groups
}

func (h *logHandler) Enabled(_ context.Context, level slog.Level) bool {
	p := h.t.pipeline.Load()
	return p != nil && p.logs.provider != nil && level >= p.logs.level()
}

func (h *logHandler) WithGroup(name string) slog.Handler {
	child := *h
	child.group += name + "."
	return &child
}

func (h *logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	child := *h
	child.attrs = slices.Clip(h.attrs)
	for _, a := range attrs {
		child.attrs = append(child.attrs, slog.Attr{Key: h.group + a.Key, Value: a.Value})
	}
	return &child
}

func (h *logHandler) Handle(ctx context.Context, r slog.Record) error {
	sink, namespace := &h.t.pipeline.Load().logs, h.namespace
	if namespace == "" {
		namespace = namespaceOf(r.PC)
	}
	if !sink.wants(namespace) {
		return nil
	}
	var record log.Record
	record.SetTimestamp(r.Time)
	record.SetSeverity(log.SeverityInfo + log.Severity(r.Level)) // slog's levels were spaced to match
	record.SetSeverityText(r.Level.String())
	record.SetBody(attribute.StringValue(sink.mask(r.Message)))
	for _, a := range h.attrs {
		record.AddAttributes(sink.attribute(a.Key, a.Value))
	}
	for a := range r.Attrs {
		record.AddAttributes(sink.attribute(h.group+a.Key, a.Value))
	}
	if !sink.config.IncludeTraceContext {
		ctx = trace.ContextWithSpanContext(ctx, trace.SpanContext{})
	}
	sink.provider.Logger(namespace).Emit(context.WithoutCancel(ctx), record)
	return nil
}

func (s *logSink) attribute(key string, value slog.Value) attribute.KeyValue {
	switch value = value.Resolve(); value.Kind() {
	case slog.KindBool:
		return attribute.Bool(key, value.Bool())
	case slog.KindInt64:
		return attribute.Int64(key, value.Int64())
	case slog.KindFloat64:
		return attribute.Float64(key, value.Float64())
	default:
		text := value.String()
		if key == "url" { // its query is content
			text, _, _ = strings.Cut(text, "?")
		}
		return attribute.String(key, s.mask(text))
	}
}

// namespaceOf turns a place in example.com/ferrule/netbox/query into "ferrule.netbox.query".
func namespaceOf(pc uintptr) string {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	_, name, ours := strings.Cut(frame.Function, "/ferrule/")
	if !ours {
		return "ferrule"
	}
	pkg, _, _ := strings.Cut(strings.TrimPrefix(name, "internal/"), ".")
	return "ferrule." + strings.ReplaceAll(pkg, "/", ".")
}
