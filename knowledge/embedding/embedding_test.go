package embedding

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAddresses(t *testing.T) {
	for want, c := range map[string]*Client{
		"https://api.openai.com/v1/embeddings":                                     OpenAI("", "k", "m"),
		"http://h:1/v1/embeddings":                                                 OpenAI("http://h:1/", "", "m"),
		"http://h/api/v2/embeddings":                                               OpenAI("http://h/api/v2/embeddings", "", "m"),
		"http://localhost:11434/v1/embeddings":                                     Ollama("", "m"),
		"https://r.example/openai/v1/embeddings":                                   Azure("https://r.example/openai/v1/", "k", "d", ""),
		"https://r.example/openai/deployments/d/embeddings?api-version=2024-10-21": Azure("https://r.example", "k", "d", "2024-10-21"),
	} {
		if c.URL != want {
			t.Errorf("got %s, want %s", c.URL, want)
		}
	}
}

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return OpenAI(server.URL, "dummy-key", "small")
}

// The server is rate limited at first, takes two texts at most, and answers out
// of order, in both encodings.
func TestEmbed(t *testing.T) {
	var calls atomic.Int32
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Model string
			Input []string
		}
		switch err := json.NewDecoder(r.Body).Decode(&req); {
		case err != nil || req.Model != "small" || r.Header.Get("Authorization") != "Bearer dummy-key":
			w.WriteHeader(http.StatusUnauthorized)
		case calls.Add(1) < 5:
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case len(req.Input) > 2:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		default:
			fmt.Fprintf(w, `{"data":[{"index":1,"embedding":[%d]},{"index":0,"embedding":"AACAPw=="}]}`, len(req.Input[1]))
		}
	})
	got, err := c.Embed(t.Context(), []string{"a", "bb", "c", "dddd"})
	if diff := cmp.Diff([][]float32{{1}, {2}, {1}, {4}}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestFailures(t *testing.T) {
	for _, tc := range []struct {
		status      int
		reply, want string
	}{
		{401, `{"error":{"message":"bad key dummy-key"}}`, "bad key [key]"},
		{500, `out of memory`, "out of memory"},
		{200, `<html>`, "not a list of embeddings"},
		{200, `{"data":[{"embedding":[1,2]}]}`, "1 embeddings for 2 texts"},
		{200, `{"data":[{"index":0,"embedding":[1,2]},{"index":0,"embedding":[1,2]}]}`, "lacks the embedding"},
		{200, `{"data":[{"embedding":[1,2]},{"embedding":null}]}`, "lacks the embedding"},
		{200, `{"data":[{"embedding":[1]},{"embedding":[1]}]}`, "1 dimensions, not the 2 asked for"},
	} {
		c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(tc.status)
			fmt.Fprint(w, tc.reply)
		})
		c.Dimensions = 2
		if _, err := c.Embed(t.Context(), []string{"a", "b"}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.reply, err, tc.want)
		}
	}
}
