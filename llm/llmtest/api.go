package llmtest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/ferrule/ferrule/llm"
)

// An API is a fake Messages API whose replies come from a [Model]. Serve it
// with net/http/httptest and give its address to a client as the base URL.
//
// It streams, signs thinking, simulates the prompt cache, and answers 400 to
// what Anthropic documents as invalid: edited history, tool calls with no
// result, sampling parameters, forced tools and misplaced cache markers.
type API struct {
	Model *Model
	Key   string // the only key accepted; empty means any

	mu     sync.Mutex
	cached map[cacheKey]bool
	bodies [][]byte
}

// Bodies returns the body of every Messages request so far, rejected ones too.
func (a *API) Bodies() [][]byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.bodies[:len(a.bodies):len(a.bodies)]
}

// ServeHTTP answers POST /v1/messages and GET /v1/models.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := r.Header.Get("X-Api-Key")
	if bearer := r.Header.Get("Authorization"); len(bearer) > len("Bearer ") {
		key = bearer[len("Bearer "):]
	}
	switch {
	case key == "" || a.Key != "" && key != a.Key:
		writeError(w, &llm.Error{Kind: llm.Unauthorized, Message: "invalid x-api-key"})
	case r.Header.Get("Anthropic-Version") == "":
		writeError(w, invalid("anthropic-version: header is required"))
	case r.Method == http.MethodPost && r.URL.Path == "/v1/messages":
		a.serveMessages(w, r)
	case r.Method == http.MethodGet && r.URL.Path == "/v1/models":
		var models []object
		for _, m := range llm.Claude() {
			models = append(models, object{
				"type": "model", "id": m.ID, "display_name": m.Name, "lifecycle": "active",
				"max_input_tokens": m.Context, "max_tokens": m.MaxOutput,
			})
		}
		writeJSON(w, http.StatusOK, object{"data": models, "has_more": false})
	default:
		writeError(w, &llm.Error{Kind: llm.NoSuchModel, Message: "Not found"})
	}
}

type object = map[string]any

func (a *API) serveMessages(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 32<<20))
	if err != nil {
		writeError(w, &llm.Error{Kind: llm.TooLong, Status: http.StatusRequestEntityTooLarge, Message: "Request exceeds the maximum size"})
		return
	}
	a.mu.Lock()
	a.bodies = append(a.bodies, body)
	a.mu.Unlock()

	req, failure := parseRequest(body)
	if failure != nil {
		writeError(w, failure)
		return
	}
	reply, id := a.Model.next(req.neutral())
	if reply.Err != nil && reply.Text == "" {
		writeError(w, reply.Err)
		return
	}
	blocks, err := reply.blocks(id)
	if err != nil {
		writeError(w, invalid("%v", err))
		return
	}
	usage := a.useCache(req)
	usage.Output = tokens(size(blocks))
	w.Header().Set("Content-Type", "text/event-stream")
	s := &stream{w: w}
	s.play(r.Context(), req, reply, "msg_"+id, blocks, *cmp.Or(reply.Usage, &usage))
}

// A stream writes one reply as server-sent events.
type stream struct {
	w     http.ResponseWriter
	index int
}

func (s *stream) play(ctx context.Context, req *request, reply Reply, id string, blocks []llm.Block, usage llm.Usage) {
	s.send("message_start", object{"message": object{
		"id": id, "type": "message", "role": "assistant", "model": req.Model, "content": []any{},
		"usage": object{
			"input_tokens": usage.Input, "output_tokens": 1,
			"cache_read_input_tokens": usage.CacheRead, "cache_creation_input_tokens": usage.CacheWrite,
		},
	}})
	s.send("ping", object{})

	// Models that always think send a signed block even with nothing to show.
	if reply.Thinking != "" || req.info.Thinking == llm.ThinkingPermanent {
		shown := ""
		if req.Thinking.Display == "summarized" || req.Thinking.Type == "enabled" {
			shown = reply.Thinking
		}
		s.open(object{"type": "thinking", "thinking": "", "signature": ""})
		s.delta(object{"type": "thinking_delta", "thinking": shown})
		s.delta(object{"type": "signature_delta", "signature": sign(req.prefixes[len(req.prefixes)-1].sum, shown)})
		s.close()
	}
	if reply.Text != "" {
		s.open(object{"type": "text", "text": ""})
	}
	s.flush()
	err := reply.speak(ctx, func(word string) {
		s.delta(object{"type": "text_delta", "text": word})
		if reply.Pace > 0 || reply.Stall {
			s.flush()
		}
	})
	if reply.Err != nil {
		s.send("error", errorBody(reply.Err))
	}
	if err != nil || reply.Err != nil || reply.Cut {
		return
	}
	if reply.Text != "" {
		s.close()
	}

	calls := llm.Message{Blocks: blocks}.ToolCalls()
	for i, call := range calls {
		input := []rune(string(call.Input))
		s.open(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}})
		s.delta(object{"type": "input_json_delta", "partial_json": string(input[:len(input)/2])})
		if reply.Stop != llm.StopMaxTokens || i < len(calls)-1 {
			s.delta(object{"type": "input_json_delta", "partial_json": string(input[len(input)/2:])})
		}
		s.close()
	}
	end := object{"stop_reason": reply.stop()}
	if reply.Stop == llm.StopRefusal {
		end["stop_details"] = object{"type": "refusal", "category": reply.Detail}
	}
	s.send("message_delta", object{"delta": end, "usage": object{"output_tokens": usage.Output}})
	s.send("message_stop", object{})
}

func (s *stream) open(block object) {
	s.send("content_block_start", object{"index": s.index, "content_block": block})
}

func (s *stream) delta(delta object) {
	s.send("content_block_delta", object{"index": s.index, "delta": delta})
}

func (s *stream) close() {
	s.send("content_block_stop", object{"index": s.index})
	s.index++
}

// send and flush ignore errors: a client that has gone ends the reply through its context.
func (s *stream) send(kind string, event object) {
	event["type"] = kind
	data, _ := json.Marshal(event)
	_, _ = fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", kind, data)
}

func (s *stream) flush() { _ = http.NewResponseController(s.w).Flush() }

func invalid(format string, args ...any) *llm.Error {
	return &llm.Error{Kind: llm.Rejected, Message: fmt.Sprintf(format, args...)}
}

func wireError(e *llm.Error) (status int, kind string) {
	switch e.Kind {
	case llm.Overloaded:
		return 529, "overloaded_error"
	case llm.RateLimited:
		return http.StatusTooManyRequests, "rate_limit_error"
	case llm.Unauthorized:
		return http.StatusUnauthorized, "authentication_error"
	case llm.NoSuchModel:
		return http.StatusNotFound, "not_found_error"
	case llm.Rejected, llm.TooLong:
		return http.StatusBadRequest, "invalid_request_error"
	default:
		return http.StatusInternalServerError, "api_error"
	}
}

func errorBody(e *llm.Error) object {
	_, kind := wireError(e)
	message := cmp.Or(e.Message, string(e.Kind))
	if e.Kind == llm.TooLong {
		message = "prompt is too long: " + message
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func writeError(w http.ResponseWriter, e *llm.Error) {
	if e.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.FormatFloat(e.RetryAfter.Seconds(), 'f', -1, 64))
	}
	status, _ := wireError(e)
	writeJSON(w, cmp.Or(e.Status, status), errorBody(e))
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // only a client that has gone can fail it
}
