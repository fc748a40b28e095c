package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/ferrule/ferrule/agentfile"
)

// servePrometheus serves the reader's metrics until stop is called.
//
// The text format is written here because the official client adds over a
// millisecond to the start of every command, whether or not it is used.
func servePrometheus(ctx context.Context, file *agentfile.PrometheusExporter, reader sdkmetric.Reader) (stop func(context.Context) error, _ error) {
	file = cmp.Or(file, &agentfile.PrometheusExporter{Host: "127.0.0.1", Port: 9464, Path: "/metrics"})
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(
		cmp.Or(os.Getenv("OTEL_EXPORTER_PROMETHEUS_HOST"), file.Host),
		cmp.Or(os.Getenv("OTEL_EXPORTER_PROMETHEUS_PORT"), strconv.Itoa(file.Port)),
	))
	if err != nil {
		return nil, err
	}
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/"+strings.TrimPrefix(file.Path, "/") {
			http.NotFound(w, r)
			return
		}
		var data metricdata.ResourceMetrics
		if err := reader.Collect(r.Context(), &data); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = w.Write(exposition(&data)) // the scraper has gone
	})}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // until it is closed
	return func(context.Context) error {
		defer serving.Wait()
		return server.Close()
	}, nil
}

// exposition writes the two shapes that newInstruments makes, under the names
// that a collector would give them.
func exposition(data *metricdata.ResourceMetrics) []byte {
	w := new(bytes.Buffer)
	family(w, "target_info", "gauge", "Target metadata")
	sample(w, "target_info", data.Resource.Attributes(), 1)
	for _, scope := range data.ScopeMetrics {
		for _, m := range scope.Metrics {
			name := prometheusName(m.Name)
			if m.Unit == seconds {
				name += "_seconds"
			}
			switch values := m.Data.(type) {
			case metricdata.Sum[float64]:
				family(w, name+"_total", "counter", m.Description)
				for _, point := range values.DataPoints {
					sample(w, name+"_total", point.Attributes.ToSlice(), point.Value)
				}
			case metricdata.Histogram[float64]:
				family(w, name, "histogram", m.Description)
				for _, point := range values.DataPoints {
					histogram(w, name, point)
				}
			}
		}
	}
	return w.Bytes()
}

func family(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

func histogram(w io.Writer, name string, point metricdata.HistogramDataPoint[float64]) {
	labels := point.Attributes.ToSlice()
	var count uint64
	for i, n := range point.BucketCounts {
		bound := "+Inf"
		if i < len(point.Bounds) {
			bound = strconv.FormatFloat(point.Bounds[i], 'g', -1, 64)
		}
		count += n
		sample(w, name+"_bucket", append(labels, attribute.String("le", bound)), float64(count))
	}
	sample(w, name+"_sum", labels, point.Sum)
	sample(w, name+"_count", labels, float64(point.Count))
}

var labelEscapes = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`) })

func sample(w io.Writer, name string, labels []attribute.KeyValue, value float64) {
	var pairs []string
	seen := map[string]bool{} // a.b and a_b are one label, and a repeat would fail the whole scrape
	for _, label := range labels {
		if key := prometheusName(string(label.Key)); !seen[key] {
			seen[key] = true
			pairs = append(pairs, key+`="`+labelEscapes().Replace(strings.ToValidUTF8(label.Value.String(), "\uFFFD"))+`"`)
		}
	}
	fmt.Fprintf(w, "%s{%s} %g\n", name, strings.Join(pairs, ","), value)
}

func prometheusName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if name[0] <= '9' || name[0] == '_' {
		return "key_" + name
	}
	return name
}
