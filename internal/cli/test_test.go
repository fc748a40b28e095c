package cli

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

// ferruleIn runs the command in a folder, with nothing in its environment but env.
func ferruleIn(t *testing.T, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "ferrule", args...) // TestMain provides it
	cmd.Dir, cmd.Env = dir, append([]string{"FERRULE_HOME=" + dir, "PATH=" + os.Getenv("PATH")}, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// The suite's rows come from PostgreSQL. A scripted model that knows the right
// query for each question must get the same ones from the sample.
func TestNetBoxSuiteCanBePassed(t *testing.T) {
	text, err := os.ReadFile("../../scripts/netbox-questions.txt")
	if err != nil {
		t.Fatal(err)
	}
	tables := strings.NewReplacer(
		"devicerole", "device_role", "devicetype", "device_type", "powerport", "power_port", "ipaddress", "ip_addresse",
		"prefix", "prefixe", "virtualmachine", "virtual_machine", "objectchange", "object_change")
	postgresTable := regexp.MustCompile(`\b(?:dcim|ipam|circuits|tenancy|virtualization|core)_\w+`)
	queries := map[string]string{}
	for _, entry := range strings.Split(strings.TrimSpace(string(text)), "\n\n")[1:] {
		lines := strings.Split(entry, "\n")
		queries[lines[1]] = postgresTable.ReplaceAllStringFunc(lines[len(lines)-1], func(table string) string {
			_, name, _ := strings.Cut(table, "_")
			return tables.Replace(name) + "s"
		})
	}
	api := httptest.NewServer(&llmtest.API{Model: &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if query, ok := queries[llmtest.LastText(req)]; ok {
			return llmtest.Call("netbox_sql", map[string]string{"query": query})
		}
		return llmtest.Say("See the table.")
	}}})
	defer api.Close()
	out, err := ferruleIn(t, t.TempDir(), []string{"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + api.URL}, "test", "netbox", "--sample", "-q")
	if err != nil || !strings.Contains(out, fmt.Sprintf("%d of %[1]d passed", len(queries))) || len(queries) < 40 {
		t.Errorf("%d questions: %v\n%s", len(queries), err, out)
	}
}
