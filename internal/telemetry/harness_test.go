package telemetry

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	collogs "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	colmetrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	coltrace "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/netbox"
)

// TestMain keeps the developer's own collector out of the tests.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type syncBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

// A rig is telemetry as an observability block sets it up.
type rig struct {
	*Telemetry
	file              *agentfile.File
	observe           ferrule.Observer
	console, warnings syncBuffer
}

func readFile(t testing.TB, block string) *agentfile.File {
	path := filepath.Join(t.TempDir(), "agent.yaml")
	text := "name: ops\nmodel: {provider: anthropic, name: sonnet}\ninstructions: {inline: Help.}\n"
	if block != "" {
		text += "observability: {" + block + "}\n"
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(new(agentfile.Loader).Read(path))
}

func newRig(t testing.TB, block string, args ...any) *rig {
	r := &rig{file: readFile(t, fmt.Sprintf(block, args...))}
	r.Telemetry = &Telemetry{Version: "1.2.3", Console: &r.console, Log: slog.New(slog.NewTextHandler(&r.warnings, nil))}
	r.observe = must(r.Observer(t.Context(), r.file))
	t.Cleanup(func() { r.Close(t.Context()) })
	return r
}

// turn runs one with a subagent, a NetBox request, an approval and a failure.
// All that is said in it has the word "private". It returns the traceparent that NetBox saw.
func (r *rig) turn(t *testing.T) (traceparent string) {
	seen := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- r.Header.Get("Traceparent")
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	client := must(netbox.NewClient(netbox.Config{
		URL: server.URL, Token: strings.Repeat("0", 40), WrapTransport: NetBoxTransport, Logger: slog.New(r.Handler()),
	}))
	type input struct {
		Note string `json:"note"`
	}
	look := ferrule.NewTool("look", "Look.", func(ctx context.Context, _ input) (string, error) {
		_, err := client.Do(ctx, &netbox.Request{Path: "dcim/devices/7/", Query: map[string][]string{"q": {"private EMP-1234"}}})
		return "private result", err
	})
	look.ReadOnly = true
	reboot := ferrule.NewTool("reboot", "Reboot.", func(context.Context, input) (string, error) {
		return "", errors.New("private failure for EMP-1234")
	})
	agent := &ferrule.Agent{
		Name: "ops", System: "private system", Tools: []*ferrule.Tool{look, reboot}, Subagents: []*ferrule.Agent{{Name: "scout"}},
		Observe: r.observe,
		Approve: func(context.Context, *ferrule.Approval) (ferrule.Decision, error) {
			return ferrule.Decision{Allow: true, By: "approver"}, nil
		},
		Model: llmtest.Script(
			llmtest.Call("Agent", map[string]string{"description": "private", "prompt": "private task", "subagent_type": "scout"}),
			llmtest.Call("look", input{"private"}), llmtest.Say("private report"),
			llmtest.Call("reboot", input{"private\nEMP-1234"}),
			llmtest.Reply{Text: "private answer", Usage: &llm.Usage{Input: 10, Output: 5, CacheRead: 900}},
		),
	}
	session := must(agent.Open(t.Context(), &ferrule.SessionOptions{Principal: ferrule.Principal{ID: "asker"}}))
	defer session.Close()
	must(session.Run(t.Context(), "private prompt from EMP-1234 with sk-ant-"+"dummydummy"))
	return <-seen
}

// A receiver takes OTLP over HTTP.
type receiver struct {
	url string

	mu      sync.Mutex
	header  http.Header
	raw     string
	traces  coltrace.ExportTraceServiceRequest
	metrics colmetrics.ExportMetricsServiceRequest
	logs    collogs.ExportLogsServiceRequest
}

func newReceiver(t testing.TB) *receiver {
	c := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body io.Reader = r.Body
		if r.Header.Get("Content-Encoding") == "gzip" {
			body = must(gzip.NewReader(body))
		}
		data := must(io.ReadAll(body))
		c.mu.Lock()
		defer c.mu.Unlock()
		c.header, c.raw = r.Header, c.raw+string(data)
		into := map[string]proto.Message{"/v1/traces": &c.traces, "/v1/metrics": &c.metrics, "/v1/logs": &c.logs}[r.URL.Path]
		if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(data, into); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

// collect runs a turn under the block's other keys, and returns all that was sent.
func collect(t *testing.T, block string) *receiver {
	c := newReceiver(t)
	r := newRig(t, "enabled: true, exporters: {otlp: {protocol: http, endpoint: %q}}, %s", c.url, block)
	r.turn(t)
	r.Close(t.Context())
	return c
}

func (c *receiver) spans() (spans []*tracepb.Span) {
	for _, resource := range c.traces.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			spans = append(spans, scope.GetSpans()...)
		}
	}
	return spans
}

func valueOf(attrs []*commonpb.KeyValue, key string) string {
	for _, a := range attrs {
		if a.GetKey() == key {
			if n, ok := a.GetValue().GetValue().(*commonpb.AnyValue_IntValue); ok {
				return fmt.Sprint(n.IntValue)
			}
			return a.GetValue().GetStringValue()
		}
	}
	return ""
}

func listen(t testing.TB) (net.Listener, int) {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

func freePort(t testing.TB) int {
	listener, port := listen(t)
	listener.Close()
	return port
}

// get returns a page, or nothing if it cannot be had.
func get(t *testing.T, format string, args ...any) string {
	resp, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprintf(format, args...), nil)))
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	return string(must(io.ReadAll(resp.Body)))
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %.3000q", want, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if i := strings.Index(text, s); i >= 0 {
			t.Errorf("found %.80q", text[i:])
		}
	}
}
