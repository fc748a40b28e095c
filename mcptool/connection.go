package mcptool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
)

// handshakeVersions are the protocol versions that begin with initialize and let
// a server put a question in the middle of a call, newest first.
var handshakeVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// A connection is one life of a server, from its start to its death.
type connection struct {
	session *mcp.ClientSession
	process *process // nil for a server at a URL

	life context.Context // ends when the connection should take no more calls
	drop context.CancelFunc

	stale atomic.Bool     // the tools must be listed again
	tools []*ferrule.Tool // guarded by the client's lock

	mu    sync.Mutex
	calls map[string]*activeCall // by progress token
}

type activeCall struct {
	*ferrule.Call
	ctx context.Context
}

// connect tries the handshake first: every older server knows it, and some do
// not survive the probe that the newer protocol begins with.
func (c *Client) connect(ctx context.Context) (*connection, error) {
	conn, err := c.connectAs(ctx, handshakeVersions[0])
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok &&
		(refusal.Code == mcp.CodeUnsupportedProtocolVersion || refusal.Code == jsonrpc.CodeMethodNotFound) {
		return c.connectAs(ctx, "")
	}
	return conn, err
}

func (c *Client) connectAs(ctx context.Context, version string) (_ *connection, err error) {
	conn := &connection{calls: map[string]*activeCall{}}
	conn.stale.Store(true)
	var transport mcp.Transport
	if c.Command == "" {
		transport = c.httpTransport()
	} else {
		if conn.process, err = c.start(); err != nil {
			return nil, err
		}
		transport = &mcp.IOTransport{Reader: conn.process, Writer: conn.process.stdin, MaxLineLength: maxMessage}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "ferrule", Version: buildVersion()}, &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { conn.stale.Store(true) },
		ProgressNotificationHandler: conn.progress,
		ElicitationHandler:          conn.elicit,
	})
	if conn.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		conn.process.stop()
		return nil, c.explain(conn, err)
	}

	conn.life, conn.drop = context.WithCancel(c.life)
	c.workers.Go(func() {
		_ = conn.session.Wait() // the calls that it fails report why
		conn.drop()
	})
	c.workers.Go(func() {
		<-conn.life.Done()
		conn.process.stop()
		_ = conn.session.Close()
	})
	return conn, nil
}

// explain adds what a dead process last said, and removes a URL's secrets.
func (c *Client) explain(conn *connection, err error) error {
	if conn.process == nil {
		return hiddenURL{err, c.URL}
	}
	if words := conn.process.lastWords(); words != "" {
		return fmt.Errorf("%w (%s)", err, hide(words, c.Env))
	}
	return err
}

// track lets the server's progress and questions find a call, until done.
func (conn *connection) track(ctx context.Context, token string, call *ferrule.Call) (done func()) {
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.calls[token] = &activeCall{call, ctx}
	return func() {
		conn.mu.Lock()
		defer conn.mu.Unlock()
		delete(conn.calls, token)
	}
}

func (conn *connection) progress(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
	token, _ := req.Params.ProgressToken.(string)
	conn.mu.Lock()
	call := conn.calls[token]
	conn.mu.Unlock()
	switch p := req.Params; {
	case call == nil:
	case p.Message != "":
		call.Progress(p.Message)
	case p.Total > 0:
		call.Progress(fmt.Sprintf("%g of %g", p.Progress, p.Total))
	default:
		call.Progress(fmt.Sprintf("step %g", p.Progress))
	}
}

// asker returns the call that a server's question belongs to. The protocol does
// not always say, so it is nil when that could be either of two sessions.
func (conn *connection) asker(ctx context.Context) *activeCall {
	if call := ferrule.CallFrom(ctx); call != nil {
		return &activeCall{call, ctx}
	}
	conn.mu.Lock()
	defer conn.mu.Unlock()
	calls := slices.Collect(maps.Values(conn.calls))
	if len(calls) == 0 || slices.ContainsFunc(calls, func(call *activeCall) bool { return call.Scope != calls[0].Scope }) {
		return nil
	}
	return calls[0]
}
