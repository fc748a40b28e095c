package telemetry

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func TestATurnIsOneTraceWithNoContent(t *testing.T) {
	c := newReceiver(t)
	r := newRig(t, `enabled: true, resource_attributes: {team: noc},
  exporters: {otlp: {protocol: http, endpoint: %q, compression: gzip, headers: {x-tenant: seven}}}`, c.url)
	traceparent := r.turn(t)
	r.Close(t.Context())

	spans, names := c.spans(), map[string]string{}
	for _, span := range spans {
		names[string(span.GetSpanId())] = span.GetName()
	}
	var got []string
	for _, span := range spans {
		got = append(got, strings.TrimSpace(names[string(span.GetParentSpanId())]+" > "+span.GetName()+" "+valueOf(span.GetAttributes(), "error.type")))
	}
	if diff := cmp.Diff([]string{
		"invoke_agent ops > chat scripted",
		"invoke_agent scout > chat scripted",
		"execute_tool look > GET /api/dcim/devices/{id}/",
		"invoke_agent scout > execute_tool look",
		"invoke_agent scout > chat scripted",
		"execute_tool Agent > invoke_agent scout",
		"invoke_agent ops > execute_tool Agent",
		"invoke_agent ops > chat scripted",
		"invoke_agent ops > execute_tool reboot tool_error",
		"invoke_agent ops > chat scripted",
		"> invoke_agent ops",
	}, got); diff != "" {
		t.Fatal(diff)
	}
	resource := c.traces.GetResourceSpans()[0].GetResource().GetAttributes()
	if diff := cmp.Diff([]string{"910", "900", "asker", "ferrule-ops", "noc", "seven", "gzip"}, []string{
		valueOf(spans[9].GetAttributes(), "gen_ai.usage.input_tokens"), valueOf(spans[9].GetAttributes(), "gen_ai.usage.cache_read.input_tokens"),
		valueOf(spans[10].GetAttributes(), "user.id"), valueOf(resource, "service.name"), valueOf(resource, "team"),
		c.header.Get("X-Tenant"), c.header.Get("Content-Encoding"),
	}); diff != "" {
		t.Error(diff)
	}
	contains(t, traceparent, fmt.Sprintf("%x-%x", spans[2].GetTraceId(), spans[2].GetSpanId()))
	contains(t, c.raw, "gen_ai.client.token.usage", "approval answered")
	lacks(t, c.raw, "private")
	if r.console.String()+r.warnings.String() != "" {
		t.Errorf("printed %q and %q", &r.console, &r.warnings)
	}
}

func TestCapturedContentIsMasked(t *testing.T) {
	c := collect(t, `traces: {capture_content: true, redaction_patterns: ['\bEMP-\d+']}`)
	contains(t, c.raw,
		`[{"role":"user","parts":[{"type":"text","content":"private prompt from [REDACTED] with [REDACTED]"}]}]`,
		`"arguments":{"note":"private\n[REDACTED]"}`, "private failure for [REDACTED]", "q=private [REDACTED]", "private system", "private answer")
	lacks(t, c.raw, "EMP-1234", "dummydummy")
}

func TestLongContentIsMaskedBeforeItIsCut(t *testing.T) {
	text := newContent(readFile(t, `traces: {redaction_patterns: ['EMP-\d{8}']}`)).text(strings.Repeat(" ", maxText-8) + "EMP-12345678 and more")
	contains(t, text, "bytes in all")
	lacks(t, text, "1234")
}

func TestSampleRateDropsSpansButNotMetrics(t *testing.T) {
	c := collect(t, "traces: {sample_rate: 0}")
	if n := len(c.spans()); n != 0 {
		t.Errorf("%d spans were sent", n)
	}
	contains(t, c.raw, "ferrule.turn.duration")
}

func TestLogs(t *testing.T) {
	for block, want := range map[string][]string{
		"":                             {"ferrule.agent INFO true", "ferrule.agent WARN true"},
		"level: WARNING":               {"ferrule.agent WARN true"},
		"include_trace_context: false": {"ferrule.agent INFO false", "ferrule.agent WARN false"},
		"enabled: false":               nil,
		"level: DEBUG, filter_namespaces: [ferrule.netbox]": {"ferrule.netbox DEBUG true"},
	} {
		var got []string
		for _, resource := range collect(t, "logs: {"+block+"}").logs.GetResourceLogs() {
			for _, scope := range resource.GetScopeLogs() {
				for _, record := range scope.GetLogRecords() {
					got = append(got, fmt.Sprint(scope.GetScope().GetName(), " ", record.GetSeverityText(), " ", len(record.GetTraceId()) > 0))
				}
			}
		}
		slices.Sort(got)
		if diff := cmp.Diff(want, slices.Compact(got)); diff != "" {
			t.Errorf("logs: {%s}\n%s", block, diff)
		}
	}
}

