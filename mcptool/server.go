package mcptool

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
)

// A Server offers tools to MCP clients, over stdio with [Server.Serve] or as an
// [http.Handler]. Fill it in before its first use.
//
// Calls run as by [ferrule.Tool.Invoke], with no policy or hooks: approving them
// is the client's job. [ferrule.Call.Ask] reaches the person by elicitation, and
// each client session has its own [ferrule.Scope]. Deferred tools are served
// behind two others, as by [ferrule.Fold]. A result holds the output's blocks,
// not its display.
type Server struct {
	Name    string // empty means "ferrule"
	Version string // empty means the main module's

	// Instructions tell the client's model how to use the tools. The guides of
	// Tools are added. Those of Toolsets are not known in time.
	Instructions string

	Tools []*ferrule.Tool
	// Toolsets are asked at each listing and call, and never for the handshake.
	Toolsets []ferrule.Toolset

	// Principal identifies the caller of each HTTP request. An error is a 401
	// with its text. Nil admits anyone as the local user.
	Principal func(*http.Request) (ferrule.Principal, error)

	once    sync.Once
	handler http.Handler
	key     string // signs HTTP session IDs

	sessions sync.Map // its keys are the open *served
}

// Serve speaks to one client, as the local user, until in ends or ctx does.
// For a stdio server pass [os.Stdin] and [os.Stdout], and print nothing else there.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	transport := &mcp.IOTransport{Reader: io.NopCloser(in), Writer: nopCloser{out}}
	client := s.newSession(ferrule.Principal{})
	session, err := client.protocol().Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	client.begin(session)
	defer client.close()
	defer context.AfterFunc(ctx, client.close)()
	if err := session.Wait(); !errors.Is(err, io.EOF) {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

// Close ends the open sessions, their calls and what their tools left running.
// Call it before [http.Server.Shutdown], which would wait for their streams.
func (s *Server) Close() error {
	var closing sync.WaitGroup
	for key := range s.sessions.Range {
		if session, ok := key.(*served); ok {
			closing.Go(session.close)
		}
	}
	closing.Wait()
	return nil
}

// A served is one client's session.
type served struct {
	*Server
	principal ferrule.Principal
	id        string
	scope     ferrule.Scope

	life  context.Context // its calls end with this
	end   context.CancelFunc
	began sync.Once
	close func() // set by begin
}

func (s *Server) newSession(p ferrule.Principal) *served {
	session := &served{Server: s, principal: p, id: rand.Text()}
	session.life, session.end = context.WithCancel(context.Background())
	return session
}

func (s *served) protocol() *mcp.Server {
	instructions := []string{s.Instructions}
	for _, tool := range s.Tools {
		if !slices.Contains(instructions, tool.Guide) {
			instructions = append(instructions, tool.Guide)
		}
	}
	server := mcp.NewServer(&mcp.Implementation{Name: cmp.Or(s.Name, "ferrule"), Version: cmp.Or(s.Version, buildVersion())}, &mcp.ServerOptions{
		Instructions:              strings.TrimSpace(strings.Join(instructions, "\n\n")),
		Capabilities:              &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SupportedProtocolVersions: handshakeVersions,
		GetSessionID:              func() string { return s.sign(s.id, s.principal) },
	})
	// The tools differ by caller and over time, so the library's fixed list is not used.
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			switch req := req.(type) {
			case *mcp.ServerRequest[*mcp.InitializeParams]:
				s.begin(req.Session)
			case *mcp.ListToolsRequest:
				return s.list(ctx)
			case *mcp.CallToolRequest:
				return s.call(ctx, req)
			}
			return next(ctx, method, req)
		}
	})
	return server
}

// begin ties the session's calls and scope to the life of its connection.
func (s *served) begin(session *mcp.ServerSession) {
	s.began.Do(func() {
		s.close = sync.OnceFunc(func() {
			s.end()
			_ = errors.Join(session.Close(), s.scope.Close()) // nobody is left to tell
			s.sessions.Delete(s)
		})
		s.sessions.Store(s, nil)
		go func() {
			_ = session.Wait()
			s.close()
		}()
	})
}

// within returns a context for a request that also ends with the session.
func (s *served) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (s *served) tools(ctx context.Context) ([]*ferrule.Tool, error) {
	tools := slices.Clone(s.Tools)
	for _, set := range s.Toolsets {
		found, err := set.Tools(ctx, s.principal)
		if err != nil {
			return nil, err
		}
		tools = append(tools, found...)
	}
	return ferrule.Fold(tools), nil
}

func (s *served) list(ctx context.Context) (mcp.Result, error) {
	ctx, cancel := s.within(ctx)
	defer cancel()
	tools, err := s.tools(ctx)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	result := &mcp.ListToolsResult{Tools: make([]*mcp.Tool, len(tools))}
	result.CacheScope = "private" // it is this caller's list
	for i, tool := range tools {
		schema := tool.Schema
		if len(schema) == 0 {
			schema = json.RawMessage(`{"type":"object"}`)
		}
		result.Tools[i] = &mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
		}
	}
	return result, nil
}

func (s *served) call(ctx context.Context, req *mcp.CallToolRequest) (mcp.Result, error) {
	ctx, cancel := s.within(ctx)
	defer cancel()
	tools, err := s.tools(ctx)
	if err != nil {
		return toResult(ferrule.Output{}, err), nil
	}
	i := slices.IndexFunc(tools, func(tool *ferrule.Tool) bool { return tool.Name == req.Params.Name })
	if i < 0 {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %q", req.Params.Name)}
	}
	call := ferrule.Call{ID: rand.Text(), SessionID: s.id, Principal: s.principal, Scope: &s.scope, Approve: askClient(req.Session)}
	if string(req.Params.Arguments) != "null" {
		call.Input = req.Params.Arguments
	}
	if token := req.Params.GetProgressToken(); token != nil {
		var steps atomic.Int64
		call.Progress = func(text string) {
			// A client that has gone away cancels the call, so the error adds nothing.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Message: text, Progress: float64(steps.Add(1))})
		}
	}
	return toResult(tools[i].Invoke(ctx, call)), nil
}

var buildVersion = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
})
