package server

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/ferrule/ferrule/server/api"
)

// IsLoopback reports whether a host, with or without a port, names this machine only.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// checkHost keeps a server with no sign-in to this machine. The Host header
// gives away a web page that has pointed its own name at 127.0.0.1, and the
// forwarding headers a proxy that would open the server to others.
func (s *Server) checkHost(r *http.Request) error {
	proxied := r.Header.Get("X-Forwarded-For") != "" || r.Header.Get("Forwarded") != ""
	if s.auth == nil && (proxied || !IsLoopback(r.Host) || !IsLoopback(r.RemoteAddr)) {
		return refuse(api.Forbidden, "this server has no sign-in, so it answers only at localhost: turn on sign-in to reach it from elsewhere")
	}
	return nil
}

// checkOrigin refuses what a page on another site asks for. Unlike
// [http.CrossOriginProtection] it covers GET, which opens a WebSocket.
func (s *Server) checkOrigin(w http.ResponseWriter, r *http.Request) error {
	origin := r.Header.Get("Origin")
	h := w.Header()
	h.Add("Vary", "Origin")
	if origin == "" || r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return nil
	}
	if u, err := url.Parse(origin); err == nil && strings.EqualFold(u.Host, r.Host) {
		return nil
	}
	if !s.origins[strings.ToLower(origin)] {
		return refuse(api.Forbidden, "origin %s is not admitted: add it to CORS_ORIGINS", origin)
	}
	h.Set("Access-Control-Allow-Origin", origin)
	h.Set("Access-Control-Allow-Credentials", "true")
	if r.Method == http.MethodOptions {
		h.Set("Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE")
		h.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, Mcp-Protocol-Version")
		h.Set("Access-Control-Max-Age", "600")
	}
	return nil
}

func parseOrigins(list []string) (map[string]bool, error) {
	origins := map[string]bool{}
	for _, origin := range list {
		u, err := url.Parse(strings.ToLower(strings.TrimRight(origin, "/")))
		if err != nil || u.Scheme == "" || u.Host == "" || u.Path != "" || strings.Contains(origin, "*") {
			return nil, fmt.Errorf("origin %q: name each one in full, such as https://chat.example.com", origin)
		}
		origins[u.Scheme+"://"+u.Host] = true
	}
	return origins, nil
}
