package settings_test

import (
	"fmt"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/settings"
)

func ExampleApply() {
	agent := new(ferrule.Agent)
	applied, err := settings.Apply(agent, settings.Options{
		// Sources: []settings.Source{settings.User, settings.Project} reads the .claude folders.
		JSON: []byte(`{"permissions": {"deny": ["Read(.env)"]}, "statusLine": {}}`),
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer applied.Close()
	fmt.Println(agent.Policy.Deny, applied.Warnings)
	// Output: [Read(.env)] [inline settings:1: statusLine: this setting is not supported]
}

func ExampleCommandHook() {
	guard := settings.CommandHook{Command: `"$CLAUDE_PROJECT_DIR"/scripts/guard.sh`}
	agent := &ferrule.Agent{Hooks: []ferrule.Hook{{Event: ferrule.PreToolUse, Matcher: "Write|Edit", Run: guard.Run}}}
	fmt.Println(agent.Hooks[0].Validate())
	// Output: <nil>
}
