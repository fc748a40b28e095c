// Package fspath answers where a path really leads.
package fspath

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 255 // more than any system follows, so a path that needs more cannot be opened
)

// Join returns path as seen from dir. Unlike [filepath.Join] it keeps "..",
// whose meaning depends on the links before it.
func Join(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + separator + path
}

// Real returns the absolute path with every symbolic link followed. Unlike
// [filepath.EvalSymlinks] it also resolves a file that does not exist yet, and
// a link to one: the result is where a write would land.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	done, rest := splitRoot(path)
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(done, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			done = next
			continue
		}
		links++
		done, rest = splitRoot(Join(done, target) + separator + rest)
	}
	return done
}

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + separator, filepath.FromSlash(path[len(volume):])
}

// Within reports whether path is dir or lies below it, and returns its
// slash-separated path from there, which is empty for dir itself.
// Both must be clean and absolute.
func Within(dir, path string) (rel string, ok bool) {
	if path == dir {
		return "", true
	}
	rel, ok = strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
	if !ok || !strings.HasPrefix(rel, separator) {
		return "", false
	}
	return filepath.ToSlash(rel[1:]), true
}
