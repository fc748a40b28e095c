// Package vertex is Claude on Google Cloud's Vertex AI.
//
//	model := &anthropic.Model{Name: "sonnet", Cloud: vertex.FromEnv()}
package vertex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// A Cloud is an [anthropic.Cloud]. Fill it in, then share it.
type Cloud struct {
	Region  string // global, us, eu, or one region such as us-east5
	Project string // empty means the project of the credentials
	BaseURL string // empty means the region's public endpoint

	// Credentials, if nil, are the Application Default Credentials.
	Credentials *google.Credentials

	mu    sync.Mutex
	found *google.Credentials
}

// FromEnv reads CLOUD_ML_REGION, ANTHROPIC_VERTEX_BASE_URL, and the first that
// is set of ANTHROPIC_VERTEX_PROJECT_ID, GOOGLE_CLOUD_PROJECT and GCLOUD_PROJECT.
func FromEnv() *Cloud {
	return &Cloud{
		Region:  wire.Env("CLOUD_ML_REGION"),
		Project: cmp.Or(wire.Env("ANTHROPIC_VERTEX_PROJECT_ID"), wire.Env("GOOGLE_CLOUD_PROJECT"), wire.Env("GCLOUD_PROJECT")),
		BaseURL: wire.Env("ANTHROPIC_VERTEX_BASE_URL"),
	}
}

var errNoProject = errors.New("vertex: set ANTHROPIC_VERTEX_PROJECT_ID to your Google Cloud project")

// Check implements [anthropic.Cloud]. Finding credentials takes I/O, so their
// absence shows only in the first request.
func (c *Cloud) Check() error {
	if err := cmp.Or(
		wire.CheckLabel("CLOUD_ML_REGION", c.Region, "global or us-east5"),
		wire.CheckURL("ANTHROPIC_VERTEX_BASE_URL", c.baseURL()),
	); err != nil {
		return fmt.Errorf("vertex: %w", err)
	}
	if c.Project == "" && c.Credentials == nil && wire.Env("GOOGLE_APPLICATION_CREDENTIALS") == "" {
		return errNoProject
	}
	return nil
}

// Request implements [anthropic.Cloud].
func (c *Cloud) Request(ctx context.Context, model string, body []byte) (*http.Request, error) {
	credentials, err := c.credentials(ctx)
	if err != nil {
		return nil, unauthorized(err)
	}
	project := cmp.Or(c.Project, credentials.ProjectID)
	if project == "" {
		return nil, errNoProject
	}
	token, err := credentials.TokenSource.Token()
	if err != nil {
		return nil, unauthorized(err)
	}
	if name, date := wire.Snapshot(model); date != "" {
		model = name + "@" + date
	}
	if body, err = wire.CloudBody(body, anthropic.Version); err != nil {
		return nil, err
	}
	req, err := wire.NewRequest(ctx, fmt.Sprintf("%s/v1/projects/%s/locations/%s/publishers/anthropic/models/%s:streamRawPredict",
		c.baseURL(), url.PathEscape(project), url.PathEscape(c.Region), url.PathEscape(model)), body)
	if err != nil {
		return nil, err
	}
	token.SetAuthHeader(req)
	return req, nil
}

// Events implements [anthropic.Cloud].
func (*Cloud) Events(body io.Reader) iter.Seq2[[]byte, error] { return sse.Data(body) }

func (c *Cloud) baseURL() string {
	switch {
	case c.BaseURL != "":
		return strings.TrimSuffix(strings.TrimRight(c.BaseURL, "/"), "/v1")
	case c.Region == "global":
		return "https://aiplatform.googleapis.com"
	case c.Region == "us", c.Region == "eu":
		return "https://aiplatform." + c.Region + ".rep.googleapis.com"
	}
	return "https://" + c.Region + "-aiplatform.googleapis.com"
}

func (c *Cloud) credentials(ctx context.Context) (*google.Credentials, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := cmp.Or(c.Credentials, c.found); known != nil {
		return known, nil
	}
	// Tokens are renewed under this context long after this request, so a
	// timeout stands in for its cancellation.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: 20 * time.Second})
	var err error
	c.found, err = google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	return c.found, err
}

func unauthorized(err error) *llm.Error {
	return &llm.Error{Kind: llm.Unauthorized, Message: fmt.Sprintf(
		"no usable Google credentials: run `gcloud auth application-default login` or set GOOGLE_APPLICATION_CREDENTIALS (%v)", err)}
}
