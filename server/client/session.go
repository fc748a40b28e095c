package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/sse"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
)

// A Session is a conversation on a server. It needs no closing.
type Session struct {
	client  *Client
	info    api.Session
	approve ferrule.Approver

	mu    sync.Mutex
	model string
}

// ID returns the name under which the server stores the session.
func (s *Session) ID() string { return s.info.ID }

// Agent returns the name of the session's agent.
func (s *Session) Agent() string { return s.info.Agent }

// SetModel changes the model from the next turn on.
func (s *Session) SetModel(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.model = id
}

func (s *Session) path(rest string) string { return "/api/sessions/" + url.PathEscape(s.ID()) + rest }

// Send is [ferrule.Session.Send] on the server. As there, leaving the loop or
// ending ctx stops the turn. Displays come with their content.
func (s *Session) Send(ctx context.Context, input ...llm.Block) iter.Seq2[ferrule.Event, error] {
	return func(yield func(ferrule.Event, error) bool) {
		s.mu.Lock()
		m := api.Message{Blocks: input, Model: s.model, Retry: len(input) == 0, Unattended: s.approve == nil}
		s.mu.Unlock()
		(&turn{session: s, yield: yield}).run(ctx, m)
	}
}

// Stop interrupts the running turn, if there is one.
func (s *Session) Stop(ctx context.Context) error {
	return s.client.call(ctx, http.MethodPost, s.path("/stop"), nil, nil)
}

// Reset makes the model forget the conversation. The transcript keeps it.
func (s *Session) Reset(ctx context.Context) error {
	return s.client.call(ctx, http.MethodPost, s.path("/reset"), nil, nil)
}

// Display returns one of the session's displays with all of its content.
func (s *Session) Display(ctx context.Context, id string) (*ferrule.Display, error) {
	d := new(ferrule.Display)
	return d, s.client.call(ctx, http.MethodGet, s.path("/displays/"+url.PathEscape(id)), nil, d)
}

// Transcript returns the session's entries, less those that a rewind withdrew.
func (s *Session) Transcript(ctx context.Context) ([]ferrule.Event, error) {
	var entries []ferrule.Event
	for e, err := range s.events(ctx, 0) {
		switch {
		case err != nil:
			return nil, err
		case e.Kind == api.KindStatus:
			return entries, nil
		case e.Kind == ferrule.KindRewind:
			entries = append(slices.DeleteFunc(entries, func(old ferrule.Event) bool { return old.Seq >= e.To }), e)
		case e.Seq > 0:
			entries = append(entries, e)
		}
	}
	return nil, errCut
}

const eventStream = "text/event-stream"

var errCut = errors.New("the server closed the stream")

// events follows the session. Its last item is always an error.
func (s *Session) events(ctx context.Context, after int64) iter.Seq2[ferrule.Event, error] {
	return func(yield func(ferrule.Event, error) bool) {
		resp, err := s.client.do(ctx, http.MethodGet, s.path(fmt.Sprint("/events?after=", after)), eventStream, nil)
		if err != nil {
			yield(ferrule.Event{}, err)
			return
		}
		defer resp.Body.Close()
		decode(resp.Body)(yield)
	}
}

func decode(stream io.Reader) iter.Seq2[ferrule.Event, error] {
	return func(yield func(ferrule.Event, error) bool) {
		for data, err := range sse.Data(stream) {
			var e ferrule.Event
			if err == nil {
				err = json.Unmarshal(data, &e)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
		yield(ferrule.Event{}, errCut)
	}
}
