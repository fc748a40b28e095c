//go:build real

package toolset

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/store/sqlite"
)

func TestRealOnlyAPersonApproves(t *testing.T) {
	journal, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "journal.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	cfg := netboxtest.Scratch.Config(t)
	cfg.Token = netboxtest.Scratch.Env(t, "NETBOX_WRITE_TOKEN")
	tools := New(query.Live(netboxtest.NewClient(t, cfg))).Changes(journal, 0)
	yes := func(context.Context, *ferrule.Approval) (ferrule.Decision, error) {
		return ferrule.Decision{Allow: true}, nil
	}
	for want, approve := range map[string]ferrule.Approver{"nothing was changed": nil, "1 done": yes} {
		set := json.RawMessage(`{"title": "T", "steps": [{"create": "contacts", "set": {"name": "Night desk"}}]}`)
		agent := &ferrule.Agent{
			Model:    llmtest.Script(llmtest.Call(ProposeTool, set), llmtest.Say("Over.")),
			Toolsets: []ferrule.Toolset{tools}, Policy: permission.Policy{Mode: permission.Bypass}, Approve: approve,
		}
		result, err := agent.Run(t.Context(), "Add a contact.")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(result); !strings.Contains(string(got), want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}
