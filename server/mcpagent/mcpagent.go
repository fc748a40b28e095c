// Package mcpagent offers each of a server's agents as an MCP tool.
package mcpagent

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/server/api"
)

// Register adds /mcp, which speaks streamable HTTP. It keeps no MCP sessions, so
// any replica can take any request.
func Register(s *server.Server, version string) {
	schemas := mcp.NewSchemaCache()
	serve := func(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
		offer := mcp.NewServer(&mcp.Implementation{Name: "ferrule", Version: version}, &mcp.ServerOptions{SchemaCache: schemas})
		for _, agent := range s.Agents() {
			tool := &mcp.Tool{
				Name:        toolName(agent.Name),
				Description: strings.TrimSpace(fmt.Sprintf("Ask the agent %q. %s", agent.Name, agent.Description)),
			}
			// The turn takes the request's context, so that a client who leaves stops it.
			mcp.AddTool(offer, tool, func(ctx context.Context, call *mcp.CallToolRequest, in question) (*mcp.CallToolResult, answer, error) {
				out, err := ask(r.Context(), s, p, agent.Name, in, reporter(ctx, call))
				return nil, out, err
			})
		}
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return offer }, &mcp.StreamableHTTPOptions{
			Stateless: true, MaxRequestBodyBytes: int64(s.Limits().MessageBytes),
			DisableLocalhostProtection: true, // the server has checked the host, and knows whether a proxy is welcome
		}).ServeHTTP(w, r)
		return nil
	}
	s.Handle("POST /mcp", serve)
}

type question struct {
	Message string `json:"message" jsonschema:"the question or task, in full: the agent sees nothing else of your conversation"`
	Thread  string `json:"thread,omitempty" jsonschema:"from an earlier answer, to follow it up"`
}

type answer struct {
	Answer string `json:"answer"`
	Thread string `json:"thread"`
}

func toolName(agent string) string {
	return "ask_" + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, agent)
}

func ask(ctx context.Context, s *server.Server, p ferrule.Principal, agent string, in question, report func(step string)) (answer, error) {
	out := answer{Thread: cmp.Or(in.Thread, rand.Text())}
	events, err := s.Chat(ctx, p, agent, out.Thread, api.Message{Text: in.Message})
	if err != nil {
		return out, s.Explain(err)
	}
	var text strings.Builder
	for e, err := range events {
		switch r := e.Result; {
		case err != nil:
			return out, err
		case e.Kind == ferrule.KindText:
			text.WriteString(e.Text)
		case e.Kind == ferrule.KindToolStart:
			report(render.Step(e.Call, 200))
		case r != nil && r.Failure != "":
			return out, fmt.Errorf("%s (thread %s)", r.Error, out.Thread)
		case r != nil:
			out.Answer = cmp.Or(string(r.Output), text.String())
		}
	}
	return out, nil
}

// reporter tells a client that asked for progress of each step.
func reporter(ctx context.Context, call *mcp.CallToolRequest) func(step string) {
	token, steps := call.Params.GetProgressToken(), 0.0
	return func(step string) {
		if steps++; token != nil {
			// A client that has gone away ends the call, so the error adds nothing.
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Message: step, Progress: steps})
		}
	}
}
