package document

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// decode returns the text of a file in UTF-8, or in UTF-16 with a byte order mark.
func decode(data []byte) (string, error) {
	text, n, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return "", fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", 1+strings.Count(string(data[:n]), "\n"))
	}
	if strings.Count(string(text), "\x00") > len(text)/4 {
		return "", errors.New("the file is not text: save it as UTF-8")
	}
	return clean(string(text)), nil
}

var (
	colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]") })
	invisibles  = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "", "\ufeff", "", "\u00ad", "", "\u200b", "", "\u00a0", " ", "\u202f", " ")
	})
)

// clean makes texts that look the same be the same.
func clean(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' && r != '\t' }) {
		return s
	}
	if strings.Contains(s, "\x1b") {
		s = colourCodes().ReplaceAllString(s, "")
	}
	return norm.NFC.String(invisibles().Replace(s))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// trimmedLines splits text into lines without their trailing space.
func trimmedLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return lines
}

// readText splits plain text at blank lines. Form feeds, which RFCs and
// pdftotext put between pages, number the pages.
func readText(text string) *Document {
	var d Document
	pages := strings.Split(text, "\f")
	for i, page := range pages {
		if len(pages) > 1 {
			i++
		}
		for p := range strings.SplitSeq(strings.Join(trimmedLines(page), "\n"), "\n\n") {
			d.add(Block{Page: i, Text: strings.Trim(p, "\n")})
		}
	}
	return &d
}

// unfence blanks the code fence around data that was copied from a chat or a
// README. Line numbers stay as they were.
func unfence(text string) string {
	body, ok := strings.CutSuffix(strings.TrimRight(text, " \n"), "\n```")
	if start := strings.IndexByte(body, '\n'); ok && start >= 0 && strings.HasPrefix(body, "```") {
		return body[start:]
	}
	return text
}
