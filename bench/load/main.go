// Command load measures "ferrule serve" under many sessions: its memory, and the
// time that it adds to the first token. It runs the real binary, with its
// store, against the fake Messages API. It reads /proc, so it needs Linux.
//
//	go build ./cmd/ferrule && go run ./bench/load -ferrule ./ferrule
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/server/client"
)

var (
	binary    = flag.String("ferrule", "./ferrule", "the binary to measure")
	database  = flag.String("database-url", "", "an empty PostgreSQL database to use in place of SQLite")
	sessions  = flag.Int("sessions", 10_000, "sessions to keep open, each with one turn behind it and a client following")
	streaming = flag.Int("streaming", 1000, "turns streaming at once, for memory")
	busy      = flag.Int("busy", 100, "turns streaming at once, for the first token")
	probes    = flag.Int("probes", 1000, "first tokens to time")
	hold      = flag.Duration("hold", 10*time.Second, "how long to keep streaming")
)

const tokenPace = 40 * time.Millisecond

func respond(req *llm.Request) llmtest.Reply {
	if strings.HasSuffix(llmtest.LastText(req), "stream") {
		return llmtest.Reply{Text: strings.Repeat("token ", 10_000), Pace: tokenPace}
	}
	return llmtest.Say(strings.Repeat("sentence,", 100) + " end")
}

func main() {
	flag.Parse()
	if *sessions <= max(*streaming, *busy) || *probes < 1 {
		log.Fatal("-sessions must be above -streaming and -busy, and -probes above zero")
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	api := httptest.NewServer(&llmtest.API{Model: &llmtest.Model{Respond: respond}})
	defer api.Close()
	server, err := startServer(ctx, *binary, api.URL)
	if err != nil {
		return err
	}
	defer server.stop()
	c := &client.Client{URL: server.url, HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}

	if _, err := openSessions(ctx, c, 1); err != nil {
		return err
	}
	before, began := server.memory("VmRSS"), time.Now()
	open, err := openSessions(ctx, c, *sessions)
	if err != nil {
		return err
	}
	idle := server.memory("VmRSS")
	fmt.Printf("%d sessions opened in %.1f s: %.0f MiB, from %.0f MiB, or %.1f KiB each\n",
		*sessions, time.Since(began).Seconds(), idle/1024, before/1024, (idle-before)/float64(*sessions))

	direct := &anthropic.Model{Name: llm.Sonnet, APIKey: "dummy", BaseURL: api.URL}
	if err := whileStreaming(ctx, open[:*busy], func() error { return timeFirstTokens(ctx, direct, open[*busy:]) }); err != nil {
		return err
	}
	return whileStreaming(ctx, open[:*streaming], func() error {
		time.Sleep(*hold)
		fmt.Printf("%d of them streaming %d tokens a second each: peak %.0f MiB\n", *streaming, time.Second/tokenPace, server.memory("VmHWM")/1024)
		return nil
	})
}

// openSessions leaves n sessions as a browser tab does: used once, and followed.
func openSessions(ctx context.Context, c *client.Client, n int) ([]*client.Session, error) {
	open := make([]*client.Session, n)
	var group errgroup.Group
	group.SetLimit(16)
	for i := range open {
		group.Go(func() (err error) {
			if open[i], err = c.Open(ctx, nil); err != nil {
				return err
			}
			if _, err := firstToken(ctx, open[i]); err != nil {
				return err
			}
			events, err := c.HTTP.Get(c.URL + "/api/sessions/" + open[i].ID() + "/events") //nolint:bodyclose // it ends with the server
			if err != nil {
				return err
			} else if events.StatusCode != http.StatusOK {
				return errors.New(events.Status)
			}
			go io.Copy(io.Discard, events.Body) //nolint:errcheck // as above
			return nil
		})
	}
	return open, group.Wait()
}

// firstToken runs a short turn, and returns how long its first text took.
func firstToken(ctx context.Context, s *client.Session) (took time.Duration, _ error) {
	began := time.Now()
	for e, err := range s.Send(ctx, llm.Text("hello")) {
		if err != nil {
			return 0, err
		}
		if e.Kind == ferrule.KindText && took == 0 {
			took = time.Since(began)
		}
	}
	return took, nil
}

// whileStreaming calls measure once every session is streaming, and fails if any has stopped by its end.
func whileStreaming(ctx context.Context, open []*client.Session, measure func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	started := make(chan struct{}, len(open))
	for _, s := range open {
		group.Go(func() error {
			first := true
			for e, err := range s.Send(ctx, llm.Text("stream")) {
				if e.Kind == ferrule.KindText && first {
					first = false
					started <- struct{}{}
				}
				if e.Kind == ferrule.KindDone && ctx.Err() == nil {
					return errors.Join(errors.New("a turn ended early"), err)
				}
			}
			return nil
		})
	}
	for range open {
		select {
		case <-started:
		case <-ctx.Done():
			return group.Wait()
		}
	}
	err := measure()
	cancel()
	return errors.Join(err, group.Wait())
}

// timeFirstTokens alternates between the server and the model alone, so that both meet the same load.
func timeFirstTokens(ctx context.Context, model llm.Model, open []*client.Session) error {
	through, direct := make([]time.Duration, *probes), make([]time.Duration, *probes)
	for i := range *probes {
		var err error
		if through[i], err = firstToken(ctx, open[i%len(open)]); err != nil {
			return err
		}
		began := time.Now()
		_, err = model.Generate(ctx, &llm.Request{Messages: []llm.Message{llm.UserText("hello")}}, func(d llm.Delta) {
			if d.Kind == llm.DeltaText && direct[i] == 0 {
				direct[i] = time.Since(began)
			}
		})
		if err != nil {
			return err
		}
	}
	slices.Sort(through)
	slices.Sort(direct)
	for _, percentile := range []int{50, 99} {
		i := *probes * percentile / 100
		fmt.Printf("first token with %d streaming, p%d: %.1f ms, against %.1f ms from the model alone\n",
			*busy, percentile, through[i].Seconds()*1000, direct[i].Seconds()*1000)
	}
	return nil
}
