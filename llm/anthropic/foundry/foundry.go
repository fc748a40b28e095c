// Package foundry is Claude on Microsoft Foundry, where a model's name is that
// of your deployment.
//
//	model := &anthropic.Model{Name: "claude-sonnet-5-5", Cloud: foundry.FromEnv()}
package foundry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// A Cloud is an [anthropic.Cloud]. Fill it in, then share it.
type Cloud struct {
	Resource string // the name in https://NAME.services.ai.azure.com
	BaseURL  string // in place of Resource; it ends in /anthropic
	APIKey   string

	// Token, if set, is used in place of APIKey. It is called for each request,
	// and returns an Entra ID token for the scope https://ai.azure.com/.default.
	Token func(context.Context) (string, error)
}

// FromEnv reads ANTHROPIC_FOUNDRY_RESOURCE, _BASE_URL, _API_KEY and _AUTH_TOKEN.
func FromEnv() *Cloud {
	c := &Cloud{
		Resource: wire.Env("ANTHROPIC_FOUNDRY_RESOURCE"),
		BaseURL:  wire.Env("ANTHROPIC_FOUNDRY_BASE_URL"),
		APIKey:   wire.Env("ANTHROPIC_FOUNDRY_API_KEY"),
	}
	if token := wire.Env("ANTHROPIC_FOUNDRY_AUTH_TOKEN"); token != "" {
		c.Token = func(context.Context) (string, error) { return token, nil }
	}
	return c
}

// Check implements [anthropic.Cloud].
func (c *Cloud) Check() error {
	err := wire.CheckURL("ANTHROPIC_FOUNDRY_BASE_URL", c.BaseURL)
	if c.BaseURL == "" {
		err = wire.CheckLabel("ANTHROPIC_FOUNDRY_RESOURCE", c.Resource, "my-resource, or set ANTHROPIC_FOUNDRY_BASE_URL")
	}
	if err == nil && c.APIKey == "" && c.Token == nil {
		err = errors.New("set ANTHROPIC_FOUNDRY_API_KEY, or ANTHROPIC_FOUNDRY_AUTH_TOKEN to an Entra ID token")
	}
	if err = cmp.Or(err, wire.CheckKey("ANTHROPIC_FOUNDRY_API_KEY", c.APIKey)); err != nil {
		return fmt.Errorf("foundry: %w", err)
	}
	return nil
}

// Request implements [anthropic.Cloud].
func (c *Cloud) Request(ctx context.Context, _ string, body []byte) (*http.Request, error) {
	base := cmp.Or(c.BaseURL, "https://"+c.Resource+".services.ai.azure.com/anthropic")
	req, err := wire.NewRequest(ctx, strings.TrimRight(base, "/")+"/v1/messages", body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Anthropic-Version", anthropic.Version)
	if c.Token == nil {
		req.Header.Set("X-Api-Key", c.APIKey)
		return req, nil
	}
	token, err := c.Token(ctx)
	if err != nil {
		return nil, &llm.Error{Kind: llm.Unauthorized, Message: "get an Entra ID token: " + err.Error()}
	}
	req.Header.Set("Authorization", "Bearer "+token)
	return req, nil
}

// Events implements [anthropic.Cloud].
func (*Cloud) Events(body io.Reader) iter.Seq2[[]byte, error] { return sse.Data(body) }
