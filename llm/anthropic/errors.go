package anthropic

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/llm"
)

func (m *Model) responseError(resp *http.Response, body string) *llm.Error {
	message := cmp.Or(gjson.Get(body, "error.message").Str, gjson.Get(body, "message").Str)
	if message == "" {
		message = "the reply was not from the Claude API; check the address"
	}
	// Gateways echo the credential that they refused.
	for _, secret := range []string{m.APIKey, m.AuthToken} {
		if len(secret) >= 8 {
			message = strings.ReplaceAll(message, secret, "[key]")
		}
	}
	e := llm.StatusError(resp.StatusCode, resp.Header, message)
	e.RequestID = resp.Header.Get("Request-Id")
	switch {
	case strings.Contains(message, "prompt is too long"):
		e.Kind = llm.TooLong
	case strings.Contains(body, "spend_limit_reached"), resp.Header.Get("X-Should-Retry") == "false" && e.Temporary():
		e.Kind = llm.Rejected // no wait cures it
	}
	return e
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
