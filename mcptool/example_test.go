package mcptool_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/mcptool"
	"github.com/ferrule/ferrule/permission"
)

// A Go function is served over MCP, and an agent calls it.
func Example() {
	type input struct {
		Text string `json:"text"`
	}
	shout := ferrule.NewTool("shout", "Put text in capitals.", func(_ context.Context, in input) (string, error) {
		return strings.ToUpper(in.Text), nil
	})
	web := httptest.NewServer(&mcptool.Server{Tools: []*ferrule.Tool{shout}})
	defer web.Close()

	client := &mcptool.Client{Name: "text", URL: web.URL}
	defer client.Close()
	agent := &ferrule.Agent{
		Model:    llmtest.Script(llmtest.Call("mcp__text__shout", input{"hello"}), llmtest.Say("Done.")),
		Toolsets: []ferrule.Toolset{client},
		Policy:   permission.Policy{Allow: permission.MustRules("mcp__text")},
	}
	result, err := agent.Run(context.Background(), "Shout hello.")
	fmt.Println(result.Calls[0].Text(), err)
	// Output: HELLO <nil>
}
