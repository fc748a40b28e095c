package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestKnowledge runs testdata/knowledge/*.txtar with a synthetic embeddings
// server at $EMBEDDINGS. It has one model, and one key, and knows cars from fruit.
func TestKnowledge(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Model string
			Input []string
		}
		if json.NewDecoder(r.Body).Decode(&req) != nil || req.Model != "tiny" || r.Header.Get("Authorization") != "Bearer embedding-key" {
			http.Error(w, `{"error":{"message":"no such model"}}`, http.StatusNotFound)
			return
		}
		var data []map[string]any
		for _, text := range req.Input {
			cars := strings.Count(text, "car") + strings.Count(text, "automobile")
			data = append(data, map[string]any{"embedding": []int{9 * cars, 9 * strings.Count(text, "pear"), 1}})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(server.Close)
	params := scriptParams("testdata/knowledge")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("EMBEDDINGS", server.URL)
		return setup(env)
	}
	testscript.Run(t, params)
}
