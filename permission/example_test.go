package permission_test

import (
	"fmt"

	"github.com/ferrule/ferrule/permission"
)

func ExamplePolicy_Check() {
	policy := permission.Policy{
		Mode: permission.AcceptEdits,
		Deny: permission.MustRules("Read(.env)"),
	}
	for _, file := range []string{"main.go", "../main.go", "deploy/.env"} {
		v := policy.Check(permission.Request{Tool: "Write", Writes: []string{file}})
		fmt.Println(file, v.Effect)
	}
	// Output:
	// main.go allow
	// ../main.go ask
	// deploy/.env deny
}
