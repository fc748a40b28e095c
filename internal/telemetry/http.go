package telemetry

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Continue makes the turns that a request starts part of its caller's trace.
func Continue(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Traceparent") != "" {
			r = r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header)))
		}
		next.ServeHTTP(w, r)
	})
}

// NetBoxTransport traces the requests that an observed turn makes.
func NetBoxTransport(next http.RoundTripper) http.RoundTripper { return netboxTransport{next} }

type netboxTransport struct{ next http.RoundTripper }

func (t netboxTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	within, ok := r.Context().Value(invocationKey{}).(*invocation)
	if !ok {
		return t.next.RoundTrip(r)
	}
	template := pathTemplate(r.URL.Path)
	labels := []attribute.KeyValue{attribute.String("http.request.method", r.Method), attribute.String("url.template", template)}
	ctx, span := within.tracer.Start(r.Context(), r.Method+" "+template, trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(labels...), trace.WithAttributes(attribute.String("server.address", r.URL.Hostname())))
	if within.content != nil && span.IsRecording() { // filters are the question's own words
		var filters []string
		for key, values := range r.URL.Query() {
			filters = append(filters, key+"="+strings.Join(values, ","))
		}
		slices.Sort(filters)
		span.SetAttributes(attribute.String("url.query", within.content.text(strings.Join(filters, "&"))))
	}
	began := time.Now()
	var once sync.Once
	end := func(failure string) {
		once.Do(func() {
			if failure != "" && ctx.Err() != nil && !errors.Is(ctx.Err(), context.DeadlineExceeded) {
				failure = "" // we withdrew it, which is no fault of NetBox's
			}
			failed := within.metrics.countFailure(ctx, "netbox", within.agent, failure)
			within.metrics.netboxTime.Record(ctx, time.Since(began).Seconds(), metric.WithAttributes(append(labels, failed...)...))
			if failure != "" {
				span.SetAttributes(failed...)
				span.SetStatus(codes.Error, failure)
			}
			span.End()
		})
	}

	r = r.Clone(ctx)
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(r.Header))
	resp, err := t.next.RoundTrip(r)
	if err != nil {
		end("connection_failed")
		return nil, err
	}
	span.SetAttributes(attribute.Int("http.response.status_code", resp.StatusCode))
	body := &watchedBody{ReadCloser: resp.Body, end: end}
	if resp.StatusCode >= 400 {
		body.failure = strconv.Itoa(resp.StatusCode)
	}
	resp.Body = body
	return resp, nil
}

// A watchedBody ends a request's span when it is closed, so that the download counts.
type watchedBody struct {
	io.ReadCloser
	failure string
	end     func(failure string)
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.failure = cmp.Or(b.failure, "connection_failed")
	}
	return n, err
}

func (b *watchedBody) Close() error {
	b.end(b.failure)
	return b.ReadCloser.Close()
}

func pathTemplate(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if _, err := strconv.Atoi(segment); err == nil {
			segments[i] = "{id}"
		}
	}
	return strings.Join(segments, "/")
}
