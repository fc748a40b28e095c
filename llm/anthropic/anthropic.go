// Package anthropic is Claude, through the Messages API.
//
// It owns the wire format, because a conversation must be replayed exactly as
// the API sent it, and marks prompt-cache breakpoints on every request.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// Version is the version of the Messages API that this package speaks.
const Version = "2026-10-21"

const (
	provider       = "anthropic"
	defaultBaseURL = "https://api.anthropic.com"
)

// A Model is one Claude model behind one endpoint. Fill it in, then share it.
type Model struct {
	// Name is a model ID, or "haiku", "sonnet" or "opus" for the current one.
	Name string

	APIKey    string // sent as x-api-key
	AuthToken string // sent as a bearer token, for gateways
	BaseURL   string // empty means Anthropic's own API
	Client    *http.Client

	// Cloud, if set, serves the model, and the key, token and address above go
	// unused. Name may then also be that cloud's own ID for the model.
	Cloud Cloud

	MaxTokens int      // zero means the model's own limit
	Effort    string   // low, medium, high, xhigh or max; empty means the model's default
	Thinking  Thinking // the zero value keeps the model's default

	// Price overrides the built-in table, or prices a model that it lacks.
	Price *llm.Price

	// CacheForAnHour keeps cached prompts for an hour instead of five minutes,
	// at a higher price for each write.
	CacheForAnHour bool
}

// Thinking turns thinking on or off, as far as the model allows: the newest
// models always think, and only Haiku 4.5 and older take a budget.
type Thinking struct {
	On, Off bool
	Budget  int // in tokens; zero means 10,000
}

// FromEnv returns the named model with the credentials and address in
// ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN and ANTHROPIC_BASE_URL.
func FromEnv(name string) *Model {
	return &Model{
		Name:      name,
		APIKey:    wire.Env("ANTHROPIC_API_KEY"),
		AuthToken: wire.Env("ANTHROPIC_AUTH_TOKEN"),
		BaseURL:   wire.Env("ANTHROPIC_BASE_URL"),
	}
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info {
	info, known := llm.Lookup(m.Name)
	if !known {
		if info, known = llm.Lookup(plainID(m.Name)); !known {
			info.Name = m.Name
		}
		info.ID = m.Name
	}
	info.Price = cmp.Or(m.Price, info.Price)
	return info
}

// Check reports what would make every request fail, without making one.
// An agent calls it before each turn.
func (m *Model) Check() error {
	if m.Name == "" {
		return errors.New("no Claude model is named")
	}
	switch m.Effort {
	case "", "low", "medium", "high", "xhigh", "max":
	default:
		return fmt.Errorf("effort %q: use low, medium, high, xhigh or max", m.Effort)
	}
	if m.Cloud != nil {
		return m.Cloud.Check()
	}
	if m.AuthToken != "" { // a gateway, which may lead to a cloud that keeps old models longer
		return cmp.Or(wire.CheckKey("ANTHROPIC_AUTH_TOKEN", m.AuthToken), m.checkURL())
	}
	if err := llm.CheckRetired(m.Name, time.Now()); err != nil {
		return err
	}
	if m.APIKey == "" {
		return errors.New("no Claude API key: set ANTHROPIC_API_KEY to a key from https://platform.claude.com")
	}
	return cmp.Or(wire.CheckKey("ANTHROPIC_API_KEY", m.APIKey), m.checkURL())
}

func (m *Model) checkURL() error { return wire.CheckURL("ANTHROPIC_BASE_URL", m.endpoint("")) }

// Generate implements [llm.Model].
func (m *Model) Generate(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Response, error) {
	info := m.Info()
	body, err := m.encode(req, info)
	if err != nil {
		return nil, fmt.Errorf("encode request: %w", err)
	}
	var httpReq *http.Request
	events := sse.Data
	if m.Cloud == nil {
		httpReq, err = m.newRequest(ctx, "/v1/messages", body)
	} else {
		httpReq, err = m.Cloud.Request(ctx, info.ID, body)
		events = m.Cloud.Events
	}
	if err != nil {
		return nil, err
	}
	httpResp, err := wire.Do(m.Client, httpReq, refine)
	if err != nil {
		return nil, err
	}
	defer httpResp.Body.Close()

	resp, err := readStream(events(httpResp.Body), emit)
	if err != nil {
		return nil, wire.Redact(err, httpReq)
	}
	wire.Drain(httpResp.Body)
	resp.Model = info.ID
	return resp, nil
}

func (m *Model) endpoint(path string) string {
	base := strings.TrimRight(cmp.Or(m.BaseURL, defaultBaseURL), "/")
	return strings.TrimSuffix(base, "/v1") + path
}

func (m *Model) newRequest(ctx context.Context, path string, body []byte) (*http.Request, error) {
	req, err := wire.NewRequest(ctx, m.endpoint(path), body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Anthropic-Version", Version)
	if m.AuthToken != "" {
		req.Header.Set("Authorization", "Bearer "+m.AuthToken)
	} else if m.APIKey != "" {
		req.Header.Set("X-Api-Key", m.APIKey)
	}
	return req, nil
}
