package openai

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

func serveEmbeddings(t *testing.T, handler http.HandlerFunc) Embedder {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Embedder{Model: &Model{Name: "small", BaseURL: server.URL, APIKey: "dummy-key"}}
}

// The server is rate limited at first, takes two texts at most, and answers out
// of order, in both encodings.
func TestEmbed(t *testing.T) {
	var calls atomic.Int32
	c := serveEmbeddings(t, func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Model      string
			Input      []string
			Dimensions int
		}
		switch err := json.NewDecoder(r.Body).Decode(&req); {
		case err != nil || r.URL.Path != "/v1/embeddings" || req.Model != "small" || r.Header.Get("Authorization") != "Bearer dummy-key":
			w.WriteHeader(http.StatusUnauthorized)
		case calls.Add(1) < 5:
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case len(req.Input) > 2 || req.Dimensions != 1:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		default:
			fmt.Fprintf(w, `{"data":[{"index":1,"embedding":[%d]},{"index":0,"embedding":"AACAPw=="}]}`, len(req.Input[1]))
		}
	})
	c.Dimensions = 1
	got, err := c.Embed(t.Context(), []string{"a", "bb", "c", "dddd"})
	if diff := cmp.Diff([][]float32{{1}, {2}, {1}, {4}}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestEmbedFailures(t *testing.T) {
	for _, tc := range []struct {
		status      int
		reply, want string
	}{
		{401, `{"error":{"message":"bad key dummy-key"}}`, "bad key [key]"},
		{500, `{"error":"out of memory"}`, "out of memory"},
		{200, `<html>`, "not a list of embeddings"},
		{200, `{"data":[{"embedding":[1,2]}]}`, "1 embeddings for 2 texts"},
		{200, `{"data":[{"index":0,"embedding":[1,2]},{"index":0,"embedding":[1,2]}]}`, "lacks the embedding"},
		{200, `{"data":[{"embedding":[1,2]},{"embedding":null}]}`, "lacks the embedding"},
	} {
		c := serveEmbeddings(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(tc.status)
			fmt.Fprint(w, tc.reply)
		})
		if _, err := c.Embed(t.Context(), []string{"a", "b"}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.reply, err, tc.want)
		}
	}
}
