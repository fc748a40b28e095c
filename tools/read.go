package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // formats that checkImage must know
	_ "image/jpeg"
	_ "image/png"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"unicode/utf8"

	_ "golang.org/x/image/webp" // likewise
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

const (
	defaultLines = 2000
	maxLine      = 2000   // bytes
	maxPage      = 80_000 // bytes of text from one Read, Grep or WebFetch
	maxFile      = 10 << 20

	// Claude's limits.
	maxImage     = 5 << 20 / 4 * 3 // 5 MB once in base64
	maxImageSide = 8000

	pdfType = "application/pdf"
)

type readInput struct {
	FilePath string `json:"file_path" jsonschema:"absolute, or from the working directory"`
	Offset   int    `json:"offset,omitempty" jsonschema:"the first line to read, from 1"`
	Limit    int    `json:"limit,omitempty" jsonschema:"how many lines; 2000 by default"`
	Pages    string `json:"pages,omitempty" jsonschema:"of a long PDF, up to 20, such as 1-5"`
}

func (o Options) readTool() *ferrule.Tool {
	return readOnly(guarded("Read", "Read a text file with line numbers, or look at an image or a PDF.",
		func(in readInput) permission.Request { return reads(in.FilePath) }, o.read))
}

func (o Options) read(ctx context.Context, in readInput) (ferrule.Output, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return ferrule.Output{}, errors.New("offset and limit cannot be negative")
	}
	path := locate(ctx, in.FilePath)
	info, err := statFile(path)
	if err != nil {
		return ferrule.Output{}, err
	}
	f, err := os.Open(path)
	if err != nil {
		return ferrule.Output{}, err
	}
	defer f.Close()
	r := bufio.NewReader(f)
	head, _ := r.Peek(512) // an error comes again from the next read

	var out ferrule.Output
	switch mediaType := http.DetectContentType(head); {
	case in.Pages != "" && mediaType != pdfType:
		err = errors.New("pages is only for a PDF")
	case in.Pages != "":
		out, err = o.readPages(ctx, r, in.Pages)
	case isMedia(mediaType):
		out, err = readMedia(r, mediaType)
	default:
		var text string
		text, err = numberLines(ctx, transform.NewReader(r, unicode.BOMOverride(transform.Nop)), max(in.Offset, 1), cmp.Or(in.Limit, defaultLines))
		out = ferrule.TextOutput(text)
	}
	if err != nil {
		return ferrule.Output{}, fmt.Errorf("read %s: %w", path, err)
	}
	sessionState[seenFiles](ctx).add(path, info)
	return out, nil
}

// statFile refuses what is not a regular file: reading a pipe or a device may never end.
func statFile(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a file", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return info, nil
}

// numberLines returns up to limit lines from first, and says what it leaves out.
func numberLines(ctx context.Context, text io.Reader, first, limit int) (string, error) {
	r := bufio.NewReaderSize(text, 64<<10)
	if head, _ := r.Peek(8 << 10); bytes.IndexByte(head, 0) >= 0 {
		return "", errors.New("it is a binary file")
	}
	var out strings.Builder
	total, shown, garbled := 0, 0, false
	for continued := false; ctx.Err() == nil; {
		line, more, err := r.ReadLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		if !continued {
			if total++; total >= first && shown < limit && out.Len() < maxPage {
				fmt.Fprintf(&out, "%d\t%s\n", total, clipLine(line))
				shown++
				garbled = garbled || !more && !utf8.Valid(line)
			}
		}
		continued = more
	}
	if garbled {
		out.WriteString("[The file is not UTF-8. Each \uFFFD stands for bytes that Write would lose.]\n")
	}
	switch {
	case total == 0:
		out.WriteString("[The file is empty.]")
	case shown == 0:
		return "", fmt.Errorf("offset %d is past the last line, %d", first, total)
	case shown < total:
		fmt.Fprintf(&out, "[Lines %d to %d of %d.]", first, first+shown-1, total)
	}
	return out.String(), ctx.Err()
}

func clipLine(line []byte) string {
	if len(line) > maxLine {
		return strings.ToValidUTF8(string(line[:maxLine]), "") + " [line cut short]"
	}
	return strings.ToValidUTF8(string(line), "\uFFFD")
}

func isMedia(mediaType string) bool {
	switch mediaType {
	case pdfType, "image/png", "image/jpeg", "image/gif", "image/webp":
		return true
	}
	return false
}

func readMedia(r io.Reader, mediaType string) (ferrule.Output, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if err != nil {
		return ferrule.Output{}, err
	}
	return mediaOutput(mediaType, data)
}

func mediaOutput(mediaType string, data []byte) (ferrule.Output, error) {
	if mediaType == pdfType {
		return ferrule.Output{Blocks: []llm.Block{llm.PDF(data)}}, checkPDF(data)
	}
	mediaType, err := checkImage(data)
	return ferrule.Output{Blocks: []llm.Block{llm.Image(mediaType, data)}}, err
}

func checkPDF(data []byte) error {
	switch {
	case len(data) > maxFile:
		return fmt.Errorf("the PDF is larger than %d MB, too much to take whole", maxFile>>20)
	case !bytes.HasPrefix(data, []byte("%PDF-")) || !bytes.Contains(data, []byte("%%EOF")):
		return errors.New("the PDF is damaged")
	case bytes.Contains(data, []byte("/Encrypt")):
		return errors.New("the PDF is encrypted")
	}
	return nil
}

func checkImage(data []byte) (mediaType string, err error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return "", fmt.Errorf("the image is damaged: %w", err)
	}
	if len(data) > maxImage || max(config.Width, config.Height) > maxImageSide {
		return "", fmt.Errorf("the image is over %.2f MB or %d pixels a side: scale it down", float64(maxImage)/(1<<20), maxImageSide)
	}
	return "image/" + format, nil
}
