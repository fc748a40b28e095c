package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/search"
	"github.com/ferrule/ferrule/permission"
)

const (
	defaultGrepResults = 250
	maxContext         = 200 // lines
)

type grepInput struct {
	Pattern      string `json:"pattern" jsonschema:"a regular expression in RE2 syntax"`
	Path         string `json:"path,omitempty" jsonschema:"a file or folder; the working directory by default"`
	Glob         string `json:"glob,omitempty" jsonschema:"globs that choose files, separated by spaces, such as *.{ts,vue} !*_test.ts"`
	Type         string `json:"type,omitempty" jsonschema:"a kind of file, such as go, py or js"`
	OutputMode   string `json:"output_mode,omitempty" jsonschema:"files_with_matches (the default), content or count"`
	After        int    `json:"-A,omitempty" jsonschema:"lines of content after each match"`
	Before       int    `json:"-B,omitempty" jsonschema:"lines of content before each match"`
	Around       int    `json:"-C,omitempty" jsonschema:"lines of content around each match"`
	Context      int    `json:"context,omitempty" jsonschema:"the same as -C"`
	LineNumbers  *bool  `json:"-n,omitempty" jsonschema:"number the lines; true by default"`
	IgnoreCase   bool   `json:"-i,omitempty" jsonschema:"ignore case"`
	OnlyMatching bool   `json:"-o,omitempty" jsonschema:"show only the matching parts of each line"`
	HeadLimit    int    `json:"head_limit,omitempty" jsonschema:"how many files or matching lines; 250 by default"`
	Offset       int    `json:"offset,omitempty" jsonschema:"how many to skip first"`
	Multiline    bool   `json:"multiline,omitempty" jsonschema:"let a match span lines, and . match a newline"`
}

func grepTool() *ferrule.Tool {
	return readOnly(guarded("Grep", "Search the content of files. Binary files are left out, as is what git ignores unless you name its path.",
		func(in grepInput) permission.Request { return reads(cmp.Or(in.Path, ".")) }, grep))
}

// settle checks the input and fills in its defaults.
func (in *grepInput) settle() error {
	in.OutputMode, in.HeadLimit = cmp.Or(in.OutputMode, "files_with_matches"), cmp.Or(in.HeadLimit, defaultGrepResults)
	in.Before, in.After = cmp.Or(in.Before, in.Around, in.Context), cmp.Or(in.After, in.Around, in.Context)
	switch {
	case !slices.Contains([]string{"files_with_matches", "content", "count"}, in.OutputMode):
		return fmt.Errorf("unknown output_mode %q: use files_with_matches, content or count", in.OutputMode)
	case min(in.HeadLimit, in.Offset, in.Before, in.After) < 0:
		return errors.New("numbers cannot be negative")
	case max(in.Before, in.After) > maxContext:
		return fmt.Errorf("context is limited to %d lines: use Read for more", maxContext)
	case in.OnlyMatching && in.Multiline:
		return errors.New("-o cannot be combined with multiline")
	}
	return nil
}

// globs returns the lists of globs that a file must pass.
func (in *grepInput) globs() ([][]string, error) {
	var globs []string
	for pattern := range strings.FieldsSeq(in.Glob) {
		if strings.Contains(pattern, "{") {
			globs = append(globs, pattern)
		} else {
			globs = append(globs, strings.Split(pattern, ",")...)
		}
	}
	if in.Type == "" {
		return [][]string{globs}, nil
	}
	byType, err := typeGlob(in.Type)
	return [][]string{globs, {byType}}, err
}

// grep counts in every file first, in parallel, so that it can give the true
// total and then read again only the files that it shows.
func grep(ctx context.Context, in grepInput) (string, error) {
	pattern, patternErr := search.Compile(in.Pattern, in.IgnoreCase, in.Multiline)
	globs, globErr := in.globs()
	if err := errors.Join(in.settle(), patternErr, globErr); err != nil {
		return "", err
	}
	files, skipped, err := findFiles(ctx, cmp.Or(in.Path, "."), 0, globs...)
	if err != nil {
		return "", err
	}
	counts, unread := pattern.Count(ctx, files, in.OutputMode == "files_with_matches")
	skipped.Errors = append(skipped.Errors, unread...)

	r := &grepReport{grepInput: in, pattern: pattern, scanner: pattern.Scanner(), dir: workingDir(ctx)}
	for i, file := range files {
		if err := r.addFile(ctx, file, counts[i]); err != nil {
			return "", err
		}
	}
	return r.out.String() + r.summary(len(files)) + describeSkipped(skipped), ctx.Err()
}

