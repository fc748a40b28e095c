package tools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/fspath"
	"github.com/ferrule/ferrule/internal/search"
	"github.com/ferrule/ferrule/permission"
)

const maxGlobResults = 200

type globInput struct {
	Pattern string `json:"pattern" jsonschema:"such as src/**/*.{ts,vue}; one without a slash matches names at any depth"`
	Path    string `json:"path,omitempty" jsonschema:"the folder to search; the working directory by default"`
}

// split moves the pattern's fixed folders into the root, so that the policy sees where the search really goes.
func (in globInput) split() (root, pattern string) {
	root, pattern = expandHome(cmp.Or(in.Path, ".")), filepath.ToSlash(expandHome(in.Pattern))
	if !strings.Contains(pattern, "/") {
		return root, pattern
	}
	fixed, pattern := doublestar.SplitPattern(pattern)
	return fspath.Join(root, fixed), "/" + pattern
}

func globTool() *ferrule.Tool {
	return readOnly(guarded("Glob", "Find files by name, newest first. What git ignores is left out, unless you name its folder.",
		func(in globInput) permission.Request {
			root, _ := in.split()
			return reads(root)
		}, glob))
}

func glob(ctx context.Context, in globInput) (string, error) {
	root, pattern := in.split()
	depth := strings.Count(pattern, "/")
	if strings.Contains(pattern, "**") {
		depth = 0
	}
	files, skipped, err := findFiles(ctx, root, depth, []string{pattern})
	if err != nil {
		return "", err
	}
	modified := make(map[string]int64, len(files))
	for _, file := range files {
		if info, err := os.Lstat(file); err == nil {
			modified[file] = info.ModTime().UnixNano()
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(modified[b], modified[a]) })

	var out strings.Builder
	dir := workingDir(ctx)
	for _, file := range files[:min(len(files), maxGlobResults)] {
		out.WriteString(shorten(dir, file) + "\n")
	}
	if len(files) == 0 {
		out.WriteString("No files match.\n")
	} else if len(files) > maxGlobResults {
		fmt.Fprintf(&out, "[The newest %d of %d files. Narrow the pattern to see others.]\n", maxGlobResults, len(files))
	}
	return out.String() + describeSkipped(skipped), nil
}

// findFiles lists the files under root that the policy lets be read and that each list of globs chooses.
func findFiles(ctx context.Context, root string, depth int, globLists ...[]string) ([]string, search.Skipped, error) {
	for _, pattern := range slices.Concat(globLists...) {
		if !doublestar.ValidatePattern(pattern) {
			return nil, search.Skipped{}, fmt.Errorf("malformed glob %q", pattern)
		}
	}
	root = locate(ctx, root)
	realRoot, unreadable := fspath.Real(root), ferrule.CallFrom(ctx).Policy.Unreadable()
	return search.Tree{
		Root: root, Depth: depth,
		Want: func(rel string) bool {
			return !slices.ContainsFunc(globLists, func(globs []string) bool { return !chooses(globs, rel) })
		},
		Hidden: func(file string) bool {
			return unreadable(file) || realRoot != root && unreadable(filepath.Join(realRoot, file[len(root):]))
		},
	}.Files(ctx)
}

// chooses reports whether a file matches one of the plain globs, if there are
// any, and whether it and its folders match none of those that start with "!".
func chooses(globs []string, rel string) bool {
	wanted, chosen := false, false
	for _, pattern := range globs {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if !negated {
			wanted, chosen = true, chosen || matchGlob(pattern, rel)
			continue
		}
		for part := rel; part != "."; part = path.Dir(part) {
			if matchGlob(strings.TrimSuffix(pattern, "/"), part) {
				return false
			}
		}
	}
	return chosen || !wanted
}

func matchGlob(pattern, rel string) bool {
	if !strings.Contains(pattern, "/") {
		rel = path.Base(rel)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), rel)
}

func describeSkipped(s search.Skipped) (text string) {
	if s.Hidden > 0 {
		text += fmt.Sprintf("[Paths left out by permission rules: %d.]\n", s.Hidden)
	}
	if len(s.Errors) > 0 {
		text += fmt.Sprintf("[Paths that could not be read: %d. The first: %v]\n", len(s.Errors), s.Errors[0])
	}
	return text
}
