package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

var errNotPDF = errors.New("the file is broken or not a PDF")

func readPDF(ctx context.Context, data []byte, sel Selection) (*Document, error) {
	if len(data) == 0 {
		return nil, errEmpty
	}
	if !bytes.Contains(data[:min(len(data), 2048)], []byte("%PDF")) {
		return nil, errNotPDF // without the seconds that PDFium takes to start
	}
	pool, err := pdfiumPool()
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("start the PDF reader: %w", err)
	}
	defer engine.Close()
	file, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity):
		return nil, errors.New("the PDF is encrypted: save it again without a password")
	case err != nil:
		return nil, errNotPDF
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file.Document})
	if err != nil {
		return nil, fmt.Errorf("the PDF is broken: %w", err)
	}
	pages, err := sel.pages(count.PageCount)
	if err != nil {
		return nil, err
	}
	var lines []pdfLine
	var scanned []string
	for _, n := range pages {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		page := pdfPage{engine, requests.Page{ByIndex: &requests.PageByIndex{Document: file.Document, Index: n - 1}}}
		more, err := page.lines(n)
		if err != nil {
			return nil, fmt.Errorf("page %d of the PDF is broken: %w", n, err)
		}
		if len(more) == 0 && page.hasImage() {
			scanned = append(scanned, strconv.Itoa(n))
		}
		lines = append(lines, more...)
	}
	if len(lines) == 0 {
		return nil, errors.New("the PDF has no text, as if scanned: run it through OCR first")
	}
	resolveHyphens(lines)
	d := layOut(lines)
	if len(scanned) > 0 {
		d.Warning = "no text, as if scanned, on page " + strings.Join(scanned, ", ")
	}
	return d, nil
}

type pdfLine struct {
	text string
	page int
	size int // of its type, in half points; 0 if unknown
}

type pdfPage struct {
	engine pdfium.Pdfium
	page   requests.Page
}

func (p pdfPage) lines(number int) ([]pdfLine, error) {
	loaded, err := p.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})
	if err != nil {
		return nil, err
	}
	text := loaded.TextPage
	defer p.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text}) //nolint:errcheck // the instance is thrown away
	count, err := p.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})
	if err != nil || count.Count <= 0 {
		return nil, err
	}
	all, err := p.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: text, Count: count.Count})
	if err != nil {
		return nil, err
	}
	var lines []pdfLine
	end := 0 // in UTF-16 units, as PDFium counts
	for raw := range strings.SplitAfterSeq(all.Text, "\n") {
		start := end
		end += len(utf16.Encode([]rune(raw)))
		line := strings.TrimSpace(clean(strings.ReplaceAll(raw, "\x02", lineHyphen)))
		if line == "" {
			continue
		}
		// A line is as large as its smaller end, which discounts drop caps and run-in titles.
		lead := len(raw) - len(strings.TrimLeft(raw, " "))
		trail := len(raw) - len(strings.TrimRight(raw, " \r\n"))
		lines = append(lines, pdfLine{line, number, min(p.typeSize(text, start+lead), p.typeSize(text, end-trail-1))})
	}
	return lines, nil
}

func (p pdfPage) typeSize(text references.FPDF_TEXTPAGE, offset int) int {
	char, err := p.engine.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: text, NTextIndex: offset})
	if err != nil {
		return 0
	}
	font, err := p.engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: text, Index: char.CharIndex})
	if err != nil {
		return 0
	}
	m, err := p.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: text, Index: char.CharIndex})
	if err != nil {
		return 0
	}
	return int(math.Round(2 * font.FontSize * math.Hypot(float64(m.Matrix.C), float64(m.Matrix.D))))
}

// hasImage tells a scanned page from a blank one.
func (p pdfPage) hasImage() bool {
	count, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	for i := 0; err == nil && i < count.Count; i++ {
		object, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})
		if err != nil {
			continue
		}
		kind, err := p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err == nil && (kind.Type == enums.FPDF_PAGEOBJ_IMAGE || kind.Type == enums.FPDF_PAGEOBJ_FORM) {
			return true
		}
	}
	return false
}
