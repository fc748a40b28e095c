package cli

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ferrule/ferrule/llm/llmtest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ferrule": func() { os.Exit(Main()) }})
}

// TestScripts runs testdata/*.txtar against the command, in an empty home and
// environment. Besides testscript's own commands there are:
//
//	claude FILE    serve FILE's replies, one llmtest.Reply in JSON to a line, as the Claude API
//	asked FILE     write the requests that it has had to FILE, one to a line
//	exits N ARGS   run ferrule and expect exit code N
func TestScripts(t *testing.T) {
	testscript.Run(t, scriptParams("testdata"))
}

func scriptParams(dir string) testscript.Params {
	type apiKey struct{}
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("FERRULE_HOME", filepath.Join(env.WorkDir, "state"))
			env.Values[apiKey{}] = new(*llmtest.API)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"claude": func(ts *testscript.TestScript, _ bool, args []string) {
				var replies []llmtest.Reply
				for line := range strings.Lines(ts.ReadFile(args[0])) {
					var reply llmtest.Reply
					ts.Check(json.Unmarshal([]byte(line), &reply))
					replies = append(replies, reply)
				}
				api := &llmtest.API{Model: llmtest.Script(replies...)}
				*ts.Value(apiKey{}).(**llmtest.API) = api
				server := httptest.NewServer(api)
				ts.Defer(server.Close)
				ts.Setenv("ANTHROPIC_BASE_URL", server.URL)
				ts.Setenv("ANTHROPIC_API_KEY", "dummy-key")
			},
			"asked": func(ts *testscript.TestScript, _ bool, args []string) {
				var lines []byte
				for _, body := range (*ts.Value(apiKey{}).(**llmtest.API)).Bodies() {
					lines = append(append(lines, body...), '\n')
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), lines, 0o600))
			},
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "0"
				if err := ts.Exec("ferrule", args[1:]...); err != nil {
					got = strings.TrimPrefix(err.Error(), "exit status ")
				}
				if got != args[0] {
					ts.Fatalf("exit code %s, want %s", got, args[0])
				}
			},
		},
	}
}
