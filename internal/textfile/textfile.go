// Package textfile reads the small text files that people edit by hand.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file that [Read] accepts, in bytes.
const MaxSize = 32 << 20

// Read returns a file's text with "\n" line ends. The file is UTF-8, or UTF-16
// with a byte order mark.
func Read(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, MaxSize>>20)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	text := string(decoded)
	if err != nil || strings.Contains(text, "\x00") {
		text, _, _ = strings.Cut(text, "\x00")
		return "", fmt.Errorf("line %d of %s is not UTF-8 text; save the file as UTF-8", 1+strings.Count(text, "\n"), path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}
