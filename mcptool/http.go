package mcptool

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule/internal/httpclient"
)

func (c *Client) httpTransport() mcp.Transport {
	client := *cmp.Or(c.HTTPClient, httpclient.Shared())
	endpoint, _ := url.Parse(c.URL) // Validate has checked it
	client.Transport = &roundTripper{next: cmp.Or(client.Transport, http.DefaultTransport), host: endpoint.Host, headers: c.Headers}
	if c.Transport == SSE {
		return &mcp.SSEClientTransport{Endpoint: c.URL, HTTPClient: &client, MaxEventSize: maxMessage}
	}
	return &mcp.StreamableClientTransport{Endpoint: c.URL, HTTPClient: &client, MaxEventSize: maxMessage, MaxRetries: 2}
}

// turnedAwayKey holds an *atomic.Bool in a call's context. It is set when the
// call provably did not run, which the protocol library's errors do not tell.
type turnedAwayKey struct{}

type roundTripper struct {
	next    http.RoundTripper
	host    string
	headers map[string]string
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == t.host {
		req = req.Clone(req.Context())
		for name, value := range t.headers {
			req.Header.Set(name, value)
		}
	}
	resp, err := t.next.RoundTrip(req)
	if turnedAway, ok := req.Context().Value(turnedAwayKey{}).(*atomic.Bool); ok && req.Method == http.MethodPost {
		if err == nil {
			// A restarted server should answer 404 to an old session, and many answer 400.
			turnedAway.Store(resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusBadRequest)
		} else {
			op, ok := errors.AsType[*net.OpError](err)
			turnedAway.Store(ok && op.Op == "dial")
		}
	}
	return resp, err
}

// A hiddenURL is an error without the path and query of a server's address,
// where hosted servers often put a key.
type hiddenURL struct {
	error
	address string
}

func (e hiddenURL) Error() string {
	u, err := url.Parse(e.address)
	if err != nil || u.RequestURI() == "/" {
		return e.error.Error()
	}
	return strings.ReplaceAll(e.error.Error(), u.Host+u.RequestURI(), u.Host)
}

func (e hiddenURL) Unwrap() error { return e.error }
