//go:build real

package server_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestRealAGUIClient(t *testing.T) {
	peer := os.Getenv("FERRULE_AGUI_PEER")
	if peer == "" {
		t.Fatal("set FERRULE_AGUI_PEER to a folder where npm has installed @ag-ui/client")
	}
	c := serveProtocols(t)
	out, err := exec.CommandContext(t.Context(), "node", "testdata/agui.mjs", peer, c.url+"/awp", alice).CombinedOutput()
	if err != nil || !gjson.ValidBytes(out) { // the client also warns of what it has to repair
		t.Fatalf("%v: %s", err, out)
	}
	for path, want := range map[string]string{
		`messages.#.toolCalls.0.function.name`:   `["sites","write"]`,
		`messages.#(role=="tool")#.content`:      `["1 row","permission denied`,
		`messages.#(role=="reasoning")#.content`: `["Hmm.","Hmm."]`,
		`messages.#(role=="assistant")#.content`: "| Albany |",
		`messages.#(content%"*: more").content`:  "message 9: more",
		`errors.0`:                               "out of order",
	} {
		if got := gjson.GetBytes(out, path).Raw; !strings.Contains(got, want) {
			t.Errorf("%s is %s, want %s in it", path, got, want)
		}
	}
}
