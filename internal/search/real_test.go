//go:build real

package search

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Patterns with and without fixed text to look for, each as ripgrep would be given it.
func patterns() map[string]string {
	return map[string]string{
		"word":         "ErrUnexpectedEOF",
		"common":       "return nil",
		"ignore case":  "(?i)deadline exceeded",
		"regexp":       `^func \(\w+ \*\w+\) Close\(`,
		"alternatives": "TODO|FIXME|XXX",
		"no literal":   `[A-Z][a-z]+[A-Z]{4}[0-9]`,
	}
}

func goSource(tb testing.TB) string {
	tb.Helper()
	root, err := exec.CommandContext(tb.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(string(bytes.TrimSpace(root)), "src")
}

func ripgrep(tb testing.TB, args ...string) []string {
	tb.Helper()
	out, err := exec.CommandContext(tb.Context(), "rg", append([]string{"--no-config", "--hidden", "--no-require-git"}, args...)...).Output()
	if err != nil {
		tb.Fatalf("rg: %v", err)
	}
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(string(out)), "\n")))
}

func count(tb testing.TB, root, expr string) (lines []string) {
	tb.Helper()
	p, err := Compile(expr, false, false)
	if err != nil {
		tb.Fatal(err)
	}
	files, _, err := Tree{Root: root}.Files(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	counts, _ := p.Count(tb.Context(), files, false)
	for i, n := range counts {
		if n > 0 {
			lines = append(lines, fmt.Sprintf("%s:%d", files[i], n))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestRealRipgrepAgrees(t *testing.T) {
	root := goSource(t)
	if got, _, _ := (Tree{Root: root}).Files(t.Context()); !slices.Equal(got, ripgrep(t, "--files", root)) {
		t.Error("the lists of files differ")
	}
	for name, expr := range patterns() {
		got, want := count(t, root, expr), ripgrep(t, "--count", expr, root)
		if !slices.Equal(got, want) {
			t.Errorf("%s: %d files match, ripgrep has %d; only here: %v", name, len(got), len(want),
				slices.DeleteFunc(slices.Clone(got), func(line string) bool { return slices.Contains(want, line) }))
		}
	}
}

// BenchmarkBesideRipgrep takes turns with ripgrep on the Go source tree and reports the ratio of times.
func BenchmarkBesideRipgrep(b *testing.B) {
	root := goSource(b)
	compare := func(name string, ours func(*testing.B), args ...string) {
		b.Run(name, func(b *testing.B) {
			var theirs time.Duration
			for b.Loop() {
				ours(b)
				b.StopTimer()
				start := time.Now()
				ripgrep(b, args...)
				theirs += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(theirs), "x-ripgrep")
		})
	}
	compare("glob", func(b *testing.B) {
		b.Helper()
		tree := Tree{Root: root, Want: func(rel string) bool { return strings.HasSuffix(rel, "_test.go") }}
		if _, _, err := tree.Files(b.Context()); err != nil {
			b.Fatal(err)
		}
	}, "--files", "--glob", "*_test.go", root)
	for name, expr := range patterns() {
		compare(name, func(b *testing.B) { b.Helper(); count(b, root, expr) }, "--count", expr, root)
	}
}
