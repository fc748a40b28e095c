package anthropic

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/llm"
)

// refine classifies what the status alone does not.
func refine(e *llm.Error, header http.Header, body string) {
	e.RequestID = cmp.Or(header.Get("Request-Id"), header.Get("X-Amzn-Requestid"))
	switch {
	case strings.Contains(e.Message, "prompt is too long"), strings.Contains(e.Message, "Input is too long"):
		e.Kind = llm.TooLong
	case strings.Contains(e.Message, "model identifier is invalid"): // Bedrock says so with a 400
		e.Kind = llm.NoSuchModel
	case strings.Contains(body, "spend_limit_reached"), header.Get("X-Should-Retry") == "false" && e.Temporary():
		e.Kind = llm.Rejected // no wait cures it
	}
}

// streamError classifies an error event, which arrives after a 200.
func streamError(event gjson.Result) *llm.Error {
	e := &llm.Error{Kind: llm.Unavailable, Message: event.Get("message").Str}
	switch event.Get("type").Str {
	case "overloaded_error":
		e.Kind = llm.Overloaded
	case "rate_limit_error":
		e.Kind = llm.RateLimited
	case "invalid_request_error", "billing_error":
		e.Kind = llm.Rejected
	case "authentication_error", "permission_error":
		e.Kind = llm.Unauthorized
	}
	return e
}
