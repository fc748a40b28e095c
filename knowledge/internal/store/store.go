// Package store is the contract between an index and the database that holds it.
//
// Entries are staged first and published later. Ids only grow, and an entry is
// visible once its id is at most [Info.Newest], so publishing is one small
// transaction, and what an interrupted update staged waits for the next one.
package store

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// A Store holds one index. It is safe for concurrent use.
type Store interface {
	// View calls f with the index as last published, which does not change under it.
	View(ctx context.Context, f func(View) error) error
	// Edit calls f when no other Edit runs, in any process: it waits for that or
	// returns ErrBusy. What f staged is kept even if f fails.
	Edit(ctx context.Context, wait bool, f func(Editor) error) error
	Close() error
}

// ErrBusy reports that another Edit is running.
var ErrBusy = errors.New("the index is being updated")

// CheckVersion refuses an index in a newer format than the known one.
func CheckVersion(found, known int) error {
	if found > known {
		return fmt.Errorf("a newer version of Ferrule wrote it (format %d, and this one reads %d)", found, known)
	}
	return nil
}

// A Catalog says what is published.
type Catalog interface {
	Info() Info
	Files(ctx context.Context) ([]File, error)
}

// A View searches the published entries. Matches come best first, and in order
// of id where scores tie.
type View interface {
	Catalog
	// Keyword ranks the entries that have any of the terms by BM25.
	Keyword(ctx context.Context, terms []string, n int) ([]Match, error)
	// Nearest ranks entries by their cosine with a vector of length 1.
	Nearest(ctx context.Context, vector []float32, n int) ([]Match, error)
	// Chunks returns the chunk of each entry.
	Chunks(ctx context.Context, ids []int64) (map[int64][]byte, error)
}

// An Editor changes the index.
type Editor interface {
	Catalog
	// Refs lists every entry, published or staged, in order of id.
	Refs(ctx context.Context) ([]Ref, error)
	// Computed returns what the models made for each entry.
	Computed(ctx context.Context, ids []int64) (map[int64]Computed, error)
	Stage(ctx context.Context, entries []*Entry) error
	// Publish applies the change and makes every remaining entry visible, at once.
	Publish(ctx context.Context, c Change) error
}

// Info describes a published index. It is zero until there is one.
type Info struct {
	Generation int64  // grows with each Publish
	Newest     int64  // the largest id that is visible
	Recipe     string // the settings that the entries were made with
	Model      string // that made the vectors
	Dimensions int
	Chunks     int
	Words      int64    // the sum of the entries' lengths
	Problems   []string // what is missing from the index, for people
}

// AverageLength returns the mean length of an entry, which is never 0.
func (i Info) AverageLength() float64 { return float64(max(i.Words, 1)) / float64(max(i.Chunks, 1)) }

// A File is the state of a source file when it was last read.
type File struct {
	Source  string
	Stamp   string // changes when the file may have; "" if unknown
	Hash    string // of its content
	Problem string // why it is missing, in whole or in part
}

// A Key is a hash.
type Key [16]byte

// A Ref identifies an entry.
type Ref struct {
	ID         int64 // assigned by the store
	Source     string
	Key        Key // of everything in the entry
	Input      Key // of what the models were given
	Length     int // in words
	Dimensions int
}

// Computed is the costly part of an entry.
type Computed struct {
	Summary string
	Vector  []float32 // of length 1
}

// An Entry is a chunk with all that finds it.
type Entry struct {
	Ref
	Computed
	Chunk []byte // opaque to the store
	Terms string // separated by spaces
}

// A Change completes an update.
type Change struct {
	Info  Info     // the store sets Generation and Newest
	Files []File   // to add or replace
	Gone  []string // files to forget
	Drop  []int64  // entries to delete
}

// A Match is an entry with its score.
type Match struct {
	ID    int64
	Score float64
}

// The customary parameters of BM25.
const (
	K1 = 1.2
	B  = 0.75
)

// IDF is the weight of a term that n of total entries have. Unlike that of
// SQLite's bm25 function it stays positive, which small indexes need.
func IDF(n, total int) float64 {
	return math.Log(1 + (float64(total-n)+0.5)/(float64(n)+0.5))
}
