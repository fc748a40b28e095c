//go:build real

package cli

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/netbox/netboxtest"
)

// The client is real. NetBox is the fake, unless NETBOX_URL and NETBOX_TOKEN
// name the small generated network.
func TestRealNetBoxMCPClient(t *testing.T) {
	modules := os.Getenv("FERRULE_MCP_PEERS")
	program, err := exec.LookPath("ferrule") // TestMain provides it
	if modules == "" || err != nil {
		t.Fatalf("FERRULE_MCP_PEERS must be a folder where @modelcontextprotocol/sdk is installed (%v)", err)
	}
	url, token := os.Getenv("NETBOX_URL"), os.Getenv("NETBOX_TOKEN")
	if url == "" {
		url, token = netboxtest.NewServer(t).URL, netboxtest.Token
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "FERRULE_MCP_PEERS=" + modules, "FERRULE_HOME=" + t.TempDir(), "NETBOX_URL=" + url, "LOG_LEVEL=error"}
	client := func(args ...string) {
		node := exec.CommandContext(t.Context(), "node", append([]string{"testdata/mcpclient/client.mjs"}, args...)...)
		node.Env = append([]string{"NETBOX_TOKEN=" + token}, env...)
		out, err := node.CombinedOutput()
		if t.Logf("%s", out); err != nil {
			t.Error(err)
		}
	}
	client("stdio", program)

	// This server has no token of its own, so only the caller's can work.
	server := exec.CommandContext(t.Context(), program, "netbox", "mcp")
	server.Env = append([]string{"TRANSPORT=http", "PORT=0"}, env...)
	stderr, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	client("http", strings.TrimSpace(strings.TrimPrefix(line, "Serving MCP at ")), token)
	if err := server.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := server.Wait(); err != nil {
		t.Errorf("after an interrupt: %v", err)
	}
}
