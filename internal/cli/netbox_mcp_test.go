package cli

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/toolset"
)

func TestMCPGate(t *testing.T) {
	const local, open, own = "127.0.0.1:0", "0.0.0.0:0", netboxtest.Token
	live := netboxtest.NewServer(t).Client(t)
	for name, c := range map[string]struct {
		address, secret  string
		snapshot, shared bool
		headers          []string
		token, refusal   string
	}{
		"local":                  {address: local, shared: true},
		"local, own token":       {address: local, shared: true, headers: []string{"Authorization", "Bearer " + own}, token: "Bearer " + own},
		"local, wrong token":     {address: local, shared: true, headers: []string{"Authorization", "Bearer nbt_a.b"}, refusal: "refused the token"},
		"local, malformed token": {address: local, shared: true, headers: []string{"Authorization", "Bearer"}, refusal: "malformed"},
		"local, by proxy":        {address: local, shared: true, headers: []string{"X-Forwarded-For", "192.0.2.1"}, refusal: "need a bearer token"},
		"snapshot, by proxy":     {address: local, snapshot: true, shared: true, headers: []string{"Forwarded", "for=192.0.2.1", "X-NetBox-Token", own}, refusal: "need a bearer token"},
		"open, shared token":     {address: open, shared: true, refusal: "needs authentication"},
		"open, snapshot":         {address: open, snapshot: true, shared: true, refusal: "needs authentication"},
		"open, no token":         {address: open, refusal: "need a bearer token"},
		"open, own token":        {address: open, headers: []string{"X-NetBox-Token", own}, token: own},
		"secret":                 {address: open, secret: "s3", shared: true, headers: []string{"Authorization", "Bearer s3"}},
		"secret and own token":   {address: open, secret: "s3", headers: []string{"Authorization", "Bearer s3", "X-NetBox-Token", own}, token: own},
		"secret missing":         {address: local, secret: "s3", headers: []string{"X-NetBox-Token", own}, refusal: "MCP_AUTH_TOKEN"},
		"secret wrong":           {address: local, secret: "s3", headers: []string{"Authorization", "Bearer s4"}, refusal: "MCP_AUTH_TOKEN"},
	} {
		gate := &mcpGate{secret: c.secret, client: live}
		if c.snapshot {
			gate.client = nil
		}
		r := httptest.NewRequest(http.MethodPost, "/mcp", nil)
		for i := 0; i < len(c.headers); i += 2 {
			r.Header.Set(c.headers[i], c.headers[i+1])
		}
		err := gate.bind(c.address, c.shared) // which does not listen
		if err == nil {
			p, refusal := gate.principal(r)
			if err = refusal; err == nil && p.Credentials[toolset.Credential] != c.token {
				t.Errorf("%s: the token is %q", name, p.Credentials[toolset.Credential])
			}
		}
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}

func TestMCPShakesHandsWhileNetBoxIsSilent(t *testing.T) {
	srv := netboxtest.NewServer(t)
	srv.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	env := map[string]string{"NETBOX_URL": srv.URL, "NETBOX_TOKEN": netboxtest.Token, "FERRULE_HOME": t.TempDir()}
	stdin, client := io.Pipe()
	replies, stdout := io.Pipe()
	a := &app{stdin: stdin, stdout: stdout, stderr: io.Discard, getenv: func(name string) string { return env[name] }}
	root := a.rootCommand()
	root.SetArgs([]string{"netbox", "mcp"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error)
	go func() { done <- root.ExecuteContext(ctx) }()

	_, _ = io.WriteString(client, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`+"\n")
	if reply, err := bufio.NewReader(replies).ReadString('\n'); err != nil || !strings.Contains(reply, "ferrule-netbox") {
		t.Errorf("got %q, %v", reply, err)
	}
	client.Close()
	if err := <-done; err != nil {
		t.Errorf("at the end of input: %v", err)
	}
}
