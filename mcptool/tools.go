package mcptool

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
)

func (c *Client) listTools(ctx context.Context, conn *connection) error {
	conn.stale.Store(false) // first, so that a change during the listing is not lost
	about := conn.session.InitializeResult()
	offers := cmp.Or(about.Capabilities, new(mcp.ServerCapabilities))

	var tools []*ferrule.Tool
	if offers.Tools != nil {
		for remote, err := range conn.session.Tools(ctx, nil) {
			if err != nil {
				conn.stale.Store(true)
				return fmt.Errorf("list tools: %w", c.explain(conn, err))
			}
			tools = append(tools, c.tool(remote))
		}
	}
	if offers.Resources != nil {
		tools = append(tools, c.resourceTools()...)
	}
	// A fixed order keeps the prompt cache. Of two tools with one name, the first stays.
	slices.SortStableFunc(tools, func(a, b *ferrule.Tool) int { return cmp.Compare(a.Name, b.Name) })
	tools = slices.CompactFunc(tools, func(a, b *ferrule.Tool) bool { return a.Name == b.Name })

	var guide string
	if about.Instructions != "" {
		guide = fmt.Sprintf("The MCP server %s says of its tools:\n%s", c.Name, about.Instructions)
	}
	taken := make(map[string]bool, len(tools))
	for _, tool := range tools {
		taken[tool.Name] = true
	}
	for _, tool := range tools {
		tool.Name = c.toolName(tool.Name, taken)
		tool.Deferred, tool.Category, tool.Guide = c.Defer, c.Name, guide
	}
	conn.tools = tools
	return nil
}

// toolName returns the name that the model sees. One that had to be cut, or
// would be the same as another, ends in a checksum of the original.
func (c *Client) toolName(remote string, taken map[string]bool) string {
	const maxName = 128
	safe := safeName(remote)
	name := "mcp__" + safeName(c.Name) + "__" + safe
	if len(name) > maxName || safe != remote && taken[safe] {
		return fmt.Sprintf("%.*s_%08x", maxName-9, name, crc32.ChecksumIEEE([]byte(remote)))
	}
	taken[safe] = true
	return name
}

func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
}

func (c *Client) tool(remote *mcp.Tool) *ferrule.Tool {
	tool := &ferrule.Tool{
		Name: remote.Name, Description: cmp.Or(remote.Description, remote.Title),
		ReadOnly: c.TrustReadOnly && remote.Annotations != nil && remote.Annotations.ReadOnlyHint,
	}
	if schema, ok := remote.InputSchema.(map[string]any); ok {
		schema["type"] = "object"             // some servers leave it out, and providers insist
		tool.Schema, _ = json.Marshal(schema) // it came from JSON
	}
	tool.Run = func(ctx context.Context, call *ferrule.Call) (ferrule.Output, error) {
		var result *mcp.CallToolResult
		err := c.do(ctx, func(ctx context.Context, conn *connection) (err error) {
			params, token := &mcp.CallToolParams{Name: remote.Name, Arguments: call.Input}, rand.Text()
			params.SetProgressToken(token)
			defer conn.track(ctx, token, call)()
			result, err = conn.session.CallTool(ctx, params)
			return err
		})
		if err != nil {
			return ferrule.Output{}, err
		}
		return fromResult(result)
	}
	return tool
}

// do makes a request, on a new connection if the last one has died. It repeats
// the request only if the server provably did not take it.
func (c *Client) do(ctx context.Context, request func(context.Context, *connection) error) error {
	limit := cmp.Or(c.CallTimeout, 10*time.Minute)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer in %s", limit))
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()

	for attempt := 1; ; attempt++ {
		conn, _, err := c.ready(ctx)
		if err != nil {
			return err
		}
		var turnedAway atomic.Bool
		err = request(context.WithValue(ctx, turnedAwayKey{}, &turnedAway), conn)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return c.errorf("%w; the call may have taken effect", context.Cause(ctx))
		case turnedAway.Load() && attempt == 1:
			conn.drop()
		case turnedAway.Load():
			return c.errorf("%w", c.explain(conn, err))
		case isAnswer(err):
			return c.errorf("%w", err)
		default:
			return c.errorf("the call's outcome is unknown, so check before you repeat it: %w", c.explain(conn, err))
		}
	}
}

// isAnswer reports whether the server itself sent an error. The protocol
// library gives its own transport failures the same type, with these codes.
func isAnswer(err error) bool {
	const closing, rejected = -32004, -32005
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && answer.Code != closing && answer.Code != rejected
}
