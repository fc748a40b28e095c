// Package anthropic is Claude, through the Messages API.
//
// It owns the wire format, because a conversation must be replayed exactly as
// the API sent it, and marks prompt-cache breakpoints on every request.
package anthropic

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/httpclient"
	"github.com/ferrule/ferrule/llm"
)

const (
	provider       = "anthropic"
	apiVersion     = "2026-10-21"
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
		APIKey:    strings.TrimSpace(os.Getenv("ANTHROPIC_API_KEY")),
		AuthToken: strings.TrimSpace(os.Getenv("ANTHROPIC_AUTH_TOKEN")),
		BaseURL:   strings.TrimSpace(os.Getenv("ANTHROPIC_BASE_URL")),
	}
}

// Info implements [llm.Model].
func (m *Model) Info() llm.Info {
	info, _ := llm.Lookup(m.Name)
	info.Price = cmp.Or(m.Price, info.Price)
	return info
}

// Check reports what would make every request fail, without making one.
// An agent calls it when a session opens.
func (m *Model) Check() error {
	if m.Name == "" {
		return errors.New("no Claude model is named")
	}
	if err := llm.CheckRetired(m.Name, time.Now()); err != nil {
		return err
	}
	if m.APIKey == "" && m.AuthToken == "" {
		return errors.New("no Claude API key: set ANTHROPIC_API_KEY to a key from https://platform.claude.com")
	}
	if strings.ContainsFunc(m.APIKey+m.AuthToken, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return errors.New("the Claude API key holds a space, quote or other character that no key has: copy ANTHROPIC_API_KEY again")
	}
	if u, err := url.Parse(m.endpoint("")); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("ANTHROPIC_BASE_URL is not an http or https address")
	}
	switch m.Effort {
	case "", "low", "medium", "high", "xhigh", "max":
		return nil
	}
	return fmt.Errorf("effort %q: use low, medium, high, xhigh or max", m.Effort)
}

// Generate implements [llm.Model].
func (m *Model) Generate(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Response, error) {
	info := m.Info()
	body, err := m.encode(req, info)
	if err != nil {
		return nil, fmt.Errorf("encode request: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	httpResp, err := m.do(ctx, http.MethodPost, "/v1/messages", body)
	if err != nil {
		return nil, err
	}
	defer httpResp.Body.Close()

	resp, err := readStream(httpResp.Body, emit)
	if err != nil {
		return nil, err
	}
	// Reaching the end of the body frees the connection for the next step. The
	// reply is whole already, so a server that lingers is not waited for.
	linger := time.AfterFunc(time.Second/4, cancel)
	defer linger.Stop()
	_, _ = io.Copy(io.Discard, httpResp.Body)

	resp.Model = info.ID
	return resp, nil
}

func (m *Model) endpoint(path string) string {
	base := strings.TrimRight(cmp.Or(m.BaseURL, defaultBaseURL), "/")
	return strings.TrimSuffix(base, "/v1") + path
}

// do returns the response to an authenticated request, if it succeeded.
func (m *Model) do(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, m.endpoint(path), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Anthropic-Version", apiVersion)
	req.Header.Set("User-Agent", "ferrule")
	if m.AuthToken != "" {
		req.Header.Set("Authorization", "Bearer "+m.AuthToken)
	} else if m.APIKey != "" {
		req.Header.Set("X-Api-Key", m.APIKey)
	}

	client := *cmp.Or(m.Client, httpclient.Shared())
	// A redirect would carry x-api-key to wherever it points.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(req)
	if err != nil {
		return nil, &llm.Error{Kind: llm.Unreachable, Message: err.Error()}
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status alone still classifies it
		return nil, m.responseError(resp, string(text))
	}
	return resp, nil
}
