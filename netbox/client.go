package netbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	maxAttempts  = 4
	maxRetryWait = time.Minute
	maxBodyBytes = 256 << 20
)

// A Client talks to one NetBox with one token. It is safe for concurrent use.
type Client struct {
	*server
	auth string

	catalogLock lock
	catalog     *Catalog
	catalogRead time.Time
}

// server is what the clients of all tokens share.
type server struct {
	base        string
	http        *http.Client
	slots       lock
	cacheDir    string
	showSecrets bool
	log         *slog.Logger

	schemaLock lock
	schema     *Catalog // without custom fields
	schemaKey  string
}

// A lock is a mutex, or with more room a semaphore, that a context can give up on.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) acquire(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l lock) release() { <-l }

// WithToken returns a client for another person. It shares the connections,
// the in-flight limit and the schema, and nothing that a token can read.
func (c *Client) WithToken(token string) (*Client, error) {
	auth, err := authorization(token)
	if err != nil {
		return nil, err
	}
	return &Client{server: c.server, auth: auth, catalogLock: newLock()}, nil
}

// URL returns the address of the web interface, with no final slash.
func (c *Client) URL() string { return c.base }

// Fingerprint tells one token from another, and is too short to reveal either.
func (c *Client) Fingerprint() string {
	sum := sha256.Sum256([]byte(c.auth))
	return hex.EncodeToString(sum[:4])
}

// An Object is a decoded JSON object. Its numbers are [json.Number].
type Object = map[string]any

// ID returns the id of an object, or 0 if it has none.
func ID(o Object) int64 {
	n, _ := o["id"].(json.Number)
	id, _ := n.Int64()
	return id
}

// A Request is one call to the REST API.
type Request struct {
	Method string // empty means GET
	Path   string // below /api/, such as "dcim/devices/7/"
	Query  url.Values
	Header http.Header
	Body   any // sent as JSON unless nil
}

// A Response is a successful answer.
type Response struct {
	Status int
	Header http.Header
	// Body is the decoded JSON without secrets, a string for an SVG drawing,
	// or nil if the answer was empty.
	Body any
}

// Get reads path, which is below /api/, and returns the [Response] body.
func (c *Client) Get(ctx context.Context, path string, query url.Values) (any, error) {
	resp, err := c.Do(ctx, &Request{Path: path, Query: query})
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

// Do sends a request. A GET is retried after 429, 5xx and broken connections;
// anything else is sent exactly once. An answer other than 2xx is an [*Error].
func (c *Client) Do(ctx context.Context, req *Request) (*Response, error) {
	if err := c.checkRequest(req); err != nil {
		return nil, err
	}
	resp, body, err := c.send(ctx, req)
	if err != nil {
		return nil, err
	}
	switch {
	case len(body) == 0:
	case strings.HasPrefix(resp.Header.Get("Content-Type"), "image/svg"):
		resp.Body = string(body)
	default:
		dec := json.NewDecoder(bytes.NewReader(body))
		dec.UseNumber()
		if dec.Decode(&resp.Body) != nil {
			return nil, c.notJSON(req.Path)
		}
		if !c.showSecrets {
			removeSecrets(req.Path, resp.Body)
		}
	}
	return resp, nil
}

// send returns the raw answer, secrets included.
func (c *Client) send(ctx context.Context, req *Request) (*Response, []byte, error) {
	method := cmp.Or(req.Method, http.MethodGet)
	for attempt := 1; ; attempt++ {
		resp, body, err := c.sendOnce(ctx, method, req)
		if ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
		wait := 250*time.Millisecond<<attempt - rand.N(250*time.Millisecond) //nolint:gosec // Jitter.
		var retry bool
		switch {
		case err != nil:
			retry, err = c.transportError(err)
		case resp.Status/100 == 2:
			return resp, body, nil
		default:
			err = c.statusError(req.Path, resp, body)
			retry = resp.Status == http.StatusTooManyRequests || resp.Status >= 500
			if s, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
				wait = time.Duration(s) * time.Second
			}
		}
		if !retry || method != http.MethodGet || attempt == maxAttempts || wait > maxRetryWait {
			return nil, nil, err
		}
		c.log.WarnContext(ctx, "retrying NetBox", "path", req.Path, "wait", wait.Round(time.Millisecond), "error", err)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		}
	}
}

func (c *Client) sendOnce(ctx context.Context, method string, req *Request) (*Response, []byte, error) {
	var payload io.Reader
	if req.Body != nil {
		data, err := json.Marshal(req.Body)
		if err != nil {
			return nil, nil, err
		}
		payload = bytes.NewReader(data)
	}
	target := c.base + "/api/" + req.Path
	if len(req.Query) > 0 {
		target += "?" + req.Query.Encode()
	}
	r, err := http.NewRequestWithContext(ctx, method, target, payload)
	if err != nil {
		return nil, nil, err
	}
	r.Header.Set("Accept", "application/json")
	r.Header.Set("Accept-Language", "en") // callers read NetBox's validation messages
	r.Header.Set("User-Agent", "ferrule")
	if payload != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(r.Header, req.Header)
	if c.auth != "" {
		r.Header.Set("Authorization", c.auth)
	}

	if err := c.slots.acquire(ctx); err != nil {
		return nil, nil, err
	}
	defer c.slots.release()
	start := time.Now()
	resp, err := c.http.Do(r)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBodyBytes+1))
	if err == nil && len(body) > maxBodyBytes {
		err = fmt.Errorf("the answer is over %d MiB", maxBodyBytes>>20)
	}
	c.log.DebugContext(ctx, "NetBox request", "method", method, "url", target, "status", resp.StatusCode, "took", time.Since(start))
	return &Response{Status: resp.StatusCode, Header: resp.Header}, body, err
}

// checkRequest refuses what would get round the removal of secrets.
func (c *Client) checkRequest(req *Request) error {
	odd := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`?#%\;`, r) }
	if !strings.HasSuffix(req.Path, "/") || strings.ContainsFunc(req.Path, odd) ||
		strings.Contains("/"+req.Path, "//") || strings.Contains("/"+req.Path, "/.") {
		return fmt.Errorf("%q is not an API path such as dcim/devices/", req.Path)
	}
	if strings.HasPrefix(req.Path, tokensPath) {
		return errors.New("users' tokens cannot be read or changed")
	}
	if c.showSecrets {
		return nil
	}
	if name := secretParameter(req.Path, req.Query); name != "" {
		return fmt.Errorf("%s: %q is refused because it would reveal a secret", req.Path, name)
	}
	return nil
}
