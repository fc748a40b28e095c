package netbox_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/netboxtest"
)

type transportFunc func(*http.Request) *http.Response

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

func reply(status int, body string, header ...string) *http.Response {
	resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	if len(header) == 2 {
		resp.Header.Set(header[0], header[1])
	}
	return resp
}

func scripted(t *testing.T, f transportFunc) *netbox.Client {
	return netboxtest.NewClient(t, netbox.Config{URL: "https://netbox.invalid", Token: netboxtest.Token, Transport: f})
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got error %v, want one line with %q", err, part)
	}
}

func TestAddressAndTokenForms(t *testing.T) {
	v1 := strings.Repeat("a", 40)
	for _, c := range []struct{ url, token, want string }{
		{"https://nb.invalid", v1, "https://nb.invalid/api/status/ Token " + v1},
		{" https://nb.invalid/api/ ", "Token " + v1 + "\n", "https://nb.invalid/api/status/ Token " + v1},
		{"http://nb.invalid:8000/netbox/api", "nbt_a.b", "http://nb.invalid:8000/netbox/api/status/ Bearer nbt_a.b"},
		{"https://api/netbox/", "Bearer nbt_a.b", "https://api/netbox/api/status/ Bearer nbt_a.b"},
	} {
		var got string
		client := netboxtest.NewClient(t, netbox.Config{URL: c.url, Token: c.token, Transport: transportFunc(func(r *http.Request) *http.Response {
			got = r.URL.String() + " " + r.Header.Get("Authorization")
			return reply(200, "{}")
		})})
		if _, err := client.Get(t.Context(), "status/", nil); err != nil || got != c.want {
			t.Errorf("%q: sent %q (%v), want %q", c.url, got, err, c.want)
		}
	}
	for _, c := range []struct{ url, token, want string }{
		{"", v1, "NETBOX_URL is not set"},
		{"nb.invalid", v1, "not a web address"},
		{"https://me:hunter2@nb.invalid", v1, "user name"},
		{"https://nb.invalid", "hunter2", "malformed"},
		{"https://nb.invalid", "nbt_hunter2", "malformed"},
	} {
		_, err := netbox.NewClient(netbox.Config{URL: c.url, Token: c.token})
		wantError(t, err, c.want)
		if !errors.Is(err, netbox.ErrConfig) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: want ErrConfig that repeats no secret", err)
		}
	}
}

func TestFailuresNameCauseAndRemedy(t *testing.T) {
	for want, answer := range map[string]struct {
		status int
		body   string
		header []string
	}{
		"refused the token (Invalid v2 token)":      {403, `{"detail":"Invalid v2 token"}`, nil},
		"ask an administrator":                      {403, `{"detail":"You do not have permission to perform this action."}`, nil},
		"login page":                                {200, "<html>Sign in</html>", nil},
		"redirects to https://sso.invalid/in: ":     {302, "", []string{"Location", "https://sso.invalid/in?state=x"}},
		"base path":                                 {404, "<html></html>", nil},
		"400 for dcim/sites/: status: Pick another": {400, `{"status":["Pick\nanother."]}`, nil},
	} {
		_, err := scripted(t, func(*http.Request) *http.Response { return reply(answer.status, answer.body, answer.header...) }).Get(t.Context(), "dcim/sites/", nil)
		wantError(t, err, want)
	}
}

