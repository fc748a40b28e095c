package mcptool

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ferrule/ferrule"
)

const idleSession = 8 * time.Hour // a working day: not every client starts again by itself

type principalKey struct{}

// ServeHTTP speaks streamable HTTP. It refuses requests that a web page on
// another site could make. A session belongs to the principal who began it,
// with the same credentials: to anyone else it does not exist.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.once.Do(func() {
		s.key = rand.Text()
		s.handler = http.NewCrossOriginProtection().Handler(mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
			p, _ := r.Context().Value(principalKey{}).(ferrule.Principal)
			return s.newSession(p).protocol()
		}, &mcp.StreamableHTTPOptions{SessionTimeout: idleSession}))
	})
	var p ferrule.Principal
	if s.Principal != nil {
		var err error
		if p, err = s.Principal(r); err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
	}
	if signed := r.Header.Get("Mcp-Session-Id"); signed != "" {
		if id, _, _ := strings.Cut(signed, "."); !hmac.Equal([]byte(signed), []byte(s.sign(id, p))) {
			http.Error(w, "session not found", http.StatusNotFound)
			return
		}
	}
	s.handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), principalKey{}, p)))
}

func (s *Server) sign(id string, p ferrule.Principal) string {
	mac := hmac.New(sha256.New, []byte(s.key))
	fmt.Fprintf(mac, "%q %q %q", id, p.ID, p.Credentials)
	return fmt.Sprintf("%s.%x", id, mac.Sum(nil)[:16])
}
