package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/stdout/stdoutlog"
	"go.opentelemetry.io/otel/exporters/stdout/stdoutmetric"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/ferrule/ferrule/agentfile"
)

const scope = "ferrule"

// A pipeline is the three signals and their exporters. Every exporter works
// from a bounded queue in the background, so none can slow a turn.
type pipeline struct {
	owner    string // the agent whose file configured it
	config   agentfile.Observability
	resource *resource.Resource
	stops    []func(context.Context) error

	tracer  trace.Tracer
	metrics *instruments
	logs    logSink
}

func (t *Telemetry) newPipeline(ctx context.Context, file *agentfile.File) (*pipeline, error) {
	p := &pipeline{owner: file.Name, config: file.Observability}
	attrs := []attribute.KeyValue{
		attribute.String("service.version", t.Version),
		attribute.String("service.instance.id", rand.Text()), // keeps the counters of replicas apart
	}
	for key, value := range p.config.ResourceAttributes {
		attrs = append(attrs, attribute.String(key, value))
	}
	name := cmp.Or(p.config.ServiceName, p.config.ResourceAttributes["service.name"], "ferrule-"+file.Name)
	attrs = append(attrs, attribute.String("service.name", name))
	var err error
	p.resource, err = resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(attrs...), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	for _, start := range []func(context.Context, *Telemetry) error{p.startTraces, p.startMetrics, p.startLogs} {
		if err := start(ctx, t); err != nil {
			return nil, errors.Join(err, p.close(ctx))
		}
	}
	return p, nil
}

// A route says which exporters get a signal.
type route struct{ otlp, console, prometheus bool }

func (p *pipeline) route(s signal, enabled bool) (route, error) {
	var r route
	if names := s.exporterVariable(); names != "" {
		for name := range strings.SplitSeq(strings.ToLower(names), ",") {
			switch name = strings.TrimSpace(name); {
			case name == "otlp":
				r.otlp = true
			case name == "console":
				r.console = true
			case name == "prometheus" && s == metrics:
				r.prometheus = true
			case name != "none":
				return r, fmt.Errorf("OTEL_%s_EXPORTER names %q: use otlp, console, none or, for metrics, prometheus", s, name)
			}
		}
		return r, nil
	}
	if !enabled {
		return r, nil
	}
	e := p.config.Exporters
	r.otlp = e.OTLP != nil && e.OTLP.Enabled || e.OTLP == nil && s.otlpVariable("ENDPOINT") != ""
	r.console = e.Console != nil && e.Console.Enabled
	r.prometheus = e.Prometheus != nil && e.Prometheus.Enabled
	// A file that turns telemetry on and names no exporter means the console.
	r.console = r.console || p.config.Enabled && e.Console == nil && r == route{}
	return r, nil
}

// consoleOptions adds the file's choices to the option that names the writer.
func consoleOptions[Option any](c *agentfile.ConsoleExporter, writer, pretty, withoutTime Option) []Option {
	options := []Option{writer}
	if c == nil || c.PrettyPrint {
		options = append(options, pretty)
	}
	if c != nil && !c.IncludeTimestamps {
		options = append(options, withoutTime)
	}
	return options
}

// exporters makes those of a route that push.
func exporters[Exporter any](r route, otlp, console func() (Exporter, error)) ([]Exporter, error) {
	var all []Exporter
	for i, create := range []func() (Exporter, error){otlp, console} {
		if []bool{r.otlp, r.console}[i] {
			exporter, err := create()
			if err != nil {
				return nil, err
			}
			all = append(all, exporter)
		}
	}
	return all, nil
}

func millis(n int) time.Duration { return time.Duration(n) * time.Millisecond }

