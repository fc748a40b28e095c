// Package bedrock is Claude on Amazon Bedrock.
//
//	model := &anthropic.Model{Name: "sonnet", Cloud: bedrock.FromEnv()}
package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/tidwall/sjson"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// A Cloud is an [anthropic.Cloud]. Fill it in, then share it.
type Cloud struct {
	Region  string
	BaseURL string // empty means the region's public endpoint

	// Geography is where a model named by its Anthropic ID may run: us, eu,
	// global and so on. Empty means the region's own, where it has one.
	Geography string

	// Token is a Bedrock API key. Without one, requests are signed with
	// Credentials, or if that is nil, with what the AWS SDK's usual chain finds.
	Token       string
	Credentials aws.CredentialsProvider

	mu    sync.Mutex
	found aws.CredentialsProvider
}

// FromEnv reads AWS_REGION or AWS_DEFAULT_REGION, AWS_BEARER_TOKEN_BEDROCK,
// ANTHROPIC_BEDROCK_BASE_URL and ANTHROPIC_BEDROCK_REGION_PREFIX.
func FromEnv() *Cloud {
	return &Cloud{
		Region:    cmp.Or(wire.Env("AWS_REGION"), wire.Env("AWS_DEFAULT_REGION")),
		BaseURL:   wire.Env("ANTHROPIC_BEDROCK_BASE_URL"),
		Geography: wire.Env("ANTHROPIC_BEDROCK_REGION_PREFIX"),
		Token:     wire.Env("AWS_BEARER_TOKEN_BEDROCK"),
	}
}

// Check implements [anthropic.Cloud]. Finding credentials takes I/O, so their
// absence shows only in the first request.
func (c *Cloud) Check() error {
	if err := cmp.Or(
		wire.CheckLabel("AWS_REGION", c.Region, "us-east-1"),
		wire.CheckURL("ANTHROPIC_BEDROCK_BASE_URL", c.baseURL()),
		wire.CheckKey("AWS_BEARER_TOKEN_BEDROCK", c.Token),
	); err != nil {
		return fmt.Errorf("bedrock: %w", err)
	}
	return nil
}

// Request implements [anthropic.Cloud].
func (c *Cloud) Request(ctx context.Context, model string, body []byte) (*http.Request, error) {
	body, err := wire.CloudBody(body, anthropic.Version)
	if err == nil {
		body, err = sjson.DeleteBytes(body, "stream") // the path says it
	}
	if err != nil {
		return nil, err
	}
	req, err := wire.NewRequest(ctx, c.baseURL()+"/model/"+url.PathEscape(c.modelID(model))+"/invoke-with-response-stream", body)
	if err != nil {
		return nil, err
	}
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
		return req, nil
	}
	credentials, err := c.credentials(ctx)
	if err != nil {
		return nil, &llm.Error{Kind: llm.Unauthorized, Message: fmt.Sprintf(
			"no usable AWS credentials: set AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK, or run `aws sso login` (%v)", err)}
	}
	sum := sha256.Sum256(body)
	return req, v4.NewSigner().SignHTTP(ctx, credentials, req, hex.EncodeToString(sum[:]), "bedrock", c.Region, time.Now())
}

func (c *Cloud) baseURL() string {
	return strings.TrimRight(cmp.Or(c.BaseURL, "https://bedrock-runtime."+c.Region+".amazonaws.com"), "/")
}

func (c *Cloud) credentials(ctx context.Context) (aws.Credentials, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Credentials != nil {
		return c.Credentials.Retrieve(ctx)
	}
	if c.found == nil {
		cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(c.Region))
		if err != nil {
			return aws.Credentials{}, err
		}
		c.found = cfg.Credentials // it caches and renews them
	}
	return c.found.Retrieve(ctx)
}

// modelID turns an Anthropic ID into an inference profile, which is all that
// Bedrock accepts for current models. Bedrock's own IDs and ARNs pass through.
func (c *Cloud) modelID(id string) string {
	if !strings.HasPrefix(id, "claude-") {
		return id
	}
	if name, date := wire.Snapshot(id); date != "" {
		id = name + "-" + date + "-v1:0"
	} else if id == "claude-opus-4-6" {
		id += "-v1"
	}
	return cmp.Or(c.Geography, geography(c.Region)) + ".anthropic." + id
}

func geography(region string) string {
	switch area, _, _ := strings.Cut(region, "-"); {
	case strings.HasPrefix(region, "us-gov-"):
		return "us-gov"
	case area == "us", area == "eu":
		return area
	case area == "ap":
		return "apac"
	}
	return "global"
}
