package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/server/client"
	"github.com/ferrule/ferrule/store/sqlite"
)

// The chat is mounted under a prefix, and a client talks to it.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	store, err := sqlite.Open(ctx, filepath.Join(dir, "sessions.db"))
	check(err)
	defer store.Close()

	agent := &ferrule.Agent{Name: "greeter", Model: llmtest.Script(llmtest.Say("Hello there."))}
	chat, err := server.New(server.Config{Agents: []*server.Agent{{Agent: agent}}, Store: store})
	check(err)
	mux := http.NewServeMux()
	mux.Handle("/chat/", http.StripPrefix("/chat", chat))
	site := httptest.NewServer(mux)
	defer site.Close()

	session, err := (&client.Client{URL: site.URL + "/chat"}).Open(ctx, nil)
	check(err)
	for e, err := range session.Send(ctx, llm.Text("Hi")) {
		if check(err); e.Kind == ferrule.KindText {
			fmt.Print(e.Text)
		}
	}
	check(chat.Shutdown(ctx))
	// Output: Hello there.
}