func TestPrivateAuthority(t *testing.T) {
	srv := httptest.NewTLSServer(netboxtest.NewServer(t))
	defer srv.Close()
	cfg := netbox.Config{URL: srv.URL, Token: netboxtest.Token}
	_, err := netboxtest.NewClient(t, cfg).Get(t.Context(), "status/", nil)
	wantError(t, err, "NETBOX_CA_FILE")

	cfg.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(cfg.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: srv.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := netboxtest.NewClient(t, cfg).Get(t.Context(), "status/", nil); err != nil {
		t.Error(err)
	}
}

func TestOnlyReadsAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, start := 0, time.Now()
		c := scripted(t, func(*http.Request) *http.Response {
			calls++
			switch calls {
			case 1:
				return reply(429, "", "Retry-After", "7")
			case 3:
				return reply(200, "{}")
			}
			return reply(502, "")
		})
		if _, err := c.Get(t.Context(), "status/", nil); err != nil || time.Since(start) < 7*time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
		_, err := c.Do(t.Context(), &netbox.Request{Method: "POST", Path: "dcim/sites/", Body: netbox.Object{}})
		wantError(t, err, "502")
		if calls != 4 {
			t.Errorf("%d calls, want 3 reads and 1 write", calls)
		}
		_, err = c.Get(t.Context(), "status/", nil)
		wantError(t, err, "502")
	})
}

func TestTokensShareTheInFlightLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int32
		release := make(chan struct{})
		c := scripted(t, func(*http.Request) *http.Response {
			running.Add(1)
			<-release
			return reply(200, "{}")
		})
		var wg sync.WaitGroup
		for i := range 10 {
			other, _ := c.WithToken(fmt.Sprint("nbt_key.", i))
			wg.Go(func() { _, _ = other.Get(t.Context(), "status/", nil) })
		}
		synctest.Wait()
		if n := running.Load(); n != 4 {
			t.Errorf("%d in flight, want 4", n)
		}
		close(release)
		wg.Wait()
	})
}

func TestSecretsStayInNetBox(t *testing.T) {
	srv := netboxtest.NewServer(t)
	c := srv.Client(t)
	open := netboxtest.NewClient(t, netbox.Config{URL: srv.URL, Token: netboxtest.Token, ShowSecrets: true})
	for _, path := range []string{"dcim/devices/", "dcim/devices/1/", "wireless/wireless-lans/", "core/object-changes/"} {
		for client, want := range map[*netbox.Client]bool{c: false, open: true} {
			body, err := client.Get(t.Context(), path, nil)
			if got := strings.Contains(fmt.Sprint(body), netboxtest.Secret); err != nil || got != want {
				t.Errorf("%s: secret shown = %v (%v), want %v", path, got, err, want)
			}
		}
	}
	srv.Requests()
	for _, target := range []string{
		"users/tokens/", "dcim/../users/tokens/", "users/%74okens/", "wireless/wireless-lans/?auth_psk__isw=s",
		"wireless/wireless-lans/?ordering=id,-auth_psk", "dcim/devices/?cf_admin_password=x", "extras/webhooks/?q=x", "dcim/devices/?export=all",
		"extras/config-contexts/?q=x",
	} {
		path, raw, _ := strings.Cut(target, "?")
		query, _ := url.ParseQuery(raw)
		if _, err := c.Get(t.Context(), path, query); err == nil || len(srv.Requests()) > 0 {
			t.Errorf("%s was sent", target)
		}
	}
}

func TestListSurvivesChanges(t *testing.T) {
	srv := netboxtest.NewServer(t)
	c := srv.Client(t)
	table := mustTable(t, c, "interfaces")
	srv.SetPageSize(5)
	var ids []int64
	err := c.List(t.Context(), table, nil, func(p *netbox.Page) error {
		for _, o := range p.Objects {
			ids = append(ids, netbox.ID(o))
		}
		srv.Delete(table.Path, int(netbox.ID(p.Objects[0]))) // would shift every later offset
		return nil
	})
	slices.Sort(ids)
	if err != nil || len(ids) != 48 || len(slices.Compact(ids)) != 48 {
		t.Errorf("read %v (%v), want 48 different ids", ids, err)
	}

	// With no id filter to page by, a shift is noticed.
	bare := &netbox.Table{Path: "dcim/devices/"}
	if all, err := c.All(t.Context(), bare, nil); err != nil || len(all) != 12 {
		t.Errorf("read %d (%v), want 12", len(all), err)
	}
	wantError(t, c.List(t.Context(), bare, nil, func(*netbox.Page) error {
		srv.Delete(bare.Path, 1)
		return nil
	}), "changed while")
}
