package search

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o750), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFilesHonourGitignore(t *testing.T) {
	files := map[string]string{
		".gitignore":        "\ufeff*.log\r\n# note\n!keep.log\n/top\nbuild/\ncache/**\n!cache/keep\n{a}\nsub/*.tmp  \n",
		".git/info/exclude": "local\n",
		"sub/.gitignore":    "!mine.log\n",
	}
	for _, name := range strings.Fields("a a.log keep.log top local {a} build/x cache/x cache/keep sub/top sub/build sub/mine.log sub/b.log sub/c.tmp sub/d/c.tmp") {
		files[name] = ""
	}
	root := writeTree(t, files)
	for dir, want := range map[string]string{
		"":    ".gitignore a cache/keep keep.log sub/.gitignore sub/build sub/d/c.tmp sub/mine.log sub/top",
		"sub": "sub/.gitignore sub/build sub/d/c.tmp sub/mine.log sub/top",
	} {
		found, _, err := Tree{Root: filepath.Join(root, dir)}.Files(t.Context())
		got := filepath.ToSlash(strings.ReplaceAll(strings.Join(found, " "), root+string(filepath.Separator), ""))
		if err != nil || got != want {
			t.Errorf("files in %q = %s, %v\nwant %s", dir, got, err, want)
		}
	}
}

func TestCountReadsFilesAsSaved(t *testing.T) {
	p, err := Compile("^ok$", false, false)
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		content string
		want    int
	}{
		"no final newline": {"ok\nno\nok", 2},
		"crlf":             {"ok\r\nok\r\n", 2},
		"bom":              {"\ufeffok\n", 1},
		"utf-16":           {"\xff\xfeo\x00k\x00\n\x00", 1},
		"binary":           {"ok\n\x00", 0},
		"many blocks":      {strings.Repeat("ok\n", blockSize), blockSize},
		"long line":        {strings.Repeat("ok", 2*blockSize) + "\nok\n", 1},
	} {
		root := writeTree(t, map[string]string{"f": tc.content})
		counts, unread := p.Count(t.Context(), []string{filepath.Join(root, "f"), filepath.Join(root, "gone")}, false)
		if counts[0] != tc.want || len(unread) != 1 {
			t.Errorf("%s: counted %d with errors %v, want %d and one error", name, counts[0], unread, tc.want)
		}
	}
}

// agreeWithRegexp checks the needles and the automaton against the standard library.
func agreeWithRegexp(t *testing.T, expr, text string) {
	t.Helper()
	p, err := Compile(expr, false, false)
	if err != nil {
		return
	}
	var got, want []int
	p.Scanner().matches([]byte(text), func(start int) bool {
		got = append(got, start)
		return true
	})
	offset := 0
	for line := range strings.Lines(text) {
		if p.Match(trimEOL([]byte(line))) {
			want = append(want, offset)
		}
		offset += len(line)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q in %q matches lines at %v, want %v", expr, text, got, want)
	}
}

func TestMatchesAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded, to be repeatable
	join := func(n int, pieces ...string) (text string) {
		for range random.IntN(n) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 5000 {
		agreeWithRegexp(t,
			join(8, "ab", "Qz", "k", "é", " ", ".", "*", "+", "?", "|", "(", ")", "^", "$", `\b`, `\B`, `\w`, "[^a]", "{2}", "(?i)"),
			join(30, "ab", "AB", "Qz", "qZ", "k", "\u212a", "é", "É", " ", "\n", "\r\n", "\xff"))
	}
	agreeWithRegexp(t, "a[ab]{14}$", strings.Repeat(join(40_000, "a", "b")+"\n", 2)+"abbbbbbbbbbbbbb") // more than maxStates
}

func FuzzMatches(f *testing.F) {
	f.Add(`(?i)^func \w+|T[oO]DO\b`, "func main\n// todo\r\n")
	f.Fuzz(agreeWithRegexp)
}
