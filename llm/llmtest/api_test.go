package llmtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func post(t *testing.T, api *API, fields string) *httptest.ResponseRecorder {
	body := `{"model":"claude-opus-5-5","max_tokens":100,"stream":true,` + fields + `}`
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/messages", strings.NewReader(body))
	r.Header.Set("X-Api-Key", "dummy")
	r.Header.Set("Anthropic-Version", "2026-10-21")
	w := httptest.NewRecorder()
	api.ServeHTTP(w, r)
	return w
}

func TestRejectsWhatTheRealAPIRejects(t *testing.T) {
	const (
		hi     = `{"role":"user","content":"hi"}`
		use    = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"t","input":{}}]}`
		result = `{"type":"tool_result","tool_use_id":"a"}`
		marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
	)
	api := &API{Model: Script(Say("one"), Say("two"), Say("three"))}
	signature := regexp.MustCompile(`synthetic-\w+`).FindString(post(t, api, `"system":"A","messages":[`+hi+`]`).Body.String())
	history := fmt.Sprintf(`"messages":[%s,{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":%q},{"type":"text","text":"one"}]},%s]`, hi, signature, hi)

	for fields, want := range map[string]string{
		`"system":"A",` + history:                                                                                       "",
		`"system":"B",` + history:                                                                                       "different conversation prefix",
		`"system":"A",` + strings.Replace(history, "hi", "edited", 1):                                                   "different conversation prefix",
		`"system":"A","tools":[{"name":"t","input_schema":{"type":"object"}}],` + history:                               "different conversation prefix",
		`"messages":[` + hi + `,` + use + `,{"role":"user","content":[` + result + `]}]`:                                "",
		`"messages":[` + hi + `,` + use + `,` + hi + `]`:                                                                "without tool_result",
		`"messages":[` + hi + `,` + use + `,{"role":"user","content":[` + marked + `,` + result + `]}]`:                 "without tool_result",
		`"messages":[{"role":"user","content":[` + result + `]}]`:                                                       "no tool_use",
		`"messages":[` + hi + `,{"role":"assistant","content":"It is"}]`:                                                "prefill",
		`"messages":[{"role":"user","content":" "}]`:                                                                    "non-whitespace",
		`"temperature":0.3,"messages":[` + hi + `]`:                                                                     "temperature",
		`"tool_choice":{"type":"any"},"messages":[` + hi + `]`:                                                          "forced",
		`"thinking":{"type":"disabled"},"messages":[` + hi + `]`:                                                        "thinking.type",
		`"system":[` + strings.Repeat(marked+",", 4) + marked + `],"messages":[` + hi + `]`:                             "maximum of 4",
		`"system":[` + marked + `,` + strings.Replace(marked, `l"}`, `l","ttl":"1h"}`, 1) + `],"messages":[` + hi + `]`: "1h marker",
		`"output_config":{"format":{"schema":{"type":"object"}}},"messages":[` + hi + `]`:                               "additionalProperties",
	} {
		w := post(t, api, fields)
		if (w.Code == http.StatusOK) != (want == "") || !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s\ngot %d %.200s, want %q", fields, w.Code, w.Body, want)
		}
	}
}
