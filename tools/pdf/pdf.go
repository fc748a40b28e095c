// Package pdf lets the Read tool take some pages out of a PDF.
//
//	agent.Tools, err = tools.Options{PDFText: pdf.Text}.Named("Read")
//
// It is apart from package tools because its PDF engine adds several megabytes
// to a program.
package pdf

import (
	"context"

	"github.com/ferrule/ferrule/internal/document"
)

// Text returns the text of the given pages, counted from 1, as Markdown.
func Text(ctx context.Context, data []byte, pages []int) (string, error) {
	d, err := document.Read(ctx, ".pdf", data, document.Selection{Pages: pages})
	if err != nil {
		return "", err
	}
	if d.Warning != "" {
		return d.Markdown() + "\n[There is " + d.Warning + ".]", nil
	}
	return d.Markdown(), nil
}
