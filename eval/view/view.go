// Package view serves the page that shows and compares stored test runs.
package view

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"sync"

	"github.com/ferrule/ferrule/eval"
	"github.com/ferrule/ferrule/web"
)

// A heading is a run without its cases.
type heading struct {
	ID string `json:"id"`
	*eval.Run
}

type handler struct {
	store    eval.Store
	headings sync.Map // by ID; a stored run never changes
}

// Handler serves the web app on one agent's runs. It has no sign-in.
func Handler(agent string, store eval.Store) http.Handler {
	h := &handler{store: store}
	mux := http.NewServeMux()
	mux.Handle("GET /", web.Handler())
	mux.Handle("GET /api/info", answer(func(*http.Request) (any, error) { return map[string]string{"tests": agent}, nil }))
	mux.Handle("GET /api/runs", answer(h.list))
	mux.Handle("GET /api/runs/{run}", answer(func(r *http.Request) (any, error) { return store.Read(r.PathValue("run")) }))
	mux.Handle("GET /api/runs/{run}/against/{baseline}", answer(h.compare))
	return mux
}

func (h *handler) list(*http.Request) (any, error) {
	ids, err := h.store.IDs()
	runs, unread := []any{}, []string{}
	for _, id := range ids {
		if _, known := h.headings.Load(id); !known {
			run, err := h.store.Read(id)
			if err != nil {
				unread = append(unread, err.Error())
				continue
			}
			run.Report.Cases, run.Report.Baseline, run.Metadata.Config = nil, nil, nil
			h.headings.Store(id, heading{id, run})
		}
		run, _ := h.headings.Load(id)
		runs = append(runs, run)
	}
	return map[string]any{"runs": runs, "unread": unread}, err
}

func (h *handler) compare(r *http.Request) (any, error) {
	run, err := h.store.Read(r.PathValue("run"))
	if err != nil {
		return nil, err
	}
	baseline, err := h.store.Read(r.PathValue("baseline"))
	if err != nil {
		return nil, err
	}
	return eval.Compare(baseline.Report, run.Report), nil
}

func answer(f func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		body, err := f(r)
		if errors.Is(err, fs.ErrNotExist) {
			w.WriteHeader(http.StatusNotFound)
			body = map[string]string{"code": "not_found", "message": "there is no such run"}
		} else if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
			body = map[string]string{"code": "internal", "message": err.Error()}
		}
		_ = json.NewEncoder(w).Encode(body) // the browser has gone
	}
}
