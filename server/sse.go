package server

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/ferrule/ferrule"
)

const eventStream = "text/event-stream"

// writeTimeout is how long a client may take no data before it is dropped. It
// can come back and catch up.
const writeTimeout = 30 * time.Second

// writeEvents sends events as server-sent events. An entry's Seq is its ID, so
// a browser resumes by itself.
func (s *Server) writeEvents(w http.ResponseWriter, r *http.Request, events iter.Seq2[ferrule.Event, error]) {
	w.Header().Set("Content-Type", eventStream)
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	control := http.NewResponseController(w)
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // as below
	encoder, verified := json.NewEncoder(w), time.Now()
	for e, err := range events {
		if err == nil && time.Since(verified) > quietPeriod/2 {
			verified = time.Now()
			_, err = s.Principal(r) // a stream must not outlive its sign-in
		}
		if err != nil {
			s.log.DebugContext(r.Context(), "stream ended", "path", r.URL.Path, "cause", err)
			return
		}
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // a wrapped writer may not offer one
		switch e.Kind {
		case kindPause:
			err = control.Flush()
		case kindQuiet:
			_, err = io.WriteString(w, ":\n\n")
		default:
			if e.Seq > 0 {
				_, _ = fmt.Fprintf(w, "id: %d\n", e.Seq)
			}
			_, _ = io.WriteString(w, "data: ")
			if err = encoder.Encode(e); err == nil {
				_, err = io.WriteString(w, "\n")
			}
		}
		if err != nil {
			return
		}
	}
}
