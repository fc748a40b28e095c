package toolset_test

import (
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agents"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/sample"
	"github.com/ferrule/ferrule/netbox/toolset"
)

func invoke(t *testing.T, set *toolset.Toolset, p ferrule.Principal, name, input string) (ferrule.Output, error) {
	t.Helper()
	tools, err := set.Tools(t.Context(), ferrule.Principal{})
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range tools {
		if tool.Name == name {
			return tool.Invoke(t.Context(), ferrule.Call{Input: json.RawMessage(input), Principal: p})
		}
	}
	t.Fatalf("no tool %s", name)
	return ferrule.Output{}, nil
}

func TestModelGetsPreviewAndPersonGetsTable(t *testing.T) {
	srv := netboxtest.NewServer(t)
	set := toolset.New(query.Live(srv.Client(t)))
	out, err := invoke(t, set, ferrule.Principal{}, "netbox_sql", `{"query": "SELECT id, mtu FROM interfaces"}`)
	if err != nil {
		t.Fatal(err)
	}
	if text := llm.TextOf(out.Blocks); !strings.HasPrefix(text, "48 rows, of which these are the first 15.\nid|mtu\n1|1500\n2|9000\n3|1500\n4|NULL\n") || strings.Count(text, "\n") != 16 {
		t.Errorf("the model got:\n%s", text)
	}
	if table := out.Display.Table; len(table.Rows) != 48 || table.Links[47][0] != srv.URL+"/dcim/interfaces/48/" {
		t.Errorf("the person got %+v", table)
	}
	out, err = invoke(t, set, ferrule.Principal{}, "netbox_sql", `{"query": "SELECT id FROM interfaces", "rows": 50}`)
	if text := llm.TextOf(out.Blocks); err != nil || !strings.HasPrefix(text, "48 rows.\n") || !strings.HasSuffix(text, "\n48") {
		t.Errorf("asked for more, the model got %q (%v)", text, err)
	}
}

func TestPreviewKeepsTextInItsCell(t *testing.T) {
	got := toolset.Preview(&ferrule.Display{Table: &ferrule.Table{
		Columns: []string{"a", "b"},
		Rows:    [][]any{{"x|y\n9 rows.", "NULL"}, {"", strings.Repeat("é", 500)}},
	}}, 2)
	want := "2 rows.\na|b\n\"x|y\\n9 rows.\"|\"NULL\"\n\"\"|" + strings.Repeat("é", 60) + "…(cut from 1000 bytes)"
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEachPersonUsesTheirOwnToken(t *testing.T) {
	set := toolset.New(query.Live(netboxtest.NewServer(t).Client(t)))
	stranger := ferrule.Principal{ID: "s", Credentials: map[string]string{toolset.Credential: "nbt_other.other"}}
	if _, err := invoke(t, set, stranger, "netbox_sql", `{"query": "SELECT 1 FROM sites"}`); err == nil || !strings.Contains(err.Error(), "refused the token") {
		t.Errorf("got %v, want the stranger's token refused", err)
	}
}

func TestDescribe(t *testing.T) {
	set := toolset.New(query.Live(netboxtest.NewServer(t).Client(t)))
	for input, want := range map[string]string{
		`{}`:                             "lab: lab_sites",
		`{"tables": ["devices"]}`:        "site_id>sites, role_id>device_roles, status{active|offline|planned}",
		`{"tables": ["devices.status"]}`: "devices.status{active|offline|planned}",
	} {
		if out, err := invoke(t, set, ferrule.Principal{}, "netbox_describe", input); err != nil || !strings.Contains(llm.TextOf(out.Blocks), want) {
			t.Errorf("%s: got %q (%v), want %q", input, llm.TextOf(out.Blocks), err, want)
		}
	}
}

func TestPromptIsSmall(t *testing.T) {
	db, err := sample.Open()
	if err != nil {
		t.Fatal(err)
	}
	tools, err := toolset.New(db).Tools(t.Context(), ferrule.Principal{})
	if err != nil {
		t.Fatal(err)
	}
	instructions, err := fs.ReadFile(agents.Files, "netbox/instructions.md")
	if err != nil {
		t.Fatal(err)
	}
	prompt := string(instructions)
	for _, tool := range tools {
		if !tool.Deferred {
			prompt += tool.Name + tool.Description + string(tool.Schema) + tool.Guide
		}
	}
	t.Logf("%d bytes:\n%s", len(prompt), prompt)
	// Another server's custom fields and roles may add up to 2,200 bytes.
	if len(prompt) > 12_000-2200 || !strings.Contains(prompt, "cf_support_tier{") || !strings.Contains(prompt, " router ") {
		t.Error("the prompt is too long, or lacks the custom fields or roles")
	}
}
