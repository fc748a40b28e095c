// Package search finds files by name and lines by content, skipping what git would ignore.
package search

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// A Tree is a folder, or one file, to search. Links below it are not followed.
type Tree struct {
	Root   string                 // clean and absolute
	Depth  int                    // how many levels to list, 1 being Root's own files; zero means all
	Want   func(rel string) bool  // chooses files by their slash-separated path from Root; nil takes all
	Hidden func(path string) bool // files and folders that may not be seen; nil hides none
}

// Skipped says what a search could not look at.
type Skipped struct {
	Hidden int     // paths that [Tree.Hidden] covered
	Errors []error // paths that could not be read
}

// Files returns the paths of the tree's files, sorted.
func (t Tree) Files(ctx context.Context) ([]string, Skipped, error) {
	info, err := os.Stat(t.Root)
	if err != nil {
		return nil, Skipped{}, err
	}
	if info.Mode().IsRegular() {
		return []string{t.Root}, Skipped{}, nil
	}
	w := &walker{tree: t, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	w.folder(ctx, t.Root, "", inheritedRules(t.Root))
	w.group.Wait()
	slices.Sort(w.files)
	return w.files, w.skipped, ctx.Err()
}

type walker struct {
	tree  Tree
	slots chan struct{} // limits the goroutines
	group sync.WaitGroup

	mu      sync.Mutex
	files   []string
	skipped Skipped
}

func (w *walker) folder(ctx context.Context, dir, rel string, rules []ignoreRule) {
	if ctx.Err() != nil {
		return
	}
	entries, err := os.ReadDir(dir)
	for _, name := range []string{".gitignore", ".ignore"} {
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
			rules = withRules(rules, dir, name)
		}
	}
	prefix := strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	var files []string
	hidden := 0
	for _, entry := range entries {
		name := entry.Name()
		path := prefix + name
		switch {
		case name == ".git" || name == ".hg" || name == ".svn" || name == ".jj":
		case !entry.IsDir() && (!entry.Type().IsRegular() || w.tree.Want != nil && !w.tree.Want(rel+name)):
		case entry.IsDir() && strings.Count(rel, "/")+1 == w.tree.Depth:
		case ignored(rules, path, name, entry.IsDir()):
		case w.tree.Hidden != nil && w.tree.Hidden(path):
			hidden++
		case entry.IsDir():
			w.spawn(func() { w.folder(ctx, path, rel+name+"/", rules) })
		default:
			files = append(files, path)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = append(w.files, files...)
	w.skipped.Hidden += hidden
	if err != nil {
		w.skipped.Errors = append(w.skipped.Errors, err)
	}
}

// spawn runs f on another goroutine if a processor is free, and otherwise on this one.
func (w *walker) spawn(f func()) {
	select {
	case w.slots <- struct{}{}:
		w.group.Go(func() {
			f()
			<-w.slots
		})
	default:
		f()
	}
}
