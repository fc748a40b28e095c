//go:build real

package telemetry

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// start runs a program from PATH with a configuration file, until the test ends.
func start(t *testing.T, program, configFlag, config string, args ...string) *syncBuffer {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	out := new(syncBuffer)
	cmd := exec.CommandContext(t.Context(), program, append(args, configFlag+"config.yaml")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, out, out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return out
}

func eventually(t *testing.T, read func() string, wants ...string) {
	t.Helper()
	poll, deadline := time.Tick(50*time.Millisecond), time.Now().Add(30*time.Second)
	for _, want := range wants {
		for !strings.Contains(read(), want) && time.Now().Before(deadline) {
			<-poll
		}
	}
	if contains(t, read(), wants...); t.Failed() {
		t.FailNow()
	}
}

func TestRealCollector(t *testing.T) {
	for _, protocol := range []string{"grpc", "http"} {
		port := freePort(t)
		out := start(t, "otelcol", "--config=file:", fmt.Sprintf(`
receivers: {otlp: {protocols: {%s: {endpoint: "127.0.0.1:%d"}}}}
exporters: {debug: {verbosity: detailed}}
service:
  telemetry: {metrics: {level: none}}
  pipelines:
    traces: {receivers: [otlp], exporters: [debug]}
    metrics: {receivers: [otlp], exporters: [debug]}
    logs: {receivers: [otlp], exporters: [debug]}
`, protocol, port))
		eventually(t, out.String, "Everything is ready")
		r := newRig(t, `enabled: true, exporters: {otlp: {protocol: %s, endpoint: "127.0.0.1:%d", compression: gzip}}`, protocol, port)
		traceID := strings.Split(r.turn(t), "-")[1]
		r.Close(t.Context())
		eventually(t, out.String, "invoke_agent ops", "invoke_agent scout", "execute_tool reboot", "GET /api/dcim/devices/{id}/",
			"gen_ai.usage.cache_read.input_tokens: Int(900)", "Name: gen_ai.client.token.usage", "Body: Str(tool_start)", "Trace ID: "+traceID)
		lacks(t, out.String(), "private")
		lacks(t, r.warnings.String(), "WARN")
	}
}

func TestRealPrometheus(t *testing.T) {
	ours, theirs := freePort(t), freePort(t)
	newRig(t, `enabled: true, resource_attributes: {"9 odd": "a\"b\n", a.b: one, a_b: two}, exporters: {prometheus: {enabled: true, port: %d}}`, ours).turn(t)
	start(t, "prometheus", "--config.file=", fmt.Sprintf(`
scrape_configs: [{job_name: ferrule, scrape_interval: 1s, static_configs: [{targets: ["127.0.0.1:%d"]}]}]
`, ours), fmt.Sprint("--web.listen-address=127.0.0.1:", theirs))
	for query, want := range map[string]string{
		`up`: "1",
		`sum(ferrule_cache_tokens_total{ferrule_cache="read"})`:                "900",
		`sum(gen_ai_client_operation_duration_seconds_count)`:                  "5",
		`ferrule_errors_total{error_type="tool_error"}`:                        "1",
		`histogram_quantile(0.5, ferrule_turn_duration_seconds_bucket)>bool 0`: "1",
	} {
		eventually(t, func() string {
			return get(t, "http://127.0.0.1:%d/api/v1/query?query=%s", theirs, url.QueryEscape(query))
		}, `,"`+want+`"]`)
	}
}
