// Package openai is any model behind the Chat Completions API: OpenAI, Azure
// OpenAI, Ollama, and compatible servers such as llama.cpp and vLLM.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// A Provider is a service that speaks Chat Completions.
type Provider string

// The providers. A compatible server is OpenAI with a BaseURL.
const (
	OpenAI Provider = "openai"
	Azure  Provider = "azure_openai"
	Ollama Provider = "ollama"
)

const openAIURL = "https://api.openai.com/v1"

// A Model is one model behind one endpoint. Fill it in, then share it.
type Model struct {
	Provider Provider // empty means OpenAI
	Name     string   // on Azure, the name of the deployment

	APIKey     string
	BaseURL    string // empty means OpenAI's own API, or Ollama on this machine
	APIVersion string // for Azure, which needs none on its v1 API
	Client     *http.Client

	MaxTokens int    // zero means the model's own limit
	Effort    string // the reasoning effort; empty means the model's default

	// Temperature and TopP are left out for a model that rejects them.
	Temperature, TopP *float64

	// Price is what the model costs. Nil means free on Ollama and unknown elsewhere.
	Price *llm.Price

	refusedSampling atomic.Bool
}

// FromEnv returns the named model with the key and address from the provider's
// variables: OPENAI_API_KEY and OPENAI_BASE_URL; AZURE_OPENAI_API_KEY and
// AZURE_OPENAI_ENDPOINT; or OLLAMA_API_KEY and OLLAMA_HOST.
func FromEnv(provider Provider, name string) *Model {
	m := &Model{Provider: provider, Name: name}
	key, address := m.variables()
	m.APIKey, m.BaseURL = wire.Env(key), wire.Env(address)
	return m
}

func (m *Model) variables() (key, address string) {
	switch m.Provider {
	case Azure:
		return "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"
	case Ollama:
		return "OLLAMA_API_KEY", "OLLAMA_HOST"
	default:
		return "OPENAI_API_KEY", "OPENAI_BASE_URL"
	}
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info {
	// Neither a model that reasons nor a local one that reads its prompt sends
	// anything meanwhile.
	info := llm.Info{ID: m.Name, Name: m.Name, Provider: string(cmp.Or(m.Provider, OpenAI)), Price: m.Price, Patience: 5 * time.Minute}
	if m.Provider == Ollama && m.Price == nil {
		info.Price = new(llm.Price)
	}
	return info
}

// Check reports what would make every request fail, without making one.
// An agent calls it before each turn.
func (m *Model) Check() error {
	key, address := m.variables()
	switch {
	case m.Name == "":
		return fmt.Errorf("no %s model is named", cmp.Or(m.Provider, OpenAI))
	case m.Provider == Azure && m.BaseURL == "":
		return fmt.Errorf("no Azure OpenAI endpoint: set %s to https://NAME.openai.azure.com", address)
	case m.APIKey == "" && m.hosted():
		return fmt.Errorf("no API key for %s: set %s", m.Name, key)
	}
	return cmp.Or(wire.CheckKey(key, m.APIKey), wire.CheckURL("the endpoint ("+address+")", m.baseURL()))
}

// hosted reports whether OpenAI's own software answers, here or on Azure.
func (m *Model) hosted() bool {
	return m.Provider == Azure || strings.Contains(m.baseURL(), "api.openai.com/")
}

// baseURL returns the address up to /v1, from the forms in which people have it.
func (m *Model) baseURL() string {
	base := strings.TrimSuffix(strings.TrimRight(m.BaseURL, "/"), "/chat/completions")
	switch m.Provider {
	case Azure:
		root, _, _ := strings.Cut(base+"/", "/openai/")
		return strings.TrimRight(root, "/") + "/openai/v1"
	case Ollama:
		if !strings.Contains(base, "://") { // OLLAMA_HOST is a host, a port or both
			host, port, err := net.SplitHostPort(base)
			if err != nil {
				host, port = base, "11434"
			}
			base = "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
		}
		return strings.TrimSuffix(base, "/v1") + "/v1"
	default:
		if u, err := url.Parse(base); err == nil && u.Host != "" && u.Path == "" {
			base += "/v1"
		}
		return cmp.Or(base, openAIURL)
	}
}

// Generate implements [llm.Model].
func (m *Model) Generate(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Response, error) {
	if req.WebSearch != nil {
		return nil, &llm.Error{Kind: llm.Rejected, Message: "web search needs a Claude model"}
	}
	chat := m.encode(req)
	body, err := json.Marshal(chat)
	if err != nil {
		return nil, fmt.Errorf("encode request: %w", err)
	}
	httpReq, err := m.newRequest(ctx, "/chat/completions", body)
	if err != nil {
		return nil, err
	}
	httpResp, err := wire.Do(m.Client, httpReq, m.refine)
	if err != nil {
		if e, ok := errors.AsType[*llm.Error](err); ok && e.Kind == llm.Unreachable && m.Provider == Ollama {
			e.Message += "; is `ollama serve` running?"
		}
		// The name of a deployment does not say what model is behind it.
		if m.refusedSampling.Load() && (chat.Temperature != nil || chat.TopP != nil) {
			return m.Generate(ctx, req, emit)
		}
		return nil, err
	}
	defer httpResp.Body.Close()

	var r reply
	if err := r.read(httpResp.Body, emit); err != nil {
		return nil, wire.Redact(err, httpReq)
	}
	wire.Drain(httpResp.Body)
	return r.response(m, req.Tools)
}

// List returns the chat models that the endpoint offers. Azure lists what can be
// deployed rather than what is, so for it List returns [errors.ErrUnsupported].
func (m *Model) List(ctx context.Context) ([]llm.Info, error) {
	if m.Provider == Azure {
		return nil, errors.ErrUnsupported
	}
	req, err := m.newRequest(ctx, "/models", nil)
	if err != nil {
		return nil, err
	}
	listed, err := wire.List(m.Client, req, m.refine)
	if err != nil {
		return nil, err
	}
	// The list does not say what a model is for, so its name has to.
	notForChat := []string{"embed", "moderation", "tts", "whisper", "transcribe", "audio", "realtime", "image", "dall-e", "sora"}
	var models []llm.Info
	for _, entry := range listed {
		name := entry.Get("id").Str
		if !slices.ContainsFunc(notForChat, func(word string) bool { return strings.Contains(name, word) }) {
			models = append(models, (&Model{Provider: m.Provider, Name: name}).Info())
		}
	}
	return models, nil
}

func (m *Model) newRequest(ctx context.Context, path string, body []byte) (*http.Request, error) {
	base := m.baseURL()
	if m.Provider == Azure && m.APIVersion != "" {
		if strings.HasPrefix(m.APIVersion, "20") { // the dated versions predate the v1 API
			base = strings.TrimSuffix(base, "v1") + "deployments/" + url.PathEscape(m.Name)
		}
		path += "?api-version=" + url.QueryEscape(m.APIVersion)
	}
	req, err := wire.NewRequest(ctx, base+path, body)
	if err != nil {
		return nil, err
	}
	if m.Provider == Azure {
		req.Header.Set("Api-Key", m.APIKey)
	} else if m.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+m.APIKey)
	}
	return req, nil
}
