package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/ferrule/ferrule/agentfile"
)

const grpcPort, httpPort = "4317", "4318"

// A collector is where one signal goes. Its zero fields are left to the SDK,
// which fills them from the environment.
type collector struct {
	grpc    bool
	url     string
	headers map[string]string
	timeout time.Duration
	gzip    bool
}

func findCollector(s signal, file *agentfile.OTLPExporter) (collector, error) {
	var c collector
	endpoint := s.otlpVariable("ENDPOINT")
	if endpoint != "" {
		// The SDK would fall back to localhost.
		u, err := parseEndpoint(endpoint)
		if err != nil {
			return c, fmt.Errorf("OTEL_EXPORTER_OTLP_ENDPOINT: %w", err)
		}
		c.grpc = u.Port() == grpcPort
	}
	if file == nil {
		file = &agentfile.OTLPExporter{Insecure: true}
	}
	switch protocol := cmp.Or(s.otlpVariable("PROTOCOL"), file.Protocol); protocol {
	case "":
	case "grpc", "http", "http/protobuf":
		c.grpc = protocol == "grpc"
	default:
		return c, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q: use grpc or http/protobuf", protocol)
	}
	if s.otlpVariable("HEADERS") == "" {
		c.headers = file.Headers
	}
	if s.otlpVariable("TIMEOUT") == "" {
		c.timeout = millis(file.TimeoutMS)
	}
	c.gzip = s.otlpVariable("COMPRESSION") == "" && file.Compression != ""
	if endpoint == "" {
		var err error
		if c.url, err = fileURL(s, file, c.grpc); err != nil {
			return c, fmt.Errorf("observability.exporters.otlp.endpoint: %w", err)
		}
	}
	return c, nil
}

// fileURL returns a signal's full address. It uses TLS if either the scheme or
// the insecure key asks for it.
func fileURL(s signal, file *agentfile.OTLPExporter, grpc bool) (string, error) {
	endpoint := cmp.Or(file.Endpoint, "localhost:"+grpcPort)
	if !strings.Contains(endpoint, "://") {
		endpoint = "http://" + endpoint
	}
	u, err := parseEndpoint(endpoint)
	if err != nil {
		return "", err
	}
	if !file.Insecure {
		u.Scheme = "https"
	}
	port, other := httpPort, grpcPort
	if grpc {
		port, other = grpcPort, httpPort
	}
	if u.Port() == other && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname()) {
		u.Host = net.JoinHostPort(u.Hostname(), port)
	}
	if grpc {
		return u.Scheme + "://" + u.Host, nil
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/v1/traces") + "/v1/" + strings.ToLower(string(s))
	return u.String(), nil
}

func parseEndpoint(endpoint string) (*url.URL, error) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("use an address such as http://collector:4318") // not quoted: it may hold a password
	}
	return u, nil
}

// options spells a collector in one exporter package's options.
func options[Option any](c collector, url func(string) Option, headers func(map[string]string) Option, timeout func(time.Duration) Option, gzip Option) []Option {
	var all []Option
	if c.url != "" {
		all = append(all, url(c.url))
	}
	if len(c.headers) > 0 {
		all = append(all, headers(c.headers))
	}
	if c.timeout > 0 {
		all = append(all, timeout(c.timeout))
	}
	if c.gzip {
		all = append(all, gzip)
	}
	return all
}

func otlpSpans(ctx context.Context, file *agentfile.OTLPExporter) (sdktrace.SpanExporter, error) {
	switch c, err := findCollector(traces, file); {
	case err != nil:
		return nil, err
	case c.grpc:
		return otlptracegrpc.New(ctx, options(c, otlptracegrpc.WithEndpointURL, otlptracegrpc.WithHeaders,
			otlptracegrpc.WithTimeout, otlptracegrpc.WithCompressor("gzip"))...)
	default:
		return otlptracehttp.New(ctx, options(c, otlptracehttp.WithEndpointURL, otlptracehttp.WithHeaders,
			otlptracehttp.WithTimeout, otlptracehttp.WithCompression(otlptracehttp.GzipCompression))...)
	}
}

func otlpMetrics(ctx context.Context, file *agentfile.OTLPExporter) (sdkmetric.Exporter, error) {
	switch c, err := findCollector(metrics, file); {
	case err != nil:
		return nil, err
	case c.grpc:
		return otlpmetricgrpc.New(ctx, options(c, otlpmetricgrpc.WithEndpointURL, otlpmetricgrpc.WithHeaders,
			otlpmetricgrpc.WithTimeout, otlpmetricgrpc.WithCompressor("gzip"))...)
	default:
		return otlpmetrichttp.New(ctx, options(c, otlpmetrichttp.WithEndpointURL, otlpmetrichttp.WithHeaders,
			otlpmetrichttp.WithTimeout, otlpmetrichttp.WithCompression(otlpmetrichttp.GzipCompression))...)
	}
}

func otlpLogs(ctx context.Context, file *agentfile.OTLPExporter) (sdklog.Exporter, error) {
	switch c, err := findCollector(logs, file); {
	case err != nil:
		return nil, err
	case c.grpc:
		return otlploggrpc.New(ctx, options(c, otlploggrpc.WithEndpointURL, otlploggrpc.WithHeaders,
			otlploggrpc.WithTimeout, otlploggrpc.WithCompressor("gzip"))...)
	default:
		return otlploghttp.New(ctx, options(c, otlploghttp.WithEndpointURL, otlploghttp.WithHeaders,
			otlploghttp.WithTimeout, otlploghttp.WithCompression(otlploghttp.GzipCompression))...)
	}
}
