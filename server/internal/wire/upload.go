package wire

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"slices"

	"github.com/ferrule/ferrule/internal/document"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
)

const (
	// UploadBytes is the room that a request gets for files, beyond its message.
	UploadBytes = 32 << 20

	maxFiles = 10
	// Claude refuses an image past 5 MB as base64, and then every later message too.
	imageBytes = 3_750_000
)

// A File is an upload. Its name or its media type may be missing.
type File struct {
	Name, MediaType string
	Data            []byte
}

// Message returns text with files: images as they are, and documents as
// Markdown, which every model can read. limit bounds all of the text.
func Message(ctx context.Context, text string, files []File, limit int) (api.Message, error) {
	m, size := api.Message{Text: text}, len(text)
	if len(files) > maxFiles {
		return m, Invalid("a message takes up to %d files", maxFiles)
	}
	for i, f := range files {
		f.Name = cmp.Or(f.Name, fmt.Sprint("file ", i+1))
		block, err := f.block(ctx)
		if err != nil {
			return m, err
		}
		m.Blocks = append(m.Blocks, block)
		if size += len(block.Text); size > limit {
			break
		}
	}
	if size > limit {
		return m, TooLarge("the text of the message and its files", limit)
	}
	return m, nil
}

func (f File) block(ctx context.Context) (llm.Block, error) {
	if found := http.DetectContentType(f.Data); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, found) {
		if len(f.Data) > imageBytes {
			return llm.Block{}, TooLarge(f.Name, imageBytes)
		}
		return llm.Block{Kind: llm.BlockImage, MediaType: found, Data: f.Data}, nil
	}
	name := f.Name
	if !document.Supported(name) {
		mediaType, _, _ := mime.ParseMediaType(f.MediaType) // a bad one is not supported either
		if name = document.Extension(mediaType); name == "" {
			return llm.Block{}, Invalid("%s cannot be read: send PNG, JPEG, GIF, WebP, PDF, DOCX, XLSX, PPTX, CSV, JSON, HTML, Markdown or text", f.Name)
		}
	}
	doc, err := document.Read(ctx, name, f.Data, document.Selection{})
	if err != nil {
		return llm.Block{}, Invalid("%s: %v", f.Name, err)
	}
	note := ""
	if doc.Warning != "" {
		note = fmt.Sprintf(" incomplete=%q", doc.Warning)
	}
	return llm.Text(fmt.Sprintf("\n\n<file name=%q%s>\n%s\n</file>", f.Name, note, doc.Markdown())), nil
}
