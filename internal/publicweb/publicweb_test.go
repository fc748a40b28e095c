package publicweb

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

const public = "203.0.113.7"

// resolver answers with each address in turn, and then repeats the last.
func resolver(answers ...string) func(context.Context, string, string) ([]netip.Addr, error) {
	return func(context.Context, string, string) ([]netip.Addr, error) {
		addr := netip.MustParseAddr(answers[0])
		if len(answers) > 1 {
			answers = answers[1:]
		}
		return []netip.Addr{addr}, nil
	}
}

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	for _, addr := range strings.Fields(`127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1
		:: ::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::`) {
		c := Client{Lookup: resolver(addr), Dial: func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("dialled")
		}}
		if _, err := c.Get(t.Context(), "http://site.test/"); err == nil || !strings.Contains(err.Error(), "private address") {
			t.Errorf("%s: %v, want a refusal", addr, err)
		}
	}
}

func TestGet(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("hello")) })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxBody+1)) })
	mux.Handle("/moved", http.RedirectHandler("/page", http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler("http://other.test/page", http.StatusFound))
	server := httptest.NewServer(mux)
	defer server.Close()

	for _, tc := range []struct{ url, secondAnswer, want string }{
		{"http://site.test/moved", public, "hello"},
		{"http://site.test/moved", "10.0.0.1", "private address"},
		{"http://site.test/away", public, "http://other.test/page"},
		{"http://site.test/loop", public, "too many redirects"},
		{"http://site.test/huge", public, "larger than 10 MB"},
		{"http://site.test/gone", public, "404"},
		{"ftp://site.test/page", public, "starts with http://"},
	} {
		c := Client{Lookup: resolver(public, tc.secondAnswer), Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != public+":80" {
				t.Errorf("dialled %s", address)
			}
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		}}
		var got string
		if page, err := c.Get(t.Context(), tc.url); err != nil {
			got = err.Error()
		} else {
			got = string(page.Body)
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s gave %.80q, want %q", tc.url, got, tc.want)
		}
	}
}
