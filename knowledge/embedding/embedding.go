// Package embedding is a client for the embeddings API of OpenAI, which Azure
// OpenAI, Ollama, vLLM, llama.cpp and many others also speak.
package embedding

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/httpclient"
	"github.com/ferrule/ferrule/knowledge/internal/store"
	"github.com/ferrule/ferrule/llm"
)

// A Client embeds texts. It is safe for concurrent use.
type Client struct {
	URL        string      // to post to, such as https://api.openai.com/v1/embeddings
	Header     http.Header // with the credentials
	Model      string
	Dimensions int          // to shorten vectors to, for models that can; 0 leaves it to the model
	HTTPClient *http.Client // optional
}

// OpenAI returns a client for OpenAI or, given a base URL such as
// http://localhost:8000/v1, for a compatible server. The key may be empty.
func OpenAI(baseURL, key, model string) *Client {
	c := &Client{URL: endpoint(cmp.Or(baseURL, "https://api.openai.com"), "/v1"), Header: http.Header{}, Model: model}
	if key != "" {
		c.Header.Set("Authorization", "Bearer "+key)
	}
	return c
}

// Ollama returns a client for an Ollama server, by default the local one.
func Ollama(baseURL, model string) *Client {
	return OpenAI(cmp.Or(baseURL, "http://localhost:11434"), "", model)
}

// Azure returns a client for a deployment of an Azure OpenAI resource, such as
// https://example.openai.azure.com. apiVersion may be empty.
func Azure(resourceURL, key, deployment, apiVersion string) *Client {
	base, _, _ := strings.Cut(strings.TrimRight(resourceURL, "/"), "/openai/")
	base = strings.TrimSuffix(base, "/openai") + "/openai"
	address := base + "/v1/embeddings"
	if strings.HasPrefix(apiVersion, "20") { // dated versions have only the older path
		address = base + "/deployments/" + url.PathEscape(deployment) + "/embeddings"
	}
	if apiVersion != "" {
		address += "?api-version=" + url.QueryEscape(apiVersion)
	}
	return &Client{URL: address, Header: http.Header{"Api-Key": {key}}, Model: deployment}
}

// endpoint completes a base URL, giving it the usual path if it has none.
func endpoint(base, usual string) string {
	u, err := url.Parse(base)
	if err != nil {
		return base // the first request reports it
	}
	u.Path = cmp.Or(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/embeddings"), usual) + "/embeddings"
	return u.String()
}

// ID names the vectors that the client returns, for knowledge.Config.EmbeddingModel.
// It includes the server, as a name means different models on different ones.
func (c *Client) ID() string { return fmt.Sprintf("%s/%d at %s", c.Model, c.Dimensions, c.server()) }

// server returns the URL without what may be secret.
func (c *Client) server() string {
	u, err := url.Parse(c.URL)
	if err != nil {
		return "an invalid URL"
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// Embed returns a vector for each text. It waits out rate limits and brief
// faults, and halves a batch that the server will not take whole.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := c.retry(ctx, texts)
	if e, ok := errors.AsType[*llm.Error](err); ok && len(texts) > 1 && (e.Kind == llm.Rejected || e.Kind == llm.TooLong) {
		first, err := c.Embed(ctx, texts[:len(texts)/2])
		if err != nil {
			return nil, err
		}
		second, err := c.Embed(ctx, texts[len(texts)/2:])
		if err != nil {
			return nil, err
		}
		return append(first, second...), nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s at %s: %w", c.Model, c.server(), err)
	}
	return vectors, nil
}

// An attempt presents one request as a model call, to share the loop that retries those.
type attempt func(context.Context) error

func (attempt) Info() llm.Info { return llm.Info{Patience: 5 * time.Minute} } // a model on a CPU is slow

func (a attempt) Generate(ctx context.Context, _ *llm.Request, _ func(llm.Delta)) (*llm.Response, error) {
	return &llm.Response{}, a(ctx)
}

func (c *Client) retry(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	// A server that is down or broken should be reported soon. A busy one is worth the wait.
	retry := llm.Retry{Attempts: 9}
	faults := 0
	retry.GiveUp = func(e *llm.Error) bool {
		if e.Kind != llm.RateLimited || strings.Contains(e.Message, "billing") {
			faults++
		}
		return faults >= 2
	}
	_, err = retry.Generate(ctx, attempt(func(ctx context.Context) (err error) {
		vectors, err = c.post(ctx, texts)
		return err
	}), nil, nil)
	return vectors, err
}

func (c *Client) post(ctx context.Context, texts []string) ([][]float32, error) {
	body, err := json.Marshal(struct {
		Model      string   `json:"model"`
		Input      []string `json:"input"`
		Format     string   `json:"encoding_format"`
		Dimensions int      `json:"dimensions,omitempty"`
	}{c.Model, texts, "base64", c.Dimensions})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the endpoint is not a URL")
	}
	if c.Header != nil {
		req.Header = c.Header.Clone()
	}
	req.Header.Set("Content-Type", "application/json")
	client := *cmp.Or(c.HTTPClient, httpclient.Shared())
	// A redirect would carry Azure's key header to any host.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(req)
	if err != nil {
		return nil, &llm.Error{Kind: llm.Unreachable, Message: errors.Unwrap(err).Error()} // without the URL, which may hold a secret
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, c.refusal(resp)
	}
	return c.decode(io.LimitReader(resp.Body, 1<<20*int64(len(texts)+1)), len(texts))
}

func (c *Client) refusal(resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 4096)) // the status says enough without it
	var reply struct{ Error struct{ Message string } }
	_ = json.Unmarshal(body, &reply) // other servers answer in other shapes
	message := cmp.Or(reply.Error.Message, string(body))
	for _, name := range []string{"Authorization", "Api-Key"} {
		if key := strings.TrimPrefix(c.Header.Get(name), "Bearer "); key != "" {
			message = strings.ReplaceAll(message, key, "[key]")
		}
	}
	return llm.StatusError(resp.StatusCode, resp.Header, fmt.Sprintf("%.300s", strings.Join(strings.Fields(message), " ")))
}

func (c *Client) decode(r io.Reader, count int) ([][]float32, error) {
	var reply struct {
		Data []struct {
			Index     *int
			Embedding vector
		}
	}
	if err := json.NewDecoder(r).Decode(&reply); err != nil {
		return nil, fmt.Errorf("the reply is not a list of embeddings: %w", err)
	}
	if len(reply.Data) != count {
		return nil, fmt.Errorf("the reply has %d embeddings for %d texts", len(reply.Data), count)
	}
	vectors := make([][]float32, count)
	for i, item := range reply.Data {
		if item.Index != nil {
			i = *item.Index
		}
		switch {
		case i < 0 || i >= count || vectors[i] != nil || len(item.Embedding) == 0:
			return nil, errors.New("the reply lacks the embedding of a text")
		case c.Dimensions != 0 && len(item.Embedding) != c.Dimensions:
			return nil, fmt.Errorf("the reply has %d dimensions, not the %d asked for", len(item.Embedding), c.Dimensions)
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}

// A vector comes in base64, or as numbers from servers that ignore the format asked for.
type vector []float32

func (v *vector) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]float32)(v))
	}
	var raw []byte
	err := json.Unmarshal(data, &raw)
	if err == nil && len(raw)%4 != 0 {
		err = errors.New("a vector is cut short")
	}
	*v = store.DecodeVector(nil, raw)
	return err
}
