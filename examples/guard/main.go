// Guard lets an agent edit files without asking, but a hook keeps private keys
// out of them. If the hook crashed or hung, the edit would be denied too.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/tools"
)

func noPrivateKeys(_ context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	if bytes.Contains(in.ToolInput, []byte("PRIVATE KEY")) {
		return ferrule.HookOutput{Block: true, Reason: "keys belong in the vault: refer to one by name"}, nil
	}
	return ferrule.HookOutput{}, nil
}

func main() {
	agent := &ferrule.Agent{
		Model:  anthropic.FromEnv("sonnet"),
		Tools:  tools.Must("Read", "Write", "Edit"),
		Policy: permission.Policy{Mode: permission.AcceptEdits},
		Hooks:  []ferrule.Hook{{Event: ferrule.PreToolUse, Matcher: "Write|Edit", Run: noPrivateKeys}},
	}
	result, err := agent.Run(context.Background(), "Write a sample TLS configuration to tls.conf.")
	if err != nil {
		log.Fatal(err)
	}
	for _, call := range result.Denials() {
		fmt.Printf("[%s: %s]\n", call.Name, call.Text())
	}
	fmt.Println(result.Text)
}
