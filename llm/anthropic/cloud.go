package anthropic

import (
	"context"
	"io"
	"iter"
	"net/http"
	"strings"
)

// A Cloud serves Claude in place of Anthropic's own API. The packages bedrock,
// vertex and foundry have one each, so a program links only the one it uses.
type Cloud interface {
	// Check reports a missing or malformed setting. It does no I/O.
	Check() error

	// Request turns the body of a streaming Messages request into an
	// authenticated request for the model.
	Request(ctx context.Context, model string, body []byte) (*http.Request, error)

	// Events yields the JSON of each Messages event in the response.
	Events(body io.Reader) iter.Seq2[[]byte, error]
}

// plainID returns Anthropic's ID for a model that a cloud or gateway names in
// its own way, as in us.anthropic.claude-haiku-4-5-20251001-v1:0 or
// claude-haiku-4-5@20251001.
func plainID(id string) string {
	id = id[max(strings.Index(id, "claude-"), 0):]
	id, _, _ = strings.Cut(id, "-v1")
	return strings.Replace(id, "@", "-", 1)
}
