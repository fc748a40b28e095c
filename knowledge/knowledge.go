// Package knowledge lets an agent search its owner's documents and records.
//
// [Open] an [Index] on a file, folder or URL, bring it up to date with
// [Index.Update], then call [Index.Search] or give [Index.Tool] to an agent.
// Keyword search needs nothing else. Search by meaning needs an [Embedder], such
// as the one in package openai. The index is a SQLite file, unless package
// pgvector keeps it in PostgreSQL.
package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/knowledge/internal/chunk"
	"github.com/ferrule/ferrule/knowledge/internal/sqlite"
	"github.com/ferrule/ferrule/knowledge/internal/store"
)

// An Embedder returns a vector for each text, in order. It is called concurrently.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// A Store holds an index. Package pgvector makes one.
type Store = store.Store

// Mode is a way to search.
type Mode string

// The modes.
const (
	Keyword  Mode = "keyword"  // by words and identifiers, ranked with BM25
	Semantic Mode = "semantic" // by meaning, ranked by the cosine of embeddings
	Hybrid   Mode = "hybrid"   // both, with their ranks fused
)

// Config describes an index. It needs a Source, and a Path or a Store.
type Config struct {
	Source string      // a file, a folder or an HTTP(S) URL
	Header http.Header // sent to a URL

	Path  string // of the SQLite file that holds this index and no other
	Store Store  // in place of Path; the index closes it

	Embedder Embedder // nil allows only keyword search
	// EmbeddingModel names the model behind Embedder. When it changes, the next
	// Update rebuilds the index.
	EmbeddingModel string

	Records   *Records // nil reads the source as documents
	Chunking  Chunking
	Summaries *Summaries // nil writes none
	Ranking   Ranking
}

// Records makes a hit of each row of a CSV or XLSX file, or each object of a JSON
// or JSON Lines file. Column names match without regard to case and spacing.
type Records struct {
	Text      []string // the columns to search; a record with none of them is left out
	ID        string   // the column that names a record; by default its number
	Meta      []string // the columns to return with a hit
	Separator string   // between the Text columns; by default a new line
	Delimiter rune     // of a CSV file; by default it is found
	Path      string   // of the list in a JSON file, such as "data.items"; by default it is found
}

// Chunking says how documents are cut into the passages that a search returns.
// A chunk stays within one section and one page. Tokens are estimated at four bytes.
type Chunking struct {
	Tokens  int  // the most in a chunk; by default 512
	Overlap int  // tokens repeated where a section is cut, up to half a chunk
	Flat    bool // fill chunks across headings
	// Style finds headings that are only numbered, not marked up: "legal_contract",
	// "us_legislative", "au_legislative", "academic" or "technical".
	Style string
	Depth int // how many of the style's levels open a section; by default all
}

// Ranking says what a search returns.
type Ranking struct {
	Mode     Mode    // by default Hybrid with an Embedder, and Keyword without
	TopK     int     // the most hits; by default 10
	MinScore float64 // leaves out hits with a lower [Hit.Score]

	// In Hybrid mode a hit scores the weighted mean of (K+1)/(K+rank) over the two
	// rankings. By default the weights are equal and K is 60.
	SemanticWeight, KeywordWeight float64
	K                             int
}

// An Index is a searchable copy of one source. It is safe for concurrent use, and
// several processes may share one.
type Index struct {
	cfg   Config
	store Store
}

// Open opens or makes an index. It does not read the source: [Index.Update] does.
func Open(ctx context.Context, cfg Config) (*Index, error) {
	if err := cfg.check(); err != nil {
		if cfg.Store != nil {
			err = errors.Join(err, cfg.Store.Close())
		}
		return nil, fmt.Errorf("open index: %w", err)
	}
	if cfg.Store != nil {
		return &Index{cfg, cfg.Store}, nil
	}
	s, err := sqlite.Open(ctx, cfg.Path)
	if err != nil {
		return nil, err
	}
	return &Index{cfg, s}, nil
}

// Close releases the index.
func (ix *Index) Close() error { return ix.store.Close() }

// check fills in the defaults and refuses what cannot work.
func (c *Config) check() error {
	r := &c.Ranking
	if r.Mode == "" {
		if r.Mode = Hybrid; c.Embedder == nil {
			r.Mode = Keyword
		}
	}
	if r.SemanticWeight == 0 && r.KeywordWeight == 0 {
		r.SemanticWeight, r.KeywordWeight = 1, 1
	}
	r.TopK, r.K = cmp.Or(r.TopK, 10), cmp.Or(r.K, 60)
	c.Chunking.Tokens = cmp.Or(c.Chunking.Tokens, 512)
	styles := slices.Sorted(maps.Keys(chunk.Styles()))
	switch {
	case c.Source == "":
		return errors.New("there is no Source")
	case (c.Path == "") == (c.Store == nil):
		return errors.New("give either a Path or a Store")
	case r.Mode != Keyword && r.Mode != Semantic && r.Mode != Hybrid:
		return fmt.Errorf("mode %q is not keyword, semantic or hybrid", r.Mode)
	case r.Mode != Keyword && c.Embedder == nil:
		return fmt.Errorf("%s search needs an Embedder", r.Mode)
	case (c.Embedder == nil) != (c.EmbeddingModel == ""):
		return errors.New("an Embedder and its EmbeddingModel go together")
	case min(r.TopK, r.K, c.Chunking.Tokens, c.Chunking.Overlap, c.Chunking.Depth) < 0 || min(r.SemanticWeight, r.KeywordWeight) < 0:
		return errors.New("a size, count or weight is negative")
	case c.Chunking.Style != "" && !slices.Contains(styles, c.Chunking.Style):
		return fmt.Errorf("style %q is not one of %s", c.Chunking.Style, strings.Join(styles, ", "))
	case c.Records != nil && len(c.Records.Text) == 0:
		return errors.New("records need a Text column")
	}
	return c.Summaries.check()
}
