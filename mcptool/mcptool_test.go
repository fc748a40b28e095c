package mcptool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/mcptool"
)

// The test binary is also the server, and a program that uses one.
func TestMain(m *testing.M) {
	ctx := context.Background()
	switch os.Getenv("MCPTOOL_ROLE") {
	case "":
		os.Exit(m.Run())
	case "server":
		fmt.Println("Starting up...\n{\"level\":\"info\"}")
		if err := sampleServer().Serve(ctx, os.Stdin, os.Stdout); err != nil {
			panic(err)
		}
	case "broken":
		fmt.Fprintln(os.Stderr, "bad key", os.Getenv("SERVICE_KEY"))
		os.Exit(3)
	case "sleeper":
		time.Sleep(time.Minute)
	case "host":
		tools, _ := selfClient("server").Tools(ctx, ferrule.Principal{})
		out, _ := named(tools, "spawn").Invoke(ctx, ferrule.Call{})
		fmt.Println(llm.TextOf(out.Blocks))
		time.Sleep(time.Minute)
	}
}

type (
	none   struct{}
	textIn struct {
		Text string `json:"text"`
	}
	toolsetFunc func(context.Context, ferrule.Principal) ([]*ferrule.Tool, error)
)

func (f toolsetFunc) Tools(ctx context.Context, p ferrule.Principal) ([]*ferrule.Tool, error) {
	return f(ctx, p)
}

func sampleServer() *mcptool.Server {
	echo := ferrule.NewTool("echo", "Repeat text.", func(ctx context.Context, in textIn) (string, error) {
		ferrule.CallFrom(ctx).Progress("halfway")
		return in.Text, nil
	})
	echo.ReadOnly, echo.Guide = true, "Echo when asked."
	hidden := ferrule.NewTool("count_racks", "Count the racks.", func(context.Context, none) (int, error) { return 42, nil })
	hidden.Deferred = true
	return &mcptool.Server{Name: "sample", Tools: []*ferrule.Tool{
		echo, hidden,
		ferrule.NewTool("fail", "", func(context.Context, none) (string, error) { return "", errors.New("no luck") }),
		ferrule.NewTool("pid", "", func(context.Context, none) (int, error) { return os.Getpid(), nil }),
		ferrule.NewTool("getenv", "", func(_ context.Context, in textIn) (string, error) { return os.Getenv(in.Text), nil }),
		ferrule.NewTool("hang", "", func(ctx context.Context, _ none) (string, error) {
			ferrule.CallFrom(ctx).Progress("hanging")
			<-ctx.Done()
			return "", ctx.Err()
		}),
		ferrule.NewTool("whoami", "", func(ctx context.Context, _ none) (string, error) {
			return ferrule.CallFrom(ctx).Principal.ID, nil
		}),
		ferrule.NewTool("crash", "", func(_ context.Context, in textIn) (string, error) {
			before, _ := os.ReadFile(in.Text)
			_ = os.WriteFile(in.Text, append(before, 'x'), 0o600)
			os.Exit(1)
			return "", nil
		}),
		ferrule.NewTool("spawn", "", func(context.Context, none) (int, error) {
			cmd := exec.CommandContext(context.Background(), os.Args[0])
			cmd.Env = append(os.Environ(), "MCPTOOL_ROLE=sleeper")
			err := cmd.Start()
			return cmd.Process.Pid, err
		}),
		ferrule.NewTool("rename", "", func(ctx context.Context, _ none) (string, error) {
			d, err := ferrule.CallFrom(ctx).Ask(ctx, ferrule.Approval{Reason: "Apply?", Display: &ferrule.Display{
				Diff: []ferrule.Change{{Action: "update", Subject: "sw1", Fields: []ferrule.FieldChange{{Field: "name", Old: "sw1", New: "sw2"}}}},
			}})
			return strings.TrimSpace(fmt.Sprint(d.Allow, " ", d.Message)), err
		}),
	}}
}

func selfClient(role string) *mcptool.Client {
	return &mcptool.Client{Name: "s", Command: os.Args[0], Env: map[string]string{"MCPTOOL_ROLE": role, "GORACE": "atexit_sleep_ms=0"}}
}

func closing(t testing.TB, c *mcptool.Client) *mcptool.Client {
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// serve returns the URL of a handler that lasts as long as the test.
func serve(t testing.TB, h http.Handler) string {
	web := httptest.NewServer(h)
	t.Cleanup(func() {
		if s, ok := h.(*mcptool.Server); ok {
			_ = s.Close()
		}
		web.CloseClientConnections()
		web.Close()
	})
	return web.URL
}

func list(t testing.TB, c *mcptool.Client) []*ferrule.Tool {
	t.Helper()
	tools, err := c.Tools(t.Context(), ferrule.Principal{})
	if err != nil {
		t.Fatal(err)
	}
	return tools
}

func named(tools []*ferrule.Tool, name string) *ferrule.Tool {
	if i := slices.IndexFunc(tools, func(tool *ferrule.Tool) bool { return strings.HasSuffix(tool.Name, "__"+name) }); i >= 0 {
		return tools[i]
	}
	return nil
}

func invoke(t testing.TB, c *mcptool.Client, name string, input any, call ferrule.Call) (ferrule.Output, error) {
	t.Helper()
	tool := named(list(t, c), name)
	if tool == nil {
		t.Fatalf("no tool %s", name)
	}
	call.Input, _ = json.Marshal(input)
	return tool.Invoke(t.Context(), call)
}

func text(t testing.TB, c *mcptool.Client, name string, input any) string {
	t.Helper()
	out, err := invoke(t, c, name, input, ferrule.Call{})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return llm.TextOf(out.Blocks)
}

func contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %q, want it to hold %q", fmt.Sprint(got), want)
		}
	}
}

// eventually waits for what another process or connection will do.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