func TestDebugLogsHoldNoContent(t *testing.T) {
	lacks(t, collect(t, "logs: {level: DEBUG}").raw, "private")
}

func TestTheEnvironmentTurnsItOnAndOutranksTheFile(t *testing.T) {
	for _, block := range []string{"", "enabled: true, service_name: filed, traces: {sample_rate: 0}, exporters: {otlp: {endpoint: '127.0.0.1:%d'}}"} {
		c := newReceiver(t)
		t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", c.url)
		t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf")
		t.Setenv("OTEL_SERVICE_NAME", "from-env")
		t.Setenv("OTEL_TRACES_SAMPLER", "always_on")
		t.Setenv("OTEL_METRICS_EXPORTER", "none")
		_, unused := listen(t)
		r := newRig(t, "%s", strings.Replace(block, "%d", fmt.Sprint(unused), 1))
		r.turn(t)
		r.Close(t.Context())
		contains(t, c.raw, "from-env", "invoke_agent ops")
		lacks(t, c.raw, "filed", "ferrule.turn.duration")
	}
	if newRig(t, "enabled: false").observe != nil {
		t.Error("the file's refusal did not hold")
	}
	t.Setenv("OTEL_SDK_DISABLED", "true")
	if newRig(t, "enabled: true").observe != nil {
		t.Error("OTEL_SDK_DISABLED did not hold")
	}
}

func TestBadVariablesAreNamed(t *testing.T) {
	for name, value := range map[string]string{"OTEL_TRACES_EXPORTER": "zipkin", "OTEL_EXPORTER_OTLP_ENDPOINT": "collector:4317"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			_, err := new(Telemetry).Observer(t.Context(), readFile(t, ""))
			contains(t, fmt.Sprint(err), name)
		})
	}
}

