package openai

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// An Embedder turns texts into vectors, as package knowledge needs. It is safe
// for concurrent use.
type Embedder struct {
	Model      *Model // an embedding model, and how to reach it
	Dimensions int    // to shorten vectors to, for models that can; zero leaves it to the model
}

// ID names the vectors that e returns. It includes the server, since one name
// can mean different models on different ones, and holds no secret.
func (e Embedder) ID() string {
	var server string
	if u, err := url.Parse(e.Model.baseURL()); err == nil {
		server = u.Host + u.Path
	}
	return fmt.Sprintf("%s/%d at %s", e.Model.Name, e.Dimensions, server)
}

// Embed returns a vector for each text. It waits out rate limits and brief
// faults, and halves a batch that the server will not take whole.
func (e Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	// A server that is down or broken should be reported soon. A busy one is worth the wait.
	retry := llm.Retry{Attempts: 9, GiveUp: func(failure *llm.Error) bool { return failure.Kind != llm.RateLimited }}
	call := &embedCall{Embedder: e, texts: texts}
	_, err := retry.Generate(ctx, call, nil, nil)
	if err == nil {
		return call.vectors, nil
	}
	if failure, ok := errors.AsType[*llm.Error](err); !ok || len(texts) < 2 || failure.Kind != llm.Rejected && failure.Kind != llm.TooLong {
		return nil, fmt.Errorf("%s: %w", e.Model.Name, err)
	}
	first, err := e.Embed(ctx, texts[:len(texts)/2])
	if err != nil {
		return nil, err
	}
	second, err := e.Embed(ctx, texts[len(texts)/2:])
	if err != nil {
		return nil, err
	}
	return append(first, second...), nil
}

// An embedCall is one request, shaped as a model so that [llm.Retry] can repeat it.
type embedCall struct {
	Embedder
	texts   []string
	vectors [][]float32
}

func (c *embedCall) Info() llm.Info { return c.Model.Info() }

func (c *embedCall) Generate(ctx context.Context, _ *llm.Request, _ func(llm.Delta)) (*llm.Response, error) {
	body, err := json.Marshal(struct {
		Model      string   `json:"model"`
		Input      []string `json:"input"`
		Format     string   `json:"encoding_format"`
		Dimensions int      `json:"dimensions,omitempty"`
	}{c.Model.Name, c.texts, "base64", c.Dimensions})
	if err != nil {
		return nil, err
	}
	req, err := c.Model.newRequest(ctx, "/embeddings", body)
	if err != nil {
		return nil, err
	}
	resp, err := wire.Do(c.Model.Client, req, c.Model.refine)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	const perVector = 1 << 20 // bytes, far above any model's
	if body, err = io.ReadAll(io.LimitReader(resp.Body, perVector*int64(len(c.texts)+1))); err != nil {
		return nil, wire.Cut(err)
	}
	return &llm.Response{}, c.decode(body)
}

func (c *embedCall) decode(body []byte) error {
	var reply struct {
		Data []struct {
			Index     *int
			Embedding vector
		}
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return fmt.Errorf("the reply is not a list of embeddings: %w", err)
	}
	if len(reply.Data) != len(c.texts) {
		return fmt.Errorf("the reply has %d embeddings for %d texts", len(reply.Data), len(c.texts))
	}
	c.vectors = make([][]float32, len(c.texts))
	for i, item := range reply.Data {
		if item.Index != nil {
			i = *item.Index
		}
		if i < 0 || i >= len(c.vectors) || c.vectors[i] != nil || len(item.Embedding) == 0 {
			return errors.New("the reply lacks the embedding of a text")
		}
		c.vectors[i] = item.Embedding
	}
	return nil
}

// A vector comes in base64, or as numbers from servers that ignore the format asked for.
type vector []float32

func (v *vector) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]float32)(v))
	}
	var raw []byte
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	if len(raw)%4 != 0 {
		return errors.New("a vector is cut short")
	}
	*v = make(vector, len(raw)/4)
	_, err := binary.Decode(raw, binary.LittleEndian, []float32(*v))
	return err
}