// A grepReport writes one page of results. A result is a line in content mode, and otherwise a file.
type grepReport struct {
	grepInput
	pattern *search.Pattern
	scanner *search.Scanner
	dir     string

	out          strings.Builder
	files, lines int // that match so far
	shown        int
}

func (r *grepReport) full() bool { return r.shown >= r.HeadLimit || r.out.Len() >= maxPage }

func (r *grepReport) addFile(ctx context.Context, file string, count int) error {
	if count == 0 {
		return nil
	}
	skip := r.Offset - r.lines
	r.files, r.lines = r.files+1, r.lines+count
	switch {
	case r.full():
	case r.OutputMode == "content":
		if skip < count {
			return r.addLines(ctx, file, skip)
		}
	case r.files > r.Offset:
		r.shown++
		if r.out.WriteString(shorten(r.dir, file)); r.OutputMode == "count" {
			fmt.Fprintf(&r.out, ":%d", count)
		}
		r.out.WriteByte('\n')
	}
	return nil
}

// addLines writes a file's matching lines after the first skip, as grep would.
func (r *grepReport) addLines(ctx context.Context, file string, skip int) error {
	var (
		name            = shorten(r.dir, file)
		before          []string
		number, written int // the current line, and the last one written
		after           int // lines of context still owed
	)
	write := func(n int, mark, text string) {
		if (written == 0 || n > written+1) && r.Before+r.After > 0 && r.out.Len() > 0 {
			r.out.WriteString("--\n")
		}
		written = n
		if r.out.WriteString(name + mark); r.LineNumbers == nil || *r.LineNumbers {
			fmt.Fprint(&r.out, n, mark)
		}
		r.out.WriteString(text + "\n")
	}
	return r.scanner.Lines(ctx, file, func(line []byte, matches bool) bool {
		number++
		switch {
		case matches && r.full():
			return false
		case matches && skip > 0:
			skip, before = skip-1, nil
		case matches:
			for i, text := range before {
				write(number-len(before)+i, "-", text)
			}
			for _, text := range r.parts(line) {
				write(number, ":", text)
			}
			r.shown++
			before, after = nil, r.After
		case after > 0:
			write(number, "-", clipLine(line))
			after--
		case r.Before > 0:
			before = append(before[max(len(before)+1-r.Before, 0):], clipLine(line))
		}
		return true
	})
}

// parts returns what to show of a matching line.
func (r *grepReport) parts(line []byte) []string {
	if r.OnlyMatching {
		var parts []string
		for _, part := range r.pattern.FindAll(line, -1) {
			if len(part) > 0 {
				parts = append(parts, clipLine(part))
			}
		}
		return parts
	}
	if len(line) > maxLine { // keep the match in view
		if span := r.pattern.FindIndex(line); span != nil && span[0] > maxLine/2 {
			return []string{"[start cut] " + clipLine(bytes.ToValidUTF8(line[span[0]-maxLine/2:], nil))}
		}
	}
	return []string{clipLine(line)}
}

func (r *grepReport) summary(searched int) (text string) {
	total, unit := r.files, "files"
	if r.OutputMode == "content" {
		total, unit = r.lines, "matching lines"
	}
	switch {
	case total == 0:
		return fmt.Sprintf("No matches. Files searched: %d.\n", searched)
	case r.shown == 0:
		text = fmt.Sprintf("[The offset is past the last of %d %s.]\n", total, unit)
	case r.shown < total:
		text = fmt.Sprintf("[Showing %d to %d of %d %s. Use offset for others.]\n", r.Offset+1, r.Offset+r.shown, total, unit)
	}
	if r.OutputMode == "count" {
		text += fmt.Sprintf("[Matching lines: %d. Files: %d.]\n", r.lines, r.files)
	}
	return text
}
