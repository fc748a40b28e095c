// Package wire is the HTTP handling that model providers have in common.
package wire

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

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/internal/httpclient"
	"github.com/ferrule/ferrule/llm"
)

// NewRequest returns a POST of a JSON body, or a GET if the body is nil.
func NewRequest(ctx context.Context, address string, body []byte) (*http.Request, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "ferrule")
	return req, nil
}

// A Refiner improves an error that was classified by its HTTP status alone.
type Refiner func(e *llm.Error, header http.Header, body string)

// Do returns the response to req if it succeeded, and otherwise an
// [*llm.Error]. A nil client means the shared one.
func Do(client *http.Client, req *http.Request, refine Refiner) (*http.Response, error) {
	direct := *cmp.Or(client, httpclient.Shared())
	// A redirect would carry the key to wherever it points.
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	// This unsent header lets net/http try again at once if the server had
	// closed the idle connection, as llama.cpp does without saying so.
	req.Header["Idempotency-Key"] = nil
	resp, err := direct.Do(req) //nolint:gosec // the address is the caller's own setting
	if err != nil {
		return nil, &llm.Error{Kind: llm.Unreachable, Message: err.Error()}
	}
	if resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status alone still classifies it
	e := llm.StatusError(resp.StatusCode, resp.Header, message(string(text)))
	refine(e, resp.Header, string(text))
	return nil, Redact(e, req)
}

// List returns the entries of a model list, which the providers all put under "data".
func List(client *http.Client, req *http.Request, refine Refiner) ([]gjson.Result, error) {
	resp, err := Do(client, req, refine)
	if err != nil {
		return nil, fmt.Errorf("list models: %w", err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 32<<20))
	if err != nil {
		return nil, fmt.Errorf("list models: %w", err)
	}
	data := gjson.GetBytes(body, "data")
	if !gjson.ValidBytes(body) || !data.Exists() {
		return nil, errors.New("list models: " + notAnAPI)
	}
	return data.Array(), nil
}

const notAnAPI = "the reply was not from a model API; check the address"

// message finds the explanation wherever the providers and clouds put it.
func message(body string) string {
	for _, path := range []string{"error.message", "0.error.message", "message", "Message", "error", "detail"} {
		if text := gjson.Get(body, path).Str; text != "" {
			return text
		}
	}
	return notAnAPI
}

// Redact removes req's credentials from a provider's error, since gateways
// echo the one that they refused.
func Redact(err error, req *http.Request) error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		for _, header := range []string{"Authorization", "X-Api-Key", "Api-Key", "X-Amz-Security-Token"} {
			if secret := strings.TrimPrefix(req.Header.Get(header), "Bearer "); len(secret) >= 8 {
				e.Message = strings.ReplaceAll(e.Message, secret, "[key]")
			}
		}
	}
	return err
}

// Drain reads to the end of a body, which frees its connection for the next
// request. The reply is whole already, so a server that lingers is not waited for.
func Drain(body io.ReadCloser) {
	linger := time.AfterFunc(time.Second/4, func() { _ = body.Close() })
	defer linger.Stop()
	_, _ = io.Copy(io.Discard, body)
}

// Env returns a variable without the white space that pasting leaves around it.
func Env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// CheckKey reports a key that was pasted wrongly. what names it for the person.
func CheckKey(what, key string) error {
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return fmt.Errorf("%s holds a space, quote or other character that no key has: copy it again", what)
	}
	return nil
}

// CheckURL reports an address that cannot be called. what names it for the person.
func CheckURL(what, address string) error {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("%s is not an http or https address", what)
	}
	return nil
}

// CheckLabel reports a region or resource name that is missing or would change
// the host that it becomes part of.
func CheckLabel(what, label, example string) error {
	if label == "" || strings.Trim(strings.ToLower(label), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("set %s to a name such as %s", what, example)
	}
	return nil
}

// Cut is the error for a stream that ended early, however cleanly. cause may be nil.
func Cut(cause error) *llm.Error {
	if e, ok := errors.AsType[*llm.Error](cause); ok {
		return e
	}
	if cause != nil {
		return &llm.Error{Kind: llm.Unreachable, Message: "read stream: " + cause.Error()}
	}
	return &llm.Error{Kind: llm.Unreachable, Message: "the stream ended before the reply did"}
}
