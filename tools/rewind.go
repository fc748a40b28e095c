package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/fspath"
)

const (
	checkpointKey     = "checkpoint"
	checkpointVersion = 1
)

// A checkpoint goes into the session's log before Write or Edit changes a file.
type checkpoint struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	Existed bool   `json:"existed"`
	Before  []byte `json:"before,omitempty"`
	After   string `json:"after"` // a digest
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func recordCheckpoint(ctx context.Context, old file, text string) error {
	return ferrule.CallFrom(ctx).Record(ctx, checkpointKey, checkpoint{
		Version: checkpointVersion, Path: old.path, Existed: old.info != nil, Before: []byte(old.text), After: digest(text),
	})
}

// ErrChanged means that [Rewind] would lose a change that the agent did not make.
var ErrChanged = errors.New("has been changed by something else since the agent edited it")

// RewindOptions adjusts [Rewind]. A nil pointer means the zero value.
type RewindOptions struct {
	DryRun bool // only list the files
	Force  bool // also restore files that something else has changed since, losing that change
}

// Rewind undoes what Write and Edit have done in a session since the log entry
// with the given Seq, usually a prompt's; zero undoes it all. It returns the
// files that it restored or removed. If something else, such as a person or a
// shell command, has since changed one of them, it fails and changes nothing.
//
// Call it between turns. To withdraw the conversation too, call
// [ferrule.Session.Rewind] afterwards.
func Rewind(ctx context.Context, s *ferrule.Session, since int64, opts *RewindOptions) ([]string, error) {
	if opts == nil {
		opts = &RewindOptions{}
	}
	entries, err := s.Transcript(ctx)
	if err != nil {
		return nil, err
	}
	saving.Lock()
	defer saving.Unlock()
	undo, err := planRewind(entries, since, opts.Force)
	if err != nil {
		return nil, fmt.Errorf("rewind files: %w", err)
	}
	var restored []string
	for _, c := range undo {
		switch {
		case opts.DryRun:
		case c.Existed:
			err = saveFile(c.Path, c.Before)
		default:
			err = os.Remove(c.Path)
		}
		if err != nil {
			return restored, fmt.Errorf("rewind files: %w", err)
		}
		restored = append(restored, c.Path)
	}
	return restored, nil
}

// planRewind returns the first checkpoint from since on of each file that now differs from it.
func planRewind(entries []ferrule.Event, since int64, force bool) ([]checkpoint, error) {
	first := map[string]checkpoint{}
	known := map[string][]string{} // by path, the digests of content that is safe to drop
	for _, e := range entries {
		if e.Seq < since || e.Kind != ferrule.KindData || e.Text != checkpointKey {
			continue
		}
		var c checkpoint
		if err := json.Unmarshal(e.Data, &c); err != nil {
			return nil, err
		}
		if c.Version > checkpointVersion {
			return nil, fmt.Errorf("the session was written by a newer Ferrule (checkpoint format %d)", c.Version)
		}
		if _, ok := first[c.Path]; !ok {
			first[c.Path] = c
		}
		known[c.Path] = append(known[c.Path], c.After)
	}

	var undo []checkpoint
	for _, path := range slices.Sorted(maps.Keys(first)) {
		c := first[path]
		now, err := loadFile(path)
		exists := now.info != nil
		switch {
		case err != nil:
			return nil, err
		case fspath.Real(path) != path:
			return nil, fmt.Errorf("%s now leads through a link", path)
		case exists == c.Existed && now.text == string(c.Before):
		case exists && !force && !slices.Contains(known[path], digest(now.text)):
			return nil, fmt.Errorf("%s %w", path, ErrChanged)
		default:
			undo = append(undo, c)
		}
	}
	return undo, nil
}
