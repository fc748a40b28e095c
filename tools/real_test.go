//go:build real

package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A sameSearch is one search of the Go source tree, for a tool and for ripgrep.
type sameSearch struct{ name, tool, pattern string }

func sameSearches() []sameSearch {
	return []sameSearch{
		{"names", "Glob", "*_test.go"},
		{"word", "Grep", "ErrUnexpectedEOF"},
		{"common", "Grep", "return nil"},
		{"ignore case", "Grep", "(?i)deadline exceeded"},
		{"regexp", "Grep", `^func \(\w+ \*\w+\) Close\(`},
		{"alternatives", "Grep", "TODO|FIXME|XXX"},
		{"no literal", "Grep", `[A-Z][a-z]+[A-Z]{4}[0-9]`},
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

func (s sameSearch) ours(tb testing.TB, root string) string {
	tb.Helper()
	input := fmt.Sprintf(`{"pattern":%q}`, s.pattern)
	if s.tool == "Grep" {
		input = fmt.Sprintf(`{"pattern":%q,"output_mode":"count"}`, s.pattern)
	}
	out, err := Must(s.tool)[0].Invoke(tb.Context(), ferrule.Call{Input: json.RawMessage(input), Policy: permission.Policy{Dirs: []string{root}}})
	if err != nil {
		tb.Fatal(err)
	}
	return llm.TextOf(out.Blocks)
}

func (s sameSearch) ripgrep(tb testing.TB, root string) []string {
	tb.Helper()
	args := []string{"--count", s.pattern, root}
	if s.tool == "Glob" {
		args = []string{"--files", "--glob", s.pattern, root}
	}
	out, err := exec.CommandContext(tb.Context(), "rg", append([]string{"--no-config", "--hidden", "--no-require-git"}, args...)...).Output()
	if err != nil {
		tb.Fatalf("rg: %v", err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestRealRipgrepAgrees(t *testing.T) {
	root := goSource(t)
	for _, s := range sameSearches() {
		files := s.ripgrep(t, root)
		want := fmt.Sprintf(" of %d files.", len(files))
		if s.tool == "Grep" {
			lines := 0
			for _, file := range files {
				n, _ := strconv.Atoi(file[strings.LastIndexByte(file, ':')+1:])
				lines += n
			}
			want = fmt.Sprintf("[Matching lines: %d. Files: %d.]", lines, len(files))
		}
		if got := s.ours(t, root); !strings.Contains(got, want) {
			t.Errorf("%s ends with %q, want %q", s.name, got[max(len(got)-100, 0):], want)
		}
	}
}

// BenchmarkBesideRipgrep takes turns with ripgrep and reports the ratio of their times.
func BenchmarkBesideRipgrep(b *testing.B) {
	root := goSource(b)
	for _, s := range sameSearches() {
		b.Run(s.name, func(b *testing.B) {
			var theirs time.Duration
			for b.Loop() {
				s.ours(b, root)
				b.StopTimer()
				start := time.Now()
				s.ripgrep(b, root)
				theirs += time.Since(start)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(theirs), "x-ripgrep")
		})
	}
}
