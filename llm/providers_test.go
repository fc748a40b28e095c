package llm_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/anthropic/bedrock"
	"github.com/ferrule/ferrule/llm/anthropic/foundry"
	"github.com/ferrule/ferrule/llm/anthropic/vertex"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/llm/openai"
)

// The fakes here are synthetic. Each cloud's checks its own path, headers and
// body, and hands the request on to the strict fake of the plain API.

const goodKey = "dummy-key-for-tests"

type provider struct {
	name   string
	fake   func(*llmtest.Model) http.Handler
	client func(url, key string) llm.Model
}

var providers = []provider{
	{"anthropic", messagesFake, func(url, key string) llm.Model {
		return &anthropic.Model{Name: "sonnet", BaseURL: url, APIKey: key}
	}},
	{"gateway", messagesFake, func(url, key string) llm.Model {
		return &anthropic.Model{Name: "sonnet", BaseURL: url + "/v1/", AuthToken: key}
	}},
	{"bedrock", bedrockFake, func(url, key string) llm.Model {
		keys := credentials.NewStaticCredentialsProvider("DUMMYID", key, "dummy-session")
		return onCloud(&bedrock.Cloud{Region: "eu-west-1", BaseURL: url, Credentials: keys})
	}},
	{"bedrock with an API key", bedrockFake, func(url, key string) llm.Model {
		return onCloud(&bedrock.Cloud{Region: "eu-west-1", BaseURL: url, Token: key})
	}},
	{"vertex", vertexFake, func(url, key string) llm.Model {
		found := &google.Credentials{ProjectID: "lab", TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: key})}
		return onCloud(&vertex.Cloud{Region: "us-east5", BaseURL: url, Credentials: found})
	}},
	{"foundry", func(m *llmtest.Model) http.Handler { return http.StripPrefix("/anthropic", messagesFake(m)) }, func(url, key string) llm.Model {
		return onCloud(&foundry.Cloud{BaseURL: url + "/anthropic/", APIKey: key})
	}},
	{"openai", chatFake, func(url, key string) llm.Model {
		return &openai.Model{Name: "gpt-4o", BaseURL: url + "/v1", APIKey: key}
	}},
	{"azure", azureFake, func(url, key string) llm.Model {
		return &openai.Model{Provider: openai.Azure, Name: "chat", BaseURL: url, APIKey: key}
	}},
	{"ollama", chatFake, func(url, key string) llm.Model {
		return &openai.Model{Provider: openai.Ollama, Name: "qwen3:8b", BaseURL: strings.TrimPrefix(url, "http://"), APIKey: key}
	}},
}

// onCloud also sets a key for Anthropic's own API, which no cloud may be sent.
func onCloud(cloud anthropic.Cloud) llm.Model {
	return &anthropic.Model{Name: "sonnet", APIKey: "first-party-key", Cloud: cloud}
}

func serve(t *testing.T, h http.Handler) string {
	t.Helper()
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func messagesFake(m *llmtest.Model) http.Handler { return &llmtest.API{Model: m, Key: goodKey} }
func chatFake(m *llmtest.Model) http.Handler     { return &llmtest.ChatAPI{Model: m, Key: goodKey} }

func azureFake(m *llmtest.Model) http.Handler {
	api := chatFake(m)
	return http.StripPrefix("/openai", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+r.Header.Get("Api-Key"))
		api.ServeHTTP(w, r)
	}))
}

func vertexFake(m *llmtest.Model) http.Handler {
	api := messagesFake(m)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		forward(api, w, r, body, "/v1/projects/lab/locations/us-east5/publishers/anthropic/models/"+llm.Sonnet+":streamRawPredict")
	})
}

func bedrockFake(m *llmtest.Model) http.Handler {
	api := messagesFake(m)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if gjson.GetBytes(body, "stream").Exists() {
			http.Error(w, `{"message": "stream: Extra inputs are not permitted"}`, http.StatusBadRequest)
			return
		}
		if signedWith(goodKey, r, body) {
			r.Header.Set("Authorization", "Bearer "+goodKey)
		}
		body, _ = sjson.SetBytes(body, "stream", true)
		forward(api, frames{w}, r, body, "/model/eu.anthropic."+llm.Sonnet+"/invoke-with-response-stream")
	})
}

// forward holds a request to the rules that Bedrock and Vertex share.
func forward(api http.Handler, w http.ResponseWriter, r *http.Request, body []byte, path string) {
	version := gjson.GetBytes(body, "anthropic_version").Str
	if r.URL.Path != path || gjson.GetBytes(body, "model").Exists() || r.Header.Get("Anthropic-Version")+r.Header.Get("X-Api-Key") != "" {
		http.Error(w, `{"message": "wrong path, body or headers"}`, http.StatusBadRequest)
		return
	}
	body, _ = sjson.DeleteBytes(body, "anthropic_version")
	body, _ = sjson.SetBytes(body, "model", llm.Sonnet)
	r.URL.Path, r.Body = "/v1/messages", io.NopCloser(bytes.NewReader(body))
	r.Header.Set("Anthropic-Version", version)
	api.ServeHTTP(w, r)
}

// signedWith verifies Signature Version 4 from AWS's description of it, apart
// from the SDK that signed.
func signedWith(secret string, r *http.Request, body []byte) bool {
	_, signed, _ := strings.Cut(r.Header.Get("Authorization"), "SignedHeaders=")
	signed, signature, _ := strings.Cut(signed, ", Signature=")
	date := r.Header.Get("X-Amz-Date")
	if len(date) < 8 || !strings.Contains(signed, "x-amz-security-token") {
		return false
	}
	r.Header.Set("Host", r.Host)
	var headers strings.Builder
	for name := range strings.SplitSeq(signed, ";") {
		fmt.Fprintf(&headers, "%s:%s\n", name, r.Header.Get(name))
	}
	canonical := fmt.Appendf(nil, "POST\n%s\n\n%s\n%s\n%x", r.URL.EscapedPath(), &headers, signed, sha256.Sum256(body))
	scope := []string{date[:8], "eu-west-1", "bedrock", "aws4_request"}
	key := []byte("AWS4" + secret)
	for _, part := range append(scope, fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", date, strings.Join(scope, "/"), sha256.Sum256(canonical))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", key) == signature
}

// frames rewrites each server-sent event as Bedrock's binary frame.
type frames struct{ http.ResponseWriter }

func (f frames) Unwrap() http.ResponseWriter { return f.ResponseWriter }

func (f frames) Write(p []byte) (int, error) {
	_, event, ok := bytes.Cut(p, []byte("\ndata: "))
	if !ok {
		return f.ResponseWriter.Write(p)
	}
	var frame eventstream.Message
	if gjson.GetBytes(event, "error.type").Str == "overloaded_error" {
		frame.Headers.Set(":message-type", eventstream.StringValue("exception"))
		frame.Headers.Set(":exception-type", eventstream.StringValue("serviceUnavailableException"))
		frame.Payload = []byte(`{"message": "try later"}`)
	} else {
		frame.Headers.Set(":message-type", eventstream.StringValue("event"))
		frame.Headers.Set(":event-type", eventstream.StringValue("chunk"))
		frame.Payload, _ = json.Marshal(map[string]any{"bytes": event, "p": "abcd"})
	}
	return len(p), eventstream.NewEncoder().Encode(f.ResponseWriter, frame)
}
