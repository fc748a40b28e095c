package server

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ferrule/ferrule"
)

func TestHostAndOrigin(t *testing.T) {
	f := start(t, func(c *Config) { c.Origins = []string{"https://Chat.example.com/"} })
	for _, tt := range []struct {
		header, value string
		status        int
	}{
		{"Host", "localhost:8001", 200},
		{"Host", "[::1]:8001", 200},
		{"Host", "rebound.example.com", 403},
		{"X-Forwarded-For", "192.0.2.1", 403},
		{"Origin", f.web.URL, 200},
		{"Origin", "https://chat.example.com", 200},
		{"Origin", "http://localhost:3000", 403},
		{"Origin", "null", 403},
	} {
		f.header = http.Header{tt.header: {tt.value}}
		f.want(tt.status, "GET", "/api/sessions", "")
	}
	f.header = http.Header{"Origin": {"https://chat.example.com"}}
	if h, _ := f.want(204, "OPTIONS", "/api/sessions", ""); h.Get("Access-Control-Allow-Origin") != "https://chat.example.com" {
		t.Errorf("preflight: %v", h)
	}
	if h, _ := f.want(200, "GET", "/", "", "<title>"); !strings.Contains(h.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("page: %v", h)
	}
	if _, err := parseOrigins([]string{"*"}); err == nil {
		t.Error("every origin was admitted")
	}
}

func TestPeopleSeeOnlyTheirOwn(t *testing.T) {
	f := start(t, withTokens)
	alice, bob := f.as(aliceToken), f.as(bobToken)
	s := alice.session()
	read := alice.follow(s + "/events")
	alice.turn(s, `{"text":"list 5"}`)
	display := last(read(ferrule.KindToolEnd)).Call.Display.ID
	alice.want(200, "GET", s+"/displays/"+display+"?offset=3&limit=1", "", `[[3,"alice"]]`)

	bodies := map[string]string{"PATCH": `{"title":"mine"}`, "messages": `{"text":"hi"}`}
	fill := strings.NewReplacer("/api/sessions/{session}", s, "{display}", display, "{approval}", "a")
	for pattern := range f.server.routes() {
		if method, path, _ := strings.Cut(pattern, " "); strings.Contains(path, "{session}") {
			body := bodies[method] + bodies[filepath.Base(path)]
			bob.want(404, method, fill.Replace(path), body)
			f.want(401, method, fill.Replace(path), body)
		}
	}
	bob.want(404, "GET", "/ws/chat?session="+filepath.Base(s), "")
	bob.want(200, "GET", "/api/sessions", "", "[]")
	bob.want(200, "POST", "/api/agents/test/actions/console", "", `"bob"`)
	f.want(401, "GET", "/ws/chat", "")
	if _, info := f.want(200, "GET", "/api/info", "", "access token"); strings.Contains(info, "agents") {
		t.Errorf("before sign-in: %s", info)
	}
}

func TestCookie(t *testing.T) {
	f := start(t, withTokens)
	f.want(401, "POST", "/api/sign-in", `{"token":"wrong"}`)
	h, _ := f.want(204, "POST", "/api/sign-in", `{"token":" `+aliceToken+`\n"}`)
	cookie, err := http.ParseSetCookie(h.Get("Set-Cookie"))
	if f.must(err); !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || strings.Contains(cookie.Value, aliceToken) {
		t.Errorf("cookie: %v", cookie)
	}
	files, _ := filepath.Glob(f.path + "*")
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(aliceToken)) || bytes.Contains(data, []byte(cookie.Value)) {
			t.Errorf("%s holds a secret", file)
		}
	}

	f.boot(withTokens)
	f.header.Set("Cookie", cookie.Name+"="+cookie.Value)
	f.want(200, "GET", "/api/info", "", `"user":"alice"`)
	f.want(204, "DELETE", "/api/sign-in", "")
	f.want(401, "GET", "/api/sessions", "")
}

func TestTokensAreVerifiedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var verdict error
		a := &authenticator{Auth: Auth{Verify: func(context.Context, string) (ferrule.Principal, error) {
			return ferrule.Principal{ID: "alice"}, verdict
		}}}
		outage := errors.New("unreachable")
		for i, step := range []struct {
			after   time.Duration
			verdict error
			valid   bool
		}{
			{0, outage, false}, {0, nil, true}, {2 * time.Minute, outage, true}, {2 * time.Hour, outage, false},
			{0, nil, true}, {2 * time.Minute, ErrBadToken, false}, {0, outage, false},
		} {
			time.Sleep(step.after)
			verdict = step.verdict
			if _, err := a.verify(t.Context(), "token"); (err == nil) != step.valid {
				t.Errorf("step %d: %v", i, err)
			}
		}
	})
}

func TestWeakAccessTokens(t *testing.T) {
	for _, tokens := range []map[string]string{{"a": "short"}, {"": aliceToken}, {"a": aliceToken, "b": aliceToken}} {
		if _, err := AccessTokens(tokens); err == nil {
			t.Errorf("%v was accepted", tokens)
		}
	}
}
