package openai

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/llm"
)

// refine classifies what the status alone does not, and notes a model that
// takes no sampling parameters.
func (m *Model) refine(e *llm.Error, header http.Header, body string) {
	e.RequestID = header.Get("X-Request-Id")
	failure := gjson.Get(body, "error")
	classify(e, failure)
	if param := failure.Get("param").Str; (param == "temperature" || param == "top_p") && strings.HasPrefix(failure.Get("code").Str, "unsupported") {
		m.refusedSampling.Store(true)
	}
	if m.Provider == Ollama && e.Kind == llm.NoSuchModel {
		e.Message += "; get it with `ollama pull " + m.Name + "`"
	}
}

// streamError classifies an error that arrives after a 200.
func streamError(failure gjson.Result) *llm.Error {
	message := cmp.Or(failure.Get("message").Str, failure.Str)
	e := &llm.Error{Kind: llm.Unavailable, Message: message}
	if status := failure.Get("code").Int(); status >= 400 {
		e = llm.StatusError(int(status), nil, message)
	}
	classify(e, failure)
	return e
}

func classify(e *llm.Error, failure gjson.Result) {
	switch code := cmp.Or(failure.Get("code").Str, failure.Get("type").Str); {
	case code == "context_length_exceeded", code == "exceed_context_size_error", strings.Contains(e.Message, "maximum context length"):
		e.Kind = llm.TooLong
	case code == "insufficient_quota":
		e.Kind = llm.Rejected // a 429 that no wait cures
	case code == "rate_limit_exceeded":
		e.Kind = llm.RateLimited
	case code == "server_is_overloaded":
		e.Kind = llm.Overloaded
	}
}
