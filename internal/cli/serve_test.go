package cli

import (
	"bufio"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/server"
)

func TestRunOnAServer(t *testing.T) {
	const token = "0123456789abcdef"
	api := httptest.NewServer(&llmtest.API{Model: llmtest.Script(
		llmtest.Call("netbox_sql", map[string]string{"query": "SELECT name FROM sites WHERE slug = 'albany'"}), llmtest.Say("That one."),
	)})
	defer api.Close()
	command := func(env []string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "ferrule", args...)
		cmd.Dir = t.TempDir()
		cmd.Env = append([]string{"FERRULE_HOME=" + cmd.Dir}, env...)
		return cmd
	}
	serve := command([]string{
		"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + api.URL, "FERRULE_ACCESS_TOKEN=alice:" + token,
		"BACKEND_PORT=0", `CORS_ORIGINS=["http://localhost:3000", "http://[::1]:3000"]`,
	}, "serve", "netbox", "--sample")
	stdout, _ := serve.StdoutPipe()
	if err := serve.Start(); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	url := strings.TrimSpace(strings.TrimPrefix(line, "Ferrule is at"))

	run := []string{"run", "netbox", "Which?", "--url", url}
	if out, err := command(nil, run...).CombinedOutput(); err == nil || !strings.Contains(string(out), "FERRULE_TOKEN") {
		t.Errorf("with no token: %v: %s", err, out)
	}
	out, err := command([]string{"FERRULE_TOKEN=" + token}, run...).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "Albany") || !strings.Contains(string(out), "That one.") {
		t.Errorf("%v: %s", err, out)
	}

	if runtime.GOOS == "windows" { // which has no way to send the signal
		_ = serve.Process.Kill()
		_ = serve.Wait()
	} else if err := errors.Join(serve.Process.Signal(os.Interrupt), serve.Wait()); err != nil {
		t.Errorf("shutdown: %v", err)
	}
}

// The answers are synthetic: this NetBox is from before authentication-check.
func TestSignInToAnOlderNetBox(t *testing.T) {
	good := strings.Repeat("a", 40)
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/api/users/config/":
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != "Token "+good:
			http.Error(w, `{"detail":"Invalid token"}`, http.StatusForbidden)
		default:
			_, _ = w.Write([]byte("{}"))
		}
	}))
	defer old.Close()
	client, err := netbox.NewClient(netbox.Config{URL: old.URL, Token: good})
	if err != nil {
		t.Fatal(err)
	}
	verify := netboxSignIn(client).Verify
	if p, err := verify(t.Context(), good); err != nil || !strings.HasPrefix(p.ID, "token-") || p.Credentials["netbox"] != good {
		t.Errorf("got %v, %v", p, err)
	}
	for _, bad := range []string{"", "short", strings.Repeat("b", 40)} {
		if _, err := verify(t.Context(), bad); !errors.Is(err, server.ErrBadToken) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
