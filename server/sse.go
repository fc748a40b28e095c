package server

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/server/internal/wire"
)

const eventStream = "text/event-stream"

// writeEvents sends events as server-sent events. An entry's Seq is its ID, so
// a browser resumes by itself.
func (s *Server) writeEvents(w http.ResponseWriter, r *http.Request, events iter.Seq2[ferrule.Event, error]) {
	wire.BeginEvents(w)
	control := http.NewResponseController(w)
	defer control.SetWriteDeadline(time.Time{}) //nolint:errcheck // as below
	encoder, verified := json.NewEncoder(w), time.Now()
	for e, err := range events {
		if err == nil && time.Since(verified) > wire.QuietPeriod/2 {
			verified = time.Now()
			_, err = s.Principal(r) // a stream must not outlive its sign-in
		}
		if err != nil {
			s.log.DebugContext(r.Context(), "stream ended", "path", r.URL.Path, "cause", err)
			return
		}
		_ = control.SetWriteDeadline(time.Now().Add(wire.WriteTimeout)) // a wrapped writer may not offer one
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
