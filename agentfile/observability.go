package agentfile

import (
	"regexp"
	"strings"
)

// Observability configures OpenTelemetry.
type Observability struct {
	Enabled            bool              `yaml:"enabled"`
	ServiceName        string            `yaml:"service_name"`
	ResourceAttributes map[string]string `yaml:"resource_attributes"`
	// DisableProviderTracing always holds: no provider is sent traces.
	DisableProviderTracing bool `yaml:"disable_provider_tracing"`

	Traces    Traces    `yaml:"traces"`
	Metrics   Metrics   `yaml:"metrics"`
	Logs      Logs      `yaml:"logs"`
	Exporters Exporters `yaml:"exporters"`
}

// Traces configures spans.
type Traces struct {
	Enabled    bool    `yaml:"enabled" default:"true"`
	SampleRate float64 `yaml:"sample_rate" default:"1" range:"0..1"`
	// CaptureContent puts prompts, replies and tool results in spans.
	CaptureContent           bool `yaml:"capture_content"`
	CaptureEvaluationContent bool `yaml:"capture_evaluation_content" is:"inert"`
	// RedactionPatterns are regular expressions for text to mask in captured content.
	RedactionPatterns   []string `yaml:"redaction_patterns"`
	MaxQueueSize        int      `yaml:"max_queue_size" default:"2048" range:"1.."`
	MaxExportBatchSize  int      `yaml:"max_export_batch_size" default:"512" range:"1.."`
	ScheduleDelayMillis int      `yaml:"schedule_delay_millis" default:"2000" range:"100.."`
}

// Metrics configures counters and histograms.
type Metrics struct {
	Enabled          bool `yaml:"enabled" default:"true"`
	ExportIntervalMS int  `yaml:"export_interval_ms" default:"5000" range:"1000.."`

	IncludeSemanticKernelMetrics bool `yaml:"include_semantic_kernel_metrics" is:"inert"`
}

// Logs configures exported logs.
type Logs struct {
	Enabled             bool     `yaml:"enabled" default:"true"`
	Level               string   `yaml:"level" default:"INFO" enum:"DEBUG,INFO,WARNING,ERROR,CRITICAL"`
	IncludeTraceContext bool     `yaml:"include_trace_context" default:"true"`
	FilterNamespaces    []string `yaml:"filter_namespaces"`
}

// Exporters say where telemetry goes. One that the file leaves out is nil.
type Exporters struct {
	Console      *ConsoleExporter      `yaml:"console"`
	OTLP         *OTLPExporter         `yaml:"otlp"`
	Prometheus   *PrometheusExporter   `yaml:"prometheus"`
	AzureMonitor *AzureMonitorExporter `yaml:"azure_monitor"`
}

// A ConsoleExporter prints telemetry.
type ConsoleExporter struct {
	Enabled           bool `yaml:"enabled" default:"true"`
	PrettyPrint       bool `yaml:"pretty_print" default:"true"`
	IncludeTimestamps bool `yaml:"include_timestamps" default:"true"`
}

// An OTLPExporter sends telemetry to a collector.
type OTLPExporter struct {
	Enabled bool `yaml:"enabled" default:"true"`
	// Endpoint is the collector's address. Unset, it is the protocol's port on localhost.
	Endpoint    string            `yaml:"endpoint"`
	Protocol    string            `yaml:"protocol" default:"grpc" enum:"grpc,http"`
	Headers     map[string]string `yaml:"headers" is:"secret"`
	TimeoutMS   int               `yaml:"timeout_ms" default:"30000" range:"1000.."`
	Compression string            `yaml:"compression" enum:"gzip,deflate"`
	Insecure    bool              `yaml:"insecure" default:"true"`
}

// A PrometheusExporter serves metrics for scraping.
type PrometheusExporter struct {
	Enabled bool   `yaml:"enabled"`
	Host    string `yaml:"host" default:"127.0.0.1"`
	Port    int    `yaml:"port" default:"8889" range:"1024..65535"`
	Path    string `yaml:"path" default:"/metrics"`
}

// An AzureMonitorExporter is accepted with a warning: a collector serves Azure Monitor.
type AzureMonitorExporter struct {
	Enabled               bool   `yaml:"enabled"`
	ConnectionString      string `yaml:"connection_string" is:"secret"`
	DisableOfflineStorage bool   `yaml:"disable_offline_storage"`
	StorageDirectory      string `yaml:"storage_directory"`
}

func (f *File) validateObservability() {
	r := f.report
	traces := f.Observability.Traces
	for i, pattern := range traces.RedactionPatterns {
		if _, err := regexp.Compile(pattern); err != nil {
			r.errorf(item("observability.traces.redaction_patterns", i), "%v; use RE2 syntax", err)
		}
	}
	if traces.MaxQueueSize < traces.MaxExportBatchSize {
		r.errorf("observability.traces.max_queue_size", "must be at least max_export_batch_size, %d", traces.MaxExportBatchSize)
	}
	if !f.Observability.Enabled {
		return
	}
	for i, namespace := range f.Observability.Logs.FilterNamespaces {
		if root, _, _ := strings.Cut(namespace, "."); root != "ferrule" {
			r.warnf(item("observability.logs.filter_namespaces", i), "%q matches no logs; use ferrule, or a part such as ferrule.agent", namespace)
		}
	}
	exporters := f.Observability.Exporters
	if exporters.OTLP != nil && exporters.OTLP.Compression == "deflate" {
		r.warnf("observability.exporters.otlp.compression", "deflate is not supported, so gzip is used")
	}
	if exporters.AzureMonitor != nil && exporters.AzureMonitor.Enabled {
		r.warnf("observability.exporters.azure_monitor", "nothing is sent to Azure Monitor directly; point exporters.otlp at an "+
			"OpenTelemetry Collector, and give the connection string to its azuremonitor exporter")
	}
}
