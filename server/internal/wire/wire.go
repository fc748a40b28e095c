// Package wire holds what the server's protocols share: reading a request,
// turning uploads into a prompt, and streaming a response.
package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/ferrule/ferrule/server/api"
)

const (
	// WriteTimeout is how long a client may take no data before it is dropped.
	WriteTimeout = 30 * time.Second
	// QuietPeriod is the longest silence on a stream. Proxies close idle ones.
	QuietPeriod = 20 * time.Second
)

// Invalid returns a refusal of what the client sent.
func Invalid(format string, args ...any) error {
	return &api.Error{Status: http.StatusBadRequest, Code: api.BadRequest, Message: fmt.Sprintf(format, args...)}
}

// TooLarge returns a refusal that names a limit.
func TooLarge(what string, limit int) error {
	return &api.Error{Status: http.StatusRequestEntityTooLarge, Code: api.TooLarge, Message: fmt.Sprintf("%s is over the limit of %d bytes", what, limit)}
}

// ReadBody reads a request's body, which has a minute to arrive.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(time.Minute)) // a wrapped writer may not offer one
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, TooLarge("the message", limit)
	} else if err != nil {
		return nil, Invalid("the request could not be read: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, nil
}

// WriteJSON sends a whole response.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// BeginEvents sets the headers of a stream of server-sent events.
func BeginEvents(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
}

// Stream answers with the server-sent events that produce sends: JSON, under a
// name unless that is empty. A failed write ends the request's context.
func Stream(w http.ResponseWriter, produce func(send func(name string, data any))) {
	BeginEvents(w)
	var mu sync.Mutex
	control := http.NewResponseController(w)
	write := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		_ = control.SetWriteDeadline(time.Now().Add(WriteTimeout))
		_, _ = io.WriteString(w, text)
		_ = control.Flush()
		_ = control.SetWriteDeadline(time.Time{})
	}

	var beating sync.WaitGroup
	done := make(chan struct{})
	defer beating.Wait()
	defer close(done)
	beating.Go(func() {
		for tick := time.Tick(QuietPeriod); ; {
			select {
			case <-tick:
				write(":\n\n")
			case <-done:
				return
			}
		}
	})
	produce(func(name string, data any) {
		text, _ := json.Marshal(data) // adapters send only what came from JSON
		if name != "" {
			name = "event: " + name + "\n"
		}
		write(name + "data: " + string(text) + "\n\n")
	})
}