func (p *pipeline) startTraces(ctx context.Context, t *Telemetry) error {
	c := p.config.Traces
	r, err := p.route(traces, c.Enabled)
	if err != nil {
		return err
	}
	all, err := exporters(r,
		func() (sdktrace.SpanExporter, error) { return otlpSpans(ctx, p.config.Exporters.OTLP) },
		func() (sdktrace.SpanExporter, error) {
			return stdouttrace.New(consoleOptions(p.config.Exporters.Console,
				stdouttrace.WithWriter(t.Console), stdouttrace.WithPrettyPrint(), stdouttrace.WithoutTimestamps())...)
		})
	if err != nil || len(all) == 0 {
		p.tracer = noop.Tracer{}
		return err
	}
	options := unless("OTEL_TRACES_SAMPLER", sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(c.SampleRate))))
	for _, exporter := range all {
		options = append(options, sdktrace.WithBatcher(exporter, slices.Concat(
			unless("OTEL_BSP_MAX_QUEUE_SIZE", sdktrace.WithMaxQueueSize(c.MaxQueueSize)),
			unless("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", sdktrace.WithMaxExportBatchSize(c.MaxExportBatchSize)),
			unless("OTEL_BSP_SCHEDULE_DELAY", sdktrace.WithBatchTimeout(millis(c.ScheduleDelayMillis))),
		)...))
	}
	provider := sdktrace.NewTracerProvider(append(options, sdktrace.WithResource(p.resource))...)
	p.tracer, p.stops = provider.Tracer(scope), append(p.stops, provider.Shutdown)
	return nil
}

func (p *pipeline) startMetrics(ctx context.Context, t *Telemetry) error {
	r, err := p.route(metrics, p.config.Metrics.Enabled)
	if err != nil {
		return err
	}
	all, err := exporters(r,
		func() (sdkmetric.Exporter, error) { return otlpMetrics(ctx, p.config.Exporters.OTLP) },
		func() (sdkmetric.Exporter, error) {
			return stdoutmetric.New(consoleOptions(p.config.Exporters.Console,
				stdoutmetric.WithWriter(t.Console), stdoutmetric.WithPrettyPrint(), stdoutmetric.WithoutTimestamps())...)
		})
	if err != nil {
		return err
	}
	options := []sdkmetric.Option{sdkmetric.WithResource(p.resource)}
	for _, exporter := range all {
		interval := unless("OTEL_METRIC_EXPORT_INTERVAL", sdkmetric.WithInterval(millis(p.config.Metrics.ExportIntervalMS)))
		options = append(options, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter, interval...)))
	}
	if r.prometheus {
		reader := sdkmetric.NewManualReader()
		options = append(options, sdkmetric.WithReader(reader))
		// The port may be held by a server for the same file, which is no reason to refuse a question.
		if stop, err := servePrometheus(ctx, p.config.Exporters.Prometheus, reader); err != nil {
			t.Log.Warn("metrics are not served to Prometheus", "error", err)
		} else {
			p.stops = append(p.stops, stop)
		}
	}
	provider := sdkmetric.NewMeterProvider(options...)
	p.stops = append(p.stops, provider.Shutdown)
	p.metrics, err = newInstruments(provider.Meter(scope))
	return err
}

func (p *pipeline) startLogs(ctx context.Context, t *Telemetry) error {
	r, err := p.route(logs, p.config.Logs.Enabled)
	if err != nil {
		return err
	}
	all, err := exporters(r,
		func() (sdklog.Exporter, error) { return otlpLogs(ctx, p.config.Exporters.OTLP) },
		func() (sdklog.Exporter, error) {
			return stdoutlog.New(consoleOptions(p.config.Exporters.Console,
				stdoutlog.WithWriter(t.Console), stdoutlog.WithPrettyPrint(), stdoutlog.WithoutTimestamps())...)
		})
	if err != nil || len(all) == 0 {
		return err
	}
	options := []sdklog.LoggerProviderOption{sdklog.WithResource(p.resource)}
	for _, exporter := range all {
		options = append(options, sdklog.WithProcessor(sdklog.NewBatchProcessor(exporter)))
	}
	p.logs.provider, p.logs.config = sdklog.NewLoggerProvider(options...), p.config.Logs
	p.stops = append(p.stops, p.logs.provider.Shutdown)
	return nil
}
