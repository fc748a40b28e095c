// Package replay records what models answer, and answers the same requests
// later with no key and no cost. Tools are not recorded: they run each time.
package replay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ferrule/ferrule/internal/atomicfile"
	"github.com/ferrule/ferrule/internal/redact"
	"github.com/ferrule/ferrule/llm"
)

const (
	version = 1
	dirMark = "${AGENT_DIR}"
	maxDiff = 4000 // bytes
)

var errMismatch = errors.New("the request differs from its recording")

// A Recording holds requests and their replies, by track. The zero value is
// empty and ready. Its models are safe for concurrent use.
type Recording struct {
	mu       sync.Mutex
	file     file
	fresh    map[string]bool // the tracks recorded since it was read
	redactor *redact.Redactor
	dir      string // as JSON spells it
}

type file struct {
	Version int                    `json:"version"`
	Tracks  map[string][]*exchange `json:"tracks"`
	// Parts holds each prompt, tool list and message once, by its hash,
	// because every request repeats the one before.
	Parts map[string]json.RawMessage `json:"parts"`
}

type exchange struct {
	Request []string        `json:"request"`
	Reply   json.RawMessage `json:"reply"`
	played  bool
}

// Read loads a saved recording.
func Read(path string) (*Recording, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := new(Recording)
	err = json.Unmarshal(data, &r.file)
	switch {
	case r.file.Version > version:
		return nil, fmt.Errorf("%s was recorded by a newer Ferrule: upgrade to use it", path)
	case err != nil || r.file.Version == 0 || r.file.Tracks == nil:
		return nil, fmt.Errorf("%s is not a recording", path)
	}
	return r, nil
}

// Save writes the recording. Tracks that were not recorded again are kept.
func (r *Recording) Save(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	saved := file{Version: version, Tracks: map[string][]*exchange{}, Parts: map[string]json.RawMessage{}}
	maps.Copy(saved.Tracks, r.file.Tracks)
	for _, track := range saved.Tracks {
		for _, e := range track {
			for _, hash := range e.Request {
				saved.Parts[hash] = r.file.Parts[hash]
			}
		}
	}
	data, err := json.MarshalIndent(saved, "", " ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o644)
}

// Hide keeps secrets out of the recording, and the agent's folder too, so that
// it plays in another checkout. Call it before the first request.
func (r *Recording) Hide(dir string, secrets []string) {
	r.redactor, r.dir = redact.New(secrets...), ""
	if filepath.Dir(dir) != dir { // the root is part of every path
		quoted, _ := json.Marshal(dir) // a string always marshals
		r.dir = string(quoted[1 : len(quoted)-1])
	}
}

type trackKey struct{}

// WithTrack names the conversation that requests made with the context belong to.
func WithTrack(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, trackKey{}, name)
}

// Record returns m with its replies added to the recording.
func (r *Recording) Record(m llm.Model) llm.Model {
	return eachTier(m, func(m llm.Model) llm.Model { return recorder{m, r} })
}

// Play returns a model that answers from the recording. Of m it uses only Info.
func (r *Recording) Play(m llm.Model) llm.Model {
	return eachTier(m, func(m llm.Model) llm.Model { return player{m, r} })
}

func eachTier(m llm.Model, wrap func(llm.Model) llm.Model) llm.Model {
	ladder, ok := m.(llm.Ladder)
	if !ok {
		return wrap(m)
	}
	ladder = slices.Clone(ladder)
	for i, tier := range ladder {
		ladder[i] = wrap(tier)
	}
	return ladder
}

type recorder struct {
	llm.Model
	to *Recording
}

func (m recorder) Check() error {
	if checker, ok := m.Model.(interface{ Check() error }); ok {
		return checker.Check()
	}
	return nil
}

func (m recorder) Generate(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Response, error) {
	reply, err := m.Model.Generate(ctx, req, emit)
	if err != nil {
		return reply, err
	}
	r, kept := m.to, *reply
	kept.Message.Native = nil // only the provider needs it
	hashes, parts := r.split(m.Info(), req)
	e := &exchange{Request: hashes, Reply: r.encode(kept)}
	track, _ := ctx.Value(trackKey{}).(string)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file.Parts == nil {
		r.file.Tracks, r.file.Parts = map[string][]*exchange{}, map[string]json.RawMessage{}
	}
	if r.fresh == nil {
		r.fresh = map[string]bool{}
	}
	if !r.fresh[track] {
		r.fresh[track], r.file.Tracks[track] = true, nil
	}
	r.file.Tracks[track] = append(r.file.Tracks[track], e)
	for i, hash := range hashes {
		r.file.Parts[hash] = parts[i]
	}
	return reply, nil
}

type player struct {
	llm.Model
	from *Recording
}

func (m player) Generate(ctx context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Response, error) {
	r := m.from
	hashes, parts := r.split(m.Info(), req)
	track, _ := ctx.Value(trackKey{}).(string)

	r.mu.Lock()
	defer r.mu.Unlock()
	var next *exchange
	for _, e := range r.file.Tracks[track] {
		switch {
		case e == nil || e.played:
		case slices.Equal(e.Request, hashes): // not always the next: subagents ask in any order
			e.played = true
			reply := new(llm.Response)
			return reply, json.Unmarshal(bytes.ReplaceAll(e.Reply, []byte(dirMark), []byte(r.dir)), reply)
		case next == nil:
			next = e
		}
	}
	if next == nil {
		return nil, fmt.Errorf("%w: no further request was recorded for %q; record it again", errMismatch, track)
	}
	var recorded []json.RawMessage
	for _, hash := range next.Request {
		recorded = append(recorded, r.file.Parts[hash])
	}
	diff := udiff.Unified("recorded", "now", readable(recorded), readable(parts))
	if len(diff) > maxDiff {
		diff = strings.ToValidUTF8(diff[:maxDiff], "") + "\n(the difference goes on)"
	}
	return nil, fmt.Errorf("%w; if that is meant, record it again:\n%s", errMismatch, strings.TrimSpace(diff))
}

// split returns the parts of a request, safe to save, and their hashes.
func (r *Recording) split(model llm.Info, req *llm.Request) (hashes []string, parts []json.RawMessage) {
	type object = map[string]any
	parts = append(parts,
		r.encode(object{"model": model.Provider + "/" + model.ID, "system": req.System, "format": req.Format, "web_search": req.WebSearch}),
		r.encode(object{"tools": req.Tools}))
	for _, message := range req.Messages {
		message.Native = nil
		parts = append(parts, r.encode(message))
	}
	for _, part := range parts {
		sum := sha256.Sum256(part)
		hashes = append(hashes, hex.EncodeToString(sum[:10]))
	}
	return hashes, parts
}

func (r *Recording) encode(v any) json.RawMessage {
	data, _ := json.Marshal(v) // requests and replies hold only valid JSON
	if r.dir != "" {
		data = bytes.ReplaceAll(data, []byte(r.dir), []byte(dirMark))
	}
	return r.redactor.JSON(data)
}

// readable lays parts out with a line for each line of their texts.
func readable(parts []json.RawMessage) string {
	var b bytes.Buffer
	for _, part := range parts {
		_ = json.Indent(&b, part, "", " ") // a part that is missing shows as a difference
		b.WriteByte('\n')
	}
	return strings.NewReplacer(`\\`, `\\`, `\n`, "\n").Replace(b.String())
}
