// Package telemetry turns what agents do into OpenTelemetry traces, metrics and
// logs, and into an audit log.
//
// An agent file's observability block configures it, and the standard OTEL_*
// variables outrank the file. The SDK reads most of those itself, so where one
// is set the file's value is simply not passed on.
package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
)

// flushTime is the longest that a dead collector can hold up the exit.
const flushTime = 2 * time.Second

// Telemetry is one process's exporters. They start with the first agent that
// wants them, and until then cost nothing.
type Telemetry struct {
	Version string
	Console io.Writer    // for the console exporter
	Log     *slog.Logger // for trouble with telemetry itself, so it must not export

	starting sync.Mutex
	pipeline atomic.Pointer[pipeline]
	warned   atomic.Int64 // when an export last failed aloud, in Unix seconds
}

// Observer returns the observer for a file's agent, or nil if it wants none.
func (t *Telemetry) Observer(ctx context.Context, file *agentfile.File) (ferrule.Observer, error) {
	if !wanted(file) {
		return nil, nil
	}
	t.starting.Lock()
	defer t.starting.Unlock()
	p := t.pipeline.Load()
	if p == nil {
		otel.SetErrorHandler(otel.ErrorHandlerFunc(t.exportFailed))
		var err error
		if p, err = t.newPipeline(ctx, file); err != nil {
			return nil, fmt.Errorf("start telemetry: %w", err)
		}
		t.pipeline.Store(p)
	} else if !reflect.DeepEqual(shared(p.config), shared(file.Observability)) {
		t.Log.Warn("a process has one set of exporters, so this agent's observability block decides only what content is captured",
			"agent", file.Name, "using", p.owner)
	}
	c := newContent(file)
	p.logs.maskAlso(c)
	o := &observer{tracer: p.tracer, metrics: p.metrics, log: slog.New(&logHandler{t: t, namespace: "ferrule.agent"})}
	if file.Observability.Traces.CaptureContent && os.Getenv(captureVariable) == "" || isTrue(captureVariable) {
		o.content = c
	}
	return o.observe, nil
}

const captureVariable = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"

// wanted lets the environment turn telemetry on for a file that is silent about
// it, as the built-in agents are.
func wanted(file *agentfile.File) bool {
	if isTrue("OTEL_SDK_DISABLED") {
		return false
	}
	if file.Has("observability.enabled") || file.Observability.Enabled {
		return file.Observability.Enabled
	}
	return slices.ContainsFunc([]signal{traces, metrics, logs}, func(s signal) bool {
		return s.otlpVariable("ENDPOINT") != "" || s.exporterVariable() != "" && s.exporterVariable() != "none"
	})
}

// shared returns the settings that belong to the process, not to an agent.
func shared(o agentfile.Observability) agentfile.Observability {
	o.Enabled, o.Traces.CaptureContent, o.Traces.CaptureEvaluationContent, o.Traces.RedactionPatterns = true, false, false, nil
	return o
}

// exportFailed warns once a minute at most: a dead collector fails every batch.
func (t *Telemetry) exportFailed(err error) {
	now, last := time.Now().Unix(), t.warned.Load()
	if now-last >= 60 && t.warned.CompareAndSwap(last, now) {
		t.Log.Warn("telemetry was not delivered", "error", t.mask(err.Error()))
	}
}

func (t *Telemetry) mask(text string) string {
	if p := t.pipeline.Load(); p != nil {
		return p.logs.mask(text)
	}
	return text
}

// Close sends what is queued, waiting a short while at most, and stops the
// exporters. Lost telemetry is a warning, never the command's failure.
func (t *Telemetry) Close(ctx context.Context) {
	p := t.pipeline.Load()
	if p == nil {
		return
	}
	if err := p.close(ctx); errors.Is(err, context.DeadlineExceeded) {
		t.exportFailed(fmt.Errorf("the collector did not answer within %s", flushTime))
	} else if err != nil {
		t.exportFailed(err)
	}
}

func (p *pipeline) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTime)
	defer cancel()
	var closing errgroup.Group
	for _, stop := range p.stops {
		closing.Go(func() error { return stop(ctx) })
	}
	return closing.Wait()
}

// Join returns an observer that is each of these in turn, or nil if all are nil.
func Join(observers ...ferrule.Observer) ferrule.Observer {
	observers = slices.DeleteFunc(slices.Clone(observers), func(o ferrule.Observer) bool { return o == nil })
	if len(observers) == 0 {
		return nil
	}
	return func(ctx context.Context, step *ferrule.Step) (context.Context, func()) {
		ends := make([]func(), len(observers))
		for i, observe := range observers {
			ctx, ends[i] = observe(ctx, step)
		}
		return ctx, func() {
			for _, end := range slices.Backward(ends) {
				if end != nil {
					end()
				}
			}
		}
	}
}

// A signal is spelled as in the names of variables.
type signal string

const (
	traces  signal = "TRACES"
	metrics signal = "METRICS"
	logs    signal = "LOGS"
)

func (s signal) exporterVariable() string { return os.Getenv("OTEL_" + string(s) + "_EXPORTER") }

func (s signal) otlpVariable(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+string(s)+"_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

func isTrue(variable string) bool { return strings.EqualFold(os.Getenv(variable), "true") }

// unless returns the option, or nothing if the variable stands in for it.
func unless[Option any](variable string, option Option) []Option {
	if os.Getenv(variable) != "" {
		return nil
	}
	return []Option{option}
}
