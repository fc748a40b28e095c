package server

import (
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/testcase"
	"github.com/ferrule/ferrule/server/api"
)

// getTestCase exports a conversation as an entry of an agent file's test_cases.
func (s *Server) getTestCase(w http.ResponseWriter, r *http.Request, p ferrule.Principal) error {
	entries, err := ferrule.ReadTranscript(r.Context(), s.store, p, r.PathValue("session"))
	if err != nil {
		return err
	}
	// The server's own secrets are not masked: that would confirm a guess at one.
	entry, err := testcase.YAML("", entries, slices.Collect(maps.Values(p.Credentials)))
	if err != nil {
		return refuse(api.BadRequest, "%v", err)
	}
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Content-Disposition", "attachment")
	_, _ = io.WriteString(w, "# Add this under test_cases, or name this file in test_cases_file.\n"+entry) //nolint:gosec // it is a download, never a page
	return nil
}