func TestFileURL(t *testing.T) {
	for _, c := range []struct {
		endpoint       string
		grpc, insecure bool
		want           string
	}{
		{"", true, true, "http://localhost:4317"},
		{"", false, true, "http://localhost:4318/v1/logs"},
		{"http://localhost:4318", true, true, "http://localhost:4317"},
		{"otel.example:4317", false, false, "https://otel.example:4317/v1/logs"},
		{"https://otel.example/otlp/v1/traces/", false, true, "https://otel.example/otlp/v1/logs"},
	} {
		if got := must(fileURL(logs, &agentfile.OTLPExporter{Endpoint: c.endpoint, Insecure: c.insecure}, c.grpc)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestConsoleIsTheDefault(t *testing.T) {
	r := newRig(t, "enabled: true")
	r.turn(t)
	r.Close(t.Context())
	contains(t, r.console.String(), `"Name": "invoke_agent ops"`, "ferrule.turn.duration", "tool_start")
}

// The collector accepts connections and never answers. A turn that waited for
// it would wait for ten minutes.
func TestADeadCollectorHoldsUpNoTurn(t *testing.T) {
	_, port := listen(t)
	r := newRig(t, `enabled: true, traces: {max_queue_size: 1, max_export_batch_size: 1},
  exporters: {otlp: {endpoint: "127.0.0.1:%d", timeout_ms: 600000}}`, port)
	for range 5 {
		r.turn(t)
	}
	r.Close(t.Context())
	if n := strings.Count(r.warnings.String(), "telemetry was not delivered"); n != 1 {
		t.Errorf("%d warnings: %s", n, &r.warnings)
	}
}

func TestPrometheus(t *testing.T) {
	port := freePort(t)
	block := `enabled: true, resource_attributes: {"9 odd": "a\"b"}, exporters: {prometheus: {enabled: true, port: %d, path: /stats}}`
	r := newRig(t, block, port)
	r.turn(t)
	_, _ = (&ferrule.Agent{Name: "ops", Observe: r.observe, Model: llmtest.Script(llmtest.Reply{Err: &llm.Error{Kind: llm.Rejected}})}).Run(t.Context(), "Hi")
	contains(t, get(t, "http://127.0.0.1:%d/stats", port), `key_9_odd="a\"b"`,
		`ferrule_turn_duration_seconds_bucket{gen_ai_agent_name="ops",gen_ai_operation_name="invoke_agent",le="+Inf"} 1`+"\n",
		`ferrule_errors_total{error_type="tool_error",ferrule_step="tool",gen_ai_agent_name="ops"} 1`,
		`ferrule_errors_total{error_type="request_rejected",ferrule_step="model",gen_ai_agent_name="ops"} 1`,
		`ferrule_errors_total{error_type="model_call_failed",ferrule_step="turn",gen_ai_agent_name="ops"} 1`,
		`ferrule_cache_tokens_total{ferrule_cache="read",gen_ai_agent_name="ops",gen_ai_operation_name="chat",gen_ai_provider_name="llmtest",gen_ai_request_model="scripted"} 900`,
		`ferrule_netbox_request_duration_seconds_count{http_request_method="GET",url_template="/api/dcim/devices/{id}/"} 1`,
		"ferrule_cost_usd_total{")
	contains(t, newRig(t, block, port).warnings.String(), "not served to Prometheus")
}

func TestAgentsShareExportersButNotCapture(t *testing.T) {
	r := newRig(t, "enabled: true, traces: {capture_content: true}")
	r.observe = must(r.Observer(t.Context(), readFile(t, "enabled: true, service_name: other")))
	r.turn(t)
	r.Close(t.Context())
	contains(t, r.warnings.String(), "one set of exporters")
	contains(t, r.console.String(), "invoke_agent ops")
	lacks(t, r.console.String(), "private")
}

func TestContinue(t *testing.T) {
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	r := newRig(t, "enabled: true")
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
	request.Header.Set("Traceparent", "00-"+traceID+"-b7ad6b7169203331-01")
	Continue(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		must((&ferrule.Agent{Model: llmtest.Script(llmtest.Say("Hi.")), Observe: r.observe}).Run(request.Context(), "Hi"))
	})).ServeHTTP(httptest.NewRecorder(), request)
	r.Close(t.Context())
	contains(t, r.console.String(), traceID)
}

func TestAuditIsNotSampled(t *testing.T) {
	var out syncBuffer
	r := newRig(t, "enabled: true, traces: {sample_rate: 0, capture_content: true}")
	r.observe = Join(r.observe, nil, NewAudit(&out, false, r.Log).Observer(r.file))
	r.turn(t)
	var got []string
	for line := range strings.Lines(out.String()) {
		var e struct {
			Version                      int
			Event, User, Agent, Tool, By string
			Trace                        string `json:"trace_id"`
		}
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Version != 1 || e.User != "asker" || e.Trace == "" {
			t.Errorf("%s: %v", line, err)
		}
		got = append(got, strings.TrimSpace(e.Agent+" "+e.Event+" "+e.Tool+e.By))
	}
	if diff := cmp.Diff([]string{
		"ops prompt", "ops tool_start Agent", "scout prompt", "scout tool_start look", "scout tool_end look", "ops tool_end Agent",
		"ops ask reboot", "ops answer approver", "ops tool_start reboot", "ops tool_end reboot", "ops done",
	}, got); diff != "" {
		t.Error(diff)
	}
	lacks(t, out.String(), "private")
}

func TestAuditContent(t *testing.T) {
	var out syncBuffer
	r := newRig(t, `traces: {redaction_patterns: ['EMP-\d+']}`)
	r.observe = NewAudit(&out, true, r.Log).Observer(r.file)
	r.turn(t)
	contains(t, out.String(), `"text":"private prompt from [REDACTED] with [REDACTED]"`, `"input":{"note":"private\n[REDACTED]"}`)
}

func TestAuditReportsLostLines(t *testing.T) {
	file := must(os.CreateTemp(t.TempDir(), ""))
	file.Close()
	r := newRig(t, "")
	audit := NewAudit(file, false, r.Log)
	r.observe = audit.Observer(r.file)
	r.turn(t)
	contains(t, fmt.Sprint(audit.Err()), "11 of its lines")
	contains(t, r.warnings.String(), slog.LevelError.String())
}

func BenchmarkTurn(b *testing.B) {
	_, dead := listen(b)
	for _, c := range [][2]string{{"off", ""}, {"dead collector", fmt.Sprintf("enabled: true, exporters: {otlp: {endpoint: '127.0.0.1:%d'}}", dead)}} {
		b.Run(c[0], func(b *testing.B) {
			r := newRig(b, "%s", c[1])
			for b.Loop() {
				must((&ferrule.Agent{Model: llmtest.Script(llmtest.Say("Hi.")), Observe: r.observe}).Run(b.Context(), "Hi"))
			}
		})
	}
}
