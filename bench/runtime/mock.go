package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

const deltaText = "twelve bytes"

// A scenario is a number of tool calls, one at a time, and then an answer.
type scenario struct{ steps, deltas int }

// serve starts a mock that does as little as it can, so that the time measured
// is the client's. It counts the tool results that the client has sent.
func (sc scenario) serve() (*httptest.Server, *atomic.Int64) {
	event := func(kind, fields string) string {
		return fmt.Sprintf("event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
	}
	reply := func(id int64, block, deltas, stop string) string {
		return event("message_start", fmt.Sprintf(`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":"claude-opus-5-5","content":[],"usage":{"input_tokens":10,"output_tokens":1}}`, id)) +
			event("content_block_start", `,"index":0,"content_block":`+block) + deltas + event("content_block_stop", `,"index":0`) +
			event("message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":10}`) + event("message_stop", "")
	}
	text := event("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":"`+deltaText+`"}`)
	answer := reply(-1, `{"type":"text","text":""}`, strings.Repeat(text, sc.deltas), "end_turn")
	input := event("content_block_delta", `,"index":0,"delta":{"type":"input_json_delta","partial_json":"{\"text\":\"ping\"}"}`)

	results := new(atomic.Int64)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.URL.Path != "/v1/messages" {
			http.NotFound(w, r)
			return
		}
		done := int64(bytes.Count(body, []byte("echoed ping")))
		results.Store(done)
		w.Header().Set("Content-Type", "text/event-stream")
		if done >= int64(sc.steps) {
			_, _ = io.WriteString(w, answer)
			return
		}
		call := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"mcp__bench__echo","input":{}}`, done)
		_, _ = io.WriteString(w, reply(done, call, input, "tool_use"))
	})), results
}
