package tui

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/internal/render"
)

const sample = "# Oslo\n\nIt has **42** devices in `rack_1`, says [NetBox](https://netbox.example).\n\n" +
	"1. one that is long enough to be wrapped\n   - nested\n2. two\n\n" +
	"| name | remark |\n|---|---|\n| *sw1* | a remark that must wrap in its cell |\n\n" +
	"```sh\nls\n\nrm  *\n```\n\n> quoted &amp; <b>kept</b>\n"

func TestMarkdown(t *testing.T) {
	const want = `Oslo

It has 42 devices in rack_1, says
NetBox (https://netbox.example).

1. one that is long enough to be
   wrapped
   • nested
2. two

name  remark
────  ────────────────────────────
sw1   a remark that must wrap in
      its cell

ls

rm  *

│ quoted & <b>kept</b>`
	if diff := cmp.Diff(want, ansi.Strip(markdown(render.Screen{Width: 34}, sample))); diff != "" {
		t.Error(diff)
	}
}

// However a reply is split into deltas, it looks as if it had come whole.
func TestStreamingChangesNothing(t *testing.T) {
	screen, random := render.Screen{Width: 34}, rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded, to be repeatable
	for range 100 {
		var (
			s      stream
			pieces []string
		)
		for rest := sample; rest != ""; {
			n := 1 + random.IntN(min(len(rest), 9))
			if settled := s.add(rest[:n]); settled != "" {
				pieces = append(pieces, markdown(screen, settled))
			}
			rest = rest[n:]
		}
		pieces = append(pieces, markdown(screen, s.pending.String()))
		if diff := cmp.Diff(markdown(screen, sample), strings.Join(pieces, "\n\n")); diff != "" || len(pieces) < 5 {
			t.Fatalf("in %d pieces:\n%s", len(pieces), diff)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add(sample)
	f.Add("\x1b]52;c;x\x07 &#27;[2J &#x9b;2J [a](&#27;c \"&#7;\") `\r` <&#27;>\n\n[r]: &#27;")
	styles := regexp.MustCompile(`\x1b\[[0-9;]*m|\n|\t`)
	f.Fuzz(func(t *testing.T, text string) {
		var s stream
		if settled := s.add(text); settled+s.pending.String() != text {
			t.Errorf("the stream made %q and %q", settled, s.pending.String())
		}
		if out := markdown(render.Screen{Width: 20}, text); strings.ContainsFunc(styles.ReplaceAllString(out, ""), unicode.IsControl) {
			t.Errorf("a control character got through: %q", out)
		}
	})
}

func BenchmarkMarkdown(b *testing.B) {
	text := strings.Repeat(sample+"\n", 100)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		markdown(render.Screen{Width: 100}, text)
	}
}
