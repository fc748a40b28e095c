// Package mcptool connects Ferrule to the Model Context Protocol in both
// directions. A [Client] gives an agent the tools of an MCP server, and a
// [Server] gives any MCP client a set of Ferrule tools.
package mcptool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
)

// A Transport is a way to reach a server at a URL.
type Transport string

// The transports. A server with a Command uses its standard input and output.
const (
	HTTP Transport = "http" // streamable HTTP
	SSE  Transport = "sse"  // the older HTTP with server-sent events
)

// A Client is a [ferrule.Toolset] that holds an MCP server's tools, named
// mcp__<Name>__<tool>. Set Name and either Command or URL, then share it: it
// connects on first use, all sessions use the one connection, and a server that
// has died is started again when it is next needed.
type Client struct {
	Name string

	// Command is a program to start. It inherits no credentials: give it those
	// that it needs in Env.
	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL        string
	Transport  Transport // empty means HTTP
	Headers    map[string]string
	HTTPClient *http.Client // nil means the default

	// Defer keeps the tools out of the prompt until the model searches for them.
	Defer bool
	// TrustReadOnly believes a server that calls a tool read-only. Such a tool
	// then runs without approval, in parallel and in plan mode.
	TrustReadOnly bool

	StartTimeout time.Duration // to connect and list the tools; zero means 30 seconds
	CallTimeout  time.Duration // zero means 10 minutes

	once    sync.Once
	life    context.Context // ends at Close
	end     context.CancelFunc
	lock    chan struct{} // guards conn; a channel, so that a waiter can give up
	conn    *connection
	workers sync.WaitGroup
}

var errClosed = errors.New("the client is closed")

// Validate reports a client that could never connect. It does no I/O.
func (c *Client) Validate() error {
	switch {
	case c.Name == "":
		return errors.New("an MCP server needs a name")
	case strings.Contains(safeName(c.Name)+"_", "__"):
		return c.errorf("rules could not tell this name from another server's: join its words with single hyphens or underscores")
	case (c.Command == "") == (c.URL == ""):
		return c.errorf("give either a command or a url")
	case c.Command != "":
		return nil
	case c.Transport != "" && c.Transport != HTTP && c.Transport != SSE:
		return c.errorf("unknown transport %q: use http or sse", c.Transport)
	}
	if u, err := url.Parse(c.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return c.errorf("the url must start with http:// or https://")
	}
	return nil
}

// Tools implements [ferrule.Toolset]. It asks the server again only after the
// server has announced a change or been restarted.
func (c *Client) Tools(ctx context.Context, _ ferrule.Principal) ([]*ferrule.Tool, error) {
	_, tools, err := c.ready(ctx)
	return tools, err
}

// Close ends the connection, the calls on it, and every process that the server
// started. The client cannot be used again.
func (c *Client) Close() error {
	c.once.Do(c.init)
	c.end()
	c.lock <- struct{}{}
	defer func() { <-c.lock }()
	c.workers.Wait()
	return nil
}

func (c *Client) init() {
	c.life, c.end = context.WithCancel(context.Background())
	c.lock = make(chan struct{}, 1)
}

// ready returns a live connection and its current tools.
func (c *Client) ready(caller context.Context) (*connection, []*ferrule.Tool, error) {
	c.once.Do(c.init)
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-caller.Done():
		return nil, nil, context.Cause(caller)
	}
	if c.life.Err() != nil {
		return nil, nil, c.errorf("%w", errClosed)
	}
	if c.conn != nil && c.conn.life.Err() == nil && !c.conn.stale.Load() {
		return c.conn, c.conn.tools, nil
	}
	if err := c.Validate(); err != nil {
		return nil, nil, err
	}

	// The connection is shared, so it must not keep one caller's context values.
	limit := cmp.Or(c.StartTimeout, 30*time.Second)
	ctx, cancel := context.WithTimeout(c.life, limit)
	defer cancel()
	defer context.AfterFunc(caller, cancel)()
	err := c.refresh(ctx)
	switch {
	case err == nil:
		return c.conn, c.conn.tools, nil
	case caller.Err() != nil:
		return nil, nil, context.Cause(caller)
	case errors.Is(err, context.DeadlineExceeded):
		return nil, nil, c.errorf("no answer in %s: %w", limit, err)
	}
	return nil, nil, c.errorf("%w", err)
}

func (c *Client) refresh(ctx context.Context) error {
	if c.conn != nil && c.conn.life.Err() == nil {
		if err := c.listTools(ctx, c.conn); err == nil || ctx.Err() != nil {
			return err
		}
		c.conn.drop() // it may have died unnoticed
	}
	conn, err := c.connect(ctx)
	if err != nil {
		return err
	}
	c.conn = conn
	return c.listTools(ctx, conn)
}

func (c *Client) errorf(format string, args ...any) error {
	return fmt.Errorf("MCP server %s: %w", c.Name, fmt.Errorf(format, args...))
}
