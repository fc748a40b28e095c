package server

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/api"
)

// Auth says who a token belongs to. Programs send the token with each request.
// Browsers trade it for a cookie that scripts cannot read.
type Auth struct {
	// Label names the token on the sign-in page, such as "access token".
	Label string
	// Verify returns the token's owner, or an error that wraps [ErrBadToken].
	// Any other error means that it could not tell. A token in use is verified
	// again every minute.
	Verify func(ctx context.Context, token string) (ferrule.Principal, error)
}

// ErrBadToken means that a token belongs to nobody.
var ErrBadToken = errors.New("the token was not accepted")

// AccessTokens signs people in with fixed tokens, given by user name.
func AccessTokens(tokens map[string]string) (*Auth, error) {
	const shortest = 16
	owners := map[[sha256.Size]byte]string{} // by hash, so that timing reveals nothing
	for user, token := range tokens {
		hash := sha256.Sum256([]byte(token))
		switch {
		case user == "":
			return nil, errors.New("an access token has no user name")
		case len(token) < shortest:
			return nil, fmt.Errorf("the access token of %s is under %d characters, and could be guessed", user, shortest)
		case owners[hash] != "":
			return nil, fmt.Errorf("%s and %s have the same access token", user, owners[hash])
		}
		owners[hash] = user
	}
	return &Auth{Label: "access token", Verify: func(_ context.Context, token string) (ferrule.Principal, error) {
		if user, ok := owners[sha256.Sum256([]byte(token))]; ok {
			return ferrule.Principal{ID: user}, nil
		}
		return ferrule.Principal{}, ErrBadToken
	}}, nil
}

const (
	cookieName    = "ferrule_sign_in"
	signInLasts   = 30 * 24 * time.Hour
	verifiedFor   = time.Minute
	outageGrace   = time.Hour // how long the last verdict stands while Verify cannot tell
	verifyTimeout = 10 * time.Second
)

type authenticator struct {
	Auth
	store SignIns

	mu       sync.Mutex
	verified map[[sha256.Size]byte]verdict
}

type verdict struct {
	principal       ferrule.Principal
	reached, stands time.Time
}

// Principal returns who made a request, for handlers that are mounted beside the server.
func (s *Server) Principal(r *http.Request) (ferrule.Principal, error) {
	if s.auth == nil {
		return ferrule.Principal{}, s.checkHost(r)
	}
	token, err := s.auth.token(r)
	if err != nil {
		return ferrule.Principal{}, err
	}
	return s.auth.verify(r.Context(), token)
}

func (a *authenticator) token(r *http.Request) (string, error) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token), nil
	}
	if cookie, err := r.Cookie(cookieName); err == nil {
		id, box := unfold(cookie.Value)
		sealed, err := a.store.SignIn(r.Context(), id)
		if err == nil {
			token, err := box.Open(nil, nil, sealed, nil)
			return string(token), err
		} else if !errors.Is(err, ferrule.ErrNotFound) {
			return "", err
		}
	}
	return "", refuse(api.Unauthorized, "sign in with your %s", a.Label)
}

func (a *authenticator) verify(ctx context.Context, token string) (ferrule.Principal, error) {
	hash, now := sha256.Sum256([]byte(token)), time.Now()
	a.mu.Lock()
	last := a.verified[hash]
	a.mu.Unlock()
	if now.Before(last.stands) {
		return last.principal, nil
	}

	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()
	p, err := a.Verify(ctx, token)
	if err == nil && p.ID == "" { // that would be the local user
		err = ErrBadToken
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.verified, func(_ [sha256.Size]byte, v verdict) bool { return now.Sub(v.reached) > outageGrace })
	switch {
	case errors.Is(err, ErrBadToken):
		delete(a.verified, hash)
		return ferrule.Principal{}, refuse(api.Unauthorized, "%v", err)
	case err == nil:
		last = verdict{principal: p, reached: now}
	case now.Sub(last.reached) > outageGrace:
		return ferrule.Principal{}, refuse(api.Unavailable, "your %s could not be checked: %v", a.Label, err)
	}
	if a.verified == nil {
		a.verified = map[[sha256.Size]byte]verdict{}
	}
	last.stands = now.Add(verifiedFor)
	a.verified[hash] = last
	return last.principal, nil
}

// unfold derives from a cookie the ID of its stored sign-in and the cipher that
// seals the token there. The server keeps no key, so a copy of the database
// reveals no token, and replicas have no secret to share.
func unfold(cookie string) (id string, box cipher.AEAD) {
	name, key := sha256.Sum256([]byte("id:"+cookie)), sha256.Sum256([]byte("key:"+cookie))
	block, _ := aes.NewCipher(key[:]) // neither fails with a key of this size
	box, _ = cipher.NewGCMWithRandomNonce(block)
	return hex.EncodeToString(name[:]), box
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	if s.auth == nil {
		return refuse(api.BadRequest, "this server has no sign-in")
	}
	in, err := readJSON[api.SignIn](w, r, 4<<10)
	if err != nil {
		return err
	}
	token := strings.TrimSpace(in.Token)
	p, err := s.auth.verify(r.Context(), token)
	if err != nil {
		s.log.WarnContext(r.Context(), "sign-in failed", "remote", r.RemoteAddr)
		return err
	}
	cookie := rand.Text()
	id, box := unfold(cookie)
	if err := s.store.SaveSignIn(r.Context(), id, box.Seal(nil, nil, []byte(token), nil), time.Now().Add(signInLasts)); err != nil {
		return err
	}
	s.log.InfoContext(r.Context(), "signed in", "user", p, "remote", r.RemoteAddr)
	setCookie(w, r, cookie, int(signInLasts.Seconds()))
	return noContent(w, nil)
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	if cookie, err := r.Cookie(cookieName); err == nil {
		id, _ := unfold(cookie.Value)
		if err := s.store.DeleteSignIn(r.Context(), id); err != nil {
			return err
		}
	}
	setCookie(w, r, "", -1)
	return noContent(w, nil)
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure is set wherever the browser would send it back
		Name: cookieName, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}
