// Package document turns the files that people keep into text and records.
//
// [Read] gives a file's headings, paragraphs and tables in order, with their
// pages. [Records] gives chosen columns of a table or of a list of JSON objects.
// Errors name the cause and leave naming the file to the caller.
package document

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// MaxSize is the largest file that is read, and the most that one part of an
// Office file may unpack to.
const MaxSize = 512 << 20

// ErrTooLarge reports a file past [MaxSize].
var ErrTooLarge = errors.New("the file is larger than 512 MiB: split it")

// Kind says what a [Block] is.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Table // a Markdown table, whose first two lines are its header
	Code  // lines that hold no headings or sentences
)

// A Block is one piece of a document.
type Block struct {
	Kind  Kind
	Level int // of a heading, from 1 to 6
	Page  int // or slide, from 1; 0 where the format has none
	Text  string
}

// A Document is the text of a file, in reading order.
type Document struct {
	Blocks []Block
	// Warning says what part of the file has no text to read, such as scanned
	// pages among typed ones. It is empty when the blocks are the whole file.
	Warning string
}

// Markdown returns the document as one text.
func (d *Document) Markdown() string {
	var b strings.Builder
	page := 0
	for i, block := range d.Blocks {
		if i > 0 {
			b.WriteString("\n\n")
		}
		if block.Page != page {
			page = block.Page
			fmt.Fprintf(&b, "<!-- page %d -->\n\n", page)
		}
		if block.Kind == Heading {
			b.WriteString(strings.Repeat("#", block.Level) + " ")
		}
		b.WriteString(block.Text)
	}
	return b.String()
}

// add appends a block unless it is blank.
func (d *Document) add(b Block) {
	if strings.TrimSpace(b.Text) == "" {
		return
	}
	if b.Kind == Heading {
		b.Text, b.Level = oneLine(b.Text), min(max(b.Level, 1), 6)
	}
	d.Blocks = append(d.Blocks, b)
}

// A Selection picks part of a file. The zero value picks all of it.
type Selection struct {
	Pages []int  // of a PDF, or slides of a presentation, from 1
	Sheet string // of a workbook
	Range string // of a sheet or CSV file, such as "A1:D20"; without Sheet, of the first sheet
}

// pages returns the selected page numbers of a file that has count pages.
func (s Selection) pages(count int) ([]int, error) {
	for _, n := range s.Pages {
		if n < 1 || n > count {
			return nil, fmt.Errorf("there is no page %d: the file has %d", n, count)
		}
	}
	if len(s.Pages) > 0 {
		return s.Pages, nil
	}
	all := make([]int, count)
	for i := range all {
		all[i] = i + 1
	}
	return all, nil
}

// Supported reports whether [Read] knows the format of a file with this name.
func Supported(name string) bool {
	return HasRecords(name) || slices.Contains([]string{".md", ".markdown", ".txt", ".html", ".htm", ".pdf", ".docx", ".pptx"}, extension(name))
}

// HasRecords reports whether [Records] knows the format of a file with this name.
func HasRecords(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson"}, extension(name))
}

// NeedsSaving returns the remedy for an office document in a format that is not
// read, and nil for any other name.
func NeedsSaving(name string) error {
	var as string
	switch extension(name) {
	case ".doc", ".docm", ".odt", ".rtf", ".pages":
		as = ".docx"
	case ".xls", ".xlsm", ".xlsb", ".ods", ".numbers":
		as = ".xlsx"
	case ".ppt", ".pptm", ".odp":
		as = ".pptx"
	default:
		return nil
	}
	return fmt.Errorf("this format is not supported: save the file as %s", as)
}

// Extension returns the ending of a file name for a media type, or "" for one
// that is not supported.
func Extension(mediaType string) string {
	const office = "application/vnd.openxmlformats-officedocument."
	return map[string]string{
		"text/markdown": ".md", "text/plain": ".txt", "text/html": ".html", "application/xhtml+xml": ".html",
		"text/csv": ".csv", "text/tab-separated-values": ".tsv", "application/pdf": ".pdf",
		"application/json": ".json", "application/jsonl": ".jsonl", "application/x-ndjson": ".jsonl",
		office + "wordprocessingml.document":   ".docx",
		office + "presentationml.presentation": ".pptx",
		office + "spreadsheetml.sheet":         ".xlsx",
	}[mediaType]
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// Read converts a file, whose format is given by the ending of its name. A name
// that is not [Supported] is read as plain text. Read is safe for concurrent use.
func Read(ctx context.Context, name string, data []byte, sel Selection) (*Document, error) {
	ext := extension(name)
	switch {
	case len(data) > MaxSize:
		return nil, ErrTooLarge
	case len(sel.Pages) > 0 && ext != ".pdf" && ext != ".pptx":
		return nil, errors.New("pages can be selected only in PDF and PPTX files")
	case sel.Sheet != "" && ext != ".xlsx":
		return nil, errors.New("a sheet can be selected only in XLSX files")
	case sel.Range != "" && ext != ".xlsx" && ext != ".csv" && ext != ".tsv":
		return nil, errors.New("a range can be selected only in XLSX and CSV files")
	}
	switch ext {
	case ".pdf":
		return readPDF(ctx, data, sel)
	case ".docx":
		return readDOCX(data)
	case ".pptx":
		return readPPTX(data, sel)
	case ".xlsx", ".csv", ".tsv":
		sheets, err := readSheets(ext, data, sel.Sheet, 0)
		if err != nil {
			return nil, err
		}
		return sheetsDocument(sheets, sel.Range)
	}
	if err := NeedsSaving(name); err != nil {
		return nil, err
	}
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	switch ext {
	case ".md", ".markdown":
		return readMarkdown(text), nil
	case ".html", ".htm":
		return readHTML(text)
	case ".json", ".jsonl", ".ndjson":
		return readJSON(text)
	}
	return readText(text), nil
}
