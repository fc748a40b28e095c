package knowledge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/internal/document"
	"github.com/ferrule/ferrule/knowledge/internal/chunk"
	"github.com/ferrule/ferrule/knowledge/internal/store"
)

// readerVersion must grow when the same file would give other chunks or terms.
const readerVersion = 2

// recordTokens is where a record is cut, to stay within what embedding models take.
const recordTokens = 3000

// recipe identifies every setting that shapes an entry.
func (c *Config) recipe() string {
	settings, _ := json.Marshal([]any{readerVersion, c.Records, c.Chunking, c.EmbeddingModel, c.Summaries.recipe()})
	return string(settings)
}

// A piece is a chunk on its way into the index.
type piece struct {
	store.Entry
	hit      Hit
	label    string   // more words to find it by: its file's name or its record's id
	within   *passage // what its summary is written from, if it gets one
	computed bool     // its summary and vector were taken from an earlier entry
}

// input returns the text that stands for the piece in both kinds of search.
func (p *piece) input() string {
	parts := []string{strings.Join(p.hit.Headings, " > "), p.Summary, p.hit.Text}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n\n")
}

func hash(parts ...string) (key store.Key) {
	h := sha256.New()
	for _, part := range parts {
		h.Write([]byte(strconv.Itoa(len(part)) + ":" + part))
	}
	copy(key[:], h.Sum(nil))
	return key
}

// A reading is the outcome of looking at a file.
type reading struct {
	file    store.File
	changed bool
	pieces  []*piece
}

// read cuts a file into pieces, unless it is as it was. A file that cannot be
// read has a problem, which is not an error.
func (u *update) read(ctx context.Context, f sourceFile) (reading, error) {
	old := u.known[f.source]
	data, err := f.read()
	if err != nil {
		file := store.File{Source: f.source, Problem: err.Error()}
		return reading{file: file, changed: file != old}, nil
	}
	sum := sha256.Sum256(data)
	r := reading{file: store.File{Source: f.source, Stamp: f.stamp, Hash: hex.EncodeToString(sum[:16])}}
	if r.changed = r.file.Hash != old.Hash; !r.changed {
		r.file.Problem = old.Problem
		return r, nil
	}
	if u.cfg.Records != nil {
		r.pieces, err = u.cfg.Records.pieces(f, data)
	} else {
		r.pieces, err = u.documentPieces(ctx, f, data)
	}
	if err != nil {
		r.file.Problem = err.Error()
	}
	for _, p := range r.pieces {
		p.Source, p.Chunk = f.source, p.hit.encode()
		p.Key = hash(u.recipe, string(p.Chunk))
		if p.within != nil {
			p.Input = hash(u.cfg.EmbeddingModel, p.input(), u.cfg.Summaries.recipe(), f.source)
		} else if u.cfg.Embedder != nil {
			p.Input = hash(u.cfg.EmbeddingModel, p.input())
		}
	}
	return r, ctx.Err()
}

// documentPieces may return both pieces and an error, for a file that is partly readable.
func (u *update) documentPieces(ctx context.Context, f sourceFile, data []byte) ([]*piece, error) {
	doc, err := document.Read(ctx, f.name, data, document.Selection{})
	if err != nil {
		return nil, err
	}
	c := u.cfg.Chunking
	var pieces []*piece
	for i, part := range chunk.Split(doc, chunk.Options{Size: c.Tokens, Overlap: c.Overlap, Flat: c.Flat, Style: c.Style, Depth: c.Depth}) {
		pieces = append(pieces, &piece{
			hit:   Hit{ID: fmt.Sprintf("%s#%d", f.source, i+1), Source: f.source, Text: part.Text, Headings: part.Headings, Page: part.Page},
			label: strings.TrimSuffix(path.Base(f.name), path.Ext(f.name)),
		})
	}
	if u.cfg.Summaries != nil {
		assignPassages(pieces)
	}
	switch {
	case len(pieces) == 0:
		return nil, errors.New("the file has no text")
	case doc.Warning != "":
		return pieces, errors.New(doc.Warning)
	}
	return pieces, nil
}

func (r *Records) pieces(f sourceFile, data []byte) ([]*piece, error) {
	columns := slices.Concat(r.Text, r.Meta)
	if r.ID != "" {
		columns = append(columns, r.ID)
	}
	records, err := document.Records(f.name, data, document.RecordOptions{Columns: columns, Delimiter: r.Delimiter, Path: r.Path})
	if err != nil {
		return nil, err
	}
	var pieces []*piece
	for _, record := range records {
		texts, meta := record.Values[:len(r.Text)], record.Values[len(r.Text):]
		p := piece{hit: Hit{ID: strconv.Itoa(record.Number), Source: f.source}}
		if r.ID != "" {
			id := record.Values[len(columns)-1]
			// A short id such as 12 would match every query that has that number.
			if p.hit.ID = cmp.Or(id, "#"+p.hit.ID); len(id) > 3 {
				p.label = id
			}
		}
		if len(r.Meta) > 0 {
			p.hit.Meta = make(map[string]string, len(r.Meta))
		}
		for i, column := range r.Meta {
			p.hit.Meta[column] = meta[i]
		}
		text := strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), cmp.Or(r.Separator, "\n"))
		for _, p.hit.Text = range chunk.Text(text, recordTokens) {
			pieces = append(pieces, new(p))
		}
	}
	if len(pieces) == 0 {
		return nil, fmt.Errorf("no record has text in %s", strings.Join(r.Text, " or "))
	}
	return pieces, nil
}
