package tools

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

const (
	maxPages    = 20        // in one Read
	maxPagedPDF = 200 << 20 // only the text of its pages goes to the model
)

// readPages returns the text of some pages of a PDF.
func (o Options) readPages(ctx context.Context, r io.Reader, ranges string) (ferrule.Output, error) {
	pages, err := parsePages(ranges)
	if err != nil {
		return ferrule.Output{}, err
	}
	if o.PDFText == nil {
		out, err := readMedia(r, pdfType)
		out.Blocks = append(out.Blocks, llm.Text("[Pages cannot be picked out here, so this is the whole PDF.]"))
		return out, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxPagedPDF+1))
	if err != nil {
		return ferrule.Output{}, err
	}
	if len(data) > maxPagedPDF {
		return ferrule.Output{}, fmt.Errorf("the PDF is larger than %d MB", maxPagedPDF>>20)
	}
	text, err := o.PDFText(ctx, data, pages)
	if err != nil {
		return ferrule.Output{}, err
	}
	return ferrule.TextOutput(text + "\n[The text of pages " + ranges + ", without pictures.]"), nil
}

// parsePages reads a list of pages and ranges, such as "1-3, 7".
func parsePages(ranges string) ([]int, error) {
	var pages []int
	for part := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(strings.TrimSpace(from))
		last, errLast := strconv.Atoi(strings.TrimSpace(to))
		if errFirst != nil || errLast != nil || first < 1 || last < first {
			return nil, fmt.Errorf(`pages is %q: write it as "3", "1-5" or "1-3,7"`, ranges)
		}
		if last-first >= maxPages-len(pages) {
			return nil, fmt.Errorf("read at most %d pages at a time", maxPages)
		}
		for i := range last - first + 1 {
			pages = append(pages, first+i)
		}
	}
	return pages, nil
}
