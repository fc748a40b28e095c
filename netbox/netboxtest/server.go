// Package netboxtest has a small fake NetBox for unit tests, and finds the real
// servers that tests with the "real" build tag use.
//
// The fake and its data are synthetic. It copies the habits of NetBox that
// matter to a reader: it ignores unknown filters, matches device names without
// regard to case, includes descendants in region filters, and answers 400 to an
// unknown id or choice and 403 to a bad token.
package netboxtest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/ferrule/ferrule/netbox"
)

// Token is the only token that a [Server] accepts.
const Token = "nbt_synthetic.synthetic" //nolint:gosec // A dummy.

// A Server is a read-only fake NetBox on loopback.
type Server struct {
	URL string

	mu        sync.Mutex
	tables    map[string]*table // by path
	pageSize  int
	intercept func(http.ResponseWriter, *http.Request) bool
	requests  []string
}

// NewServer starts a fake that stops when the test ends. It holds 3 regions,
// 4 sites, 2 roles, 12 devices, 48 interfaces, their addresses and prefixes, a
// wireless LAN with a secret, that LAN's changelog, and a plugin's table.
func NewServer(t testing.TB) *Server {
	s := &Server{tables: network(), pageSize: netbox.PageSize}
	srv := httptest.NewServer(s)
	t.Cleanup(srv.Close)
	s.URL = srv.URL
	return s
}

// Client returns a client for s.
func (s *Server) Client(t testing.TB) *netbox.Client {
	t.Helper()
	return NewClient(t, netbox.Config{URL: s.URL, Token: Token})
}

// SetPageSize lowers the most objects that one answer holds.
func (s *Server) SetPageSize(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = n
}

// Intercept shows f each request first. If f returns true it has answered.
func (s *Server) Intercept(f func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// Deny takes away the permission to read the table at path.
func (s *Server) Deny(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables[path].denied = true
}

// Delete removes an object from the table at path, such as "dcim/devices/".
func (s *Server) Delete(path string, id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tables[path]
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return r["id"] == id })
}

// Requests returns the path and query of each request since it was last called.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.URL.RequestURI())
	intercept := s.intercept
	s.mu.Unlock()
	if intercept != nil && intercept(w, r) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status, body := s.answer(r)
	if body == nil {
		http.Error(w, "<html>Not found</html>", status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func (s *Server) answer(r *http.Request) (int, any) {
	path, ok := strings.CutPrefix(r.URL.Path, "/api/")
	switch {
	case !ok:
		return http.StatusNotFound, nil
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return http.StatusForbidden, row{"detail": "Invalid v2 token"}
	case r.Method != http.MethodGet, s.tables[path] != nil && s.tables[path].denied:
		return http.StatusForbidden, row{"detail": "You do not have permission to perform this action."}
	case path == "status/":
		return http.StatusOK, row{"netbox-version": "4.7.0", "plugins": row{"netbox_lab": "1.0"}}
	case path == "schema/":
		return http.StatusOK, s.schema()
	case s.tables[path] != nil:
		return s.list(s.tables[path], r)
	}
	for _, t := range s.tables {
		for _, o := range t.rows {
			if path == t.path+strconv.Itoa(o["id"].(int))+"/" {
				return http.StatusOK, t.render(o, r.FormValue("fields"))
			}
		}
	}
	return http.StatusNotFound, nil
}

func (s *Server) list(t *table, r *http.Request) (int, any) {
	rows := slices.Clone(t.rows)
	query := r.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		keep, complaint := s.filter(t, name, query[name])
		if complaint != "" {
			return http.StatusBadRequest, row{name: []string{complaint}}
		}
		rows = slices.DeleteFunc(rows, func(o row) bool { return !keep(o) })
	}
	if strings.HasPrefix(query.Get("ordering"), "-") {
		slices.Reverse(rows) // times rise with ids here
	}
	limit, _ := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	offset, _ := strconv.Atoi(query.Get("offset"))
	end := min(offset+min(cmp.Or(limit, s.pageSize), s.pageSize), len(rows))
	results := []row{}
	for _, o := range rows[min(offset, end):end] {
		results = append(results, t.render(o, query.Get("fields")))
	}
	page := row{"count": len(rows), "next": nil, "results": results}
	if end < len(rows) {
		page["next"] = "http://backend.invalid/" // as behind a proxy
	}
	return http.StatusOK, page
}
