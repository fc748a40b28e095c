// Package client talks to a Ferrule server's REST API. Its [Session] is used
// like a [ferrule.Session], and picks a turn up again if the connection drops.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

// A Client reaches one server. A refusal is an [*api.Error].
type Client struct {
	URL   string
	Token string       // if the server has sign-in
	HTTP  *http.Client // nil means the default; it must have no Timeout
}

// Info describes the server and its agents.
func (c *Client) Info(ctx context.Context) (*api.Info, error) {
	info := new(api.Info)
	return info, c.call(ctx, http.MethodGet, "/api/info", nil, info)
}

// Sessions lists the caller's conversations with an agent, last used first.
func (c *Client) Sessions(ctx context.Context, agent string) (list []ferrule.SessionInfo, err error) {
	err = c.call(ctx, http.MethodGet, "/api/sessions?agent="+url.QueryEscape(agent), nil, &list)
	return list, err
}

// Options choose the session that [Client.Open] opens.
type Options struct {
	Agent   string           // empty means the server's first
	Resume  string           // a session to go on with
	Model   string           // empty means the agent's
	Approve ferrule.Approver // nil declines whatever needs approval
}

// Open starts or resumes a session. opts may be nil.
func (c *Client) Open(ctx context.Context, opts *Options) (*Session, error) {
	opts = cmp.Or(opts, new(Options))
	s := &Session{client: c, approve: opts.Approve, model: opts.Model}
	var err error
	if opts.Resume == "" {
		err = c.call(ctx, http.MethodPost, "/api/sessions", api.NewSession{Agent: opts.Agent}, &s.info)
	} else {
		err = c.call(ctx, http.MethodGet, "/api/sessions/"+url.PathEscape(opts.Resume), nil, &s.info)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// call makes a request whose response is JSON for out, or nothing if out is nil.
func (c *Client) call(ctx context.Context, method, path string, in, out any) error {
	resp, err := c.do(ctx, method, path, "application/json", in)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if out == nil {
		return nil
	}
	decoder := json.NewDecoder(resp.Body)
	decoder.UseNumber() // as a store returns a table's numbers
	if err := decoder.Decode(out); err != nil {
		return fmt.Errorf("read the answer from %s: %w", c.URL, err)
	}
	return nil
}

func (c *Client) do(ctx context.Context, method, path, accept string, in any) (*http.Response, error) {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, &body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", accept)
	req.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	resp, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return resp, err
	}
	defer resp.Body.Close()
	refusal := &api.Error{Status: resp.StatusCode}
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(refusal) != nil || refusal.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and not as a Ferrule server does", c.URL, resp.Status)
	}
	return nil, refusal
}
