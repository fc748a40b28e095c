package document

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// readXLSX reads the named sheet, or every sheet that is not hidden.
func readXLSX(data []byte, name string) ([]sheet, error) {
	f, err := openOffice(data)
	if err != nil {
		return nil, err
	}
	root, err := f.root(f.main, "workbook")
	if err != nil {
		return nil, err
	}
	links, err := f.links(f.main)
	if err != nil {
		return nil, err
	}
	w := workbook{file: f, epoch: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	if mac, _ := strconv.ParseBool(root.child("workbookPr").attr("date1904")); mac {
		w.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	err = errors.Join(
		f.eachIfPresent(links["sharedStrings"], "si", func(e *element) { w.strings = append(w.strings, cellText(e.text())) }),
		f.eachIfPresent(links["styles"], "styleSheet", w.readFormats),
	)
	if err != nil {
		return nil, err
	}
	var sheets []sheet
	var names []string
	for e := range root.all("sheet") {
		names = append(names, e.attr("name"))
		hidden := strings.HasSuffix(strings.ToLower(e.attr("state")), "hidden")
		if name == "" && hidden || name != "" && !strings.EqualFold(name, e.attr("name")) {
			continue
		}
		s, err := w.sheet(e.attr("name"), links[e.attr("id")])
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, s)
	}
	if name != "" && len(sheets) == 0 {
		return nil, fmt.Errorf("there is no sheet %q: found %s", name, strings.Join(names, ", "))
	}
	return sheets, nil
}

type workbook struct {
	file    *officeFile
	epoch   time.Time
	strings []string
	formats []numberFormat // by cell style
	cells   int            // read so far, with the empty ones between them
}

const maxCells = 30_000_000

func (w *workbook) sheet(name, part string) (sheet, error) {
	s := sheet{name: name}
	number := 0
	err := w.file.each(part, "row", func(r *element) {
		if n, err := strconv.Atoi(r.attr("r")); err == nil {
			number = n
		} else {
			number++
		}
		var cells []string
		column := 0
		for c := range r.all("c") {
			if n, _, ok := parseCell(c.attr("r")); ok && n > column {
				column = n
			} else {
				column++
			}
			value := w.value(c)
			if f := c.child("f"); f != nil && value == "" && c.attr("t") != "str" {
				// Programs other than spreadsheets store a formula without its result.
				value = "=" + string(f.data)
			}
			if value != "" && w.cells <= maxCells {
				w.cells += column - len(cells)
				cells = append(append(cells, make([]string, column-1-len(cells))...), value)
			}
		}
		s.add(number, cells)
	})
	if err == nil && w.cells > maxCells {
		err = errors.New("the workbook has more than 30 million cells: split it")
	}
	return s, err
}

func (w *workbook) value(c *element) string {
	var v string
	if e := c.child("v"); e != nil {
		v = string(e.data)
	}
	switch c.attr("t") {
	case "s":
		if i, err := strconv.Atoi(v); err == nil && i >= 0 {
			return cell(w.strings, i)
		}
	case "inlineStr":
		return cellText(c.text())
	case "b":
		return strings.ToUpper(strconv.FormatBool(v == "1"))
	case "", "n":
		if n, err := strconv.ParseFloat(v, 64); err == nil {
			var format numberFormat
			if i, err := strconv.Atoi(c.attr("s")); err == nil && 0 <= i && i < len(w.formats) {
				format = w.formats[i]
			}
			return format.show(n, w.epoch)
		}
	}
	return cellText(v)
}

var (
	cellEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })
	// literals are the parts of a number format that are shown, not interpreted.
	literals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]{3,}\]|general`) })
)

// cellText undoes Excel's spelling of control characters, such as _x000D_.
func cellText(s string) string {
	if strings.Contains(s, "_x") {
		s = cellEscape().ReplaceAllStringFunc(s, func(escape string) string {
			r, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(r))
		})
	}
	return clean(s)
}

// A numberFormat keeps what a cell's format means and drops how it looks, so
// that a date reads the same from every locale and no digit is rounded away.
type numberFormat struct {
	date, clock, elapsed, percent bool
	digits                        int // to pad to with zeros, as in postal codes
}

func (w *workbook) readFormats(styles *element) {
	codes := map[string]string{}
	for e := range styles.child("numFmts").all("numFmt") {
		codes[e.attr("numFmtId")] = e.attr("formatCode")
	}
	for e := range styles.child("cellXfs").all("xf") {
		code, ok := codes[e.attr("numFmtId")]
		if !ok {
			code = builtinFormat(e.attr("numFmtId"))
		}
		code = literals().ReplaceAllString(strings.ToLower(code), "")
		f := numberFormat{
			clock:   strings.ContainsAny(code, "hs"),
			elapsed: strings.Contains(code, "[h"),
			percent: strings.Contains(code, "%"),
		}
		f.date = strings.ContainsAny(code, "yd") || strings.Contains(code, "m") && !f.clock
		if only(code, "0") {
			f.digits = min(len(code), 30)
		}
		w.formats = append(w.formats, f)
	}
}

// builtinFormat returns a code that means the same as a format that files name by number alone.
func builtinFormat(id string) string {
	switch n, _ := strconv.Atoi(id); {
	case n == 9 || n == 10:
		return "%"
	case n == 46:
		return "[h]"
	case slices.Contains([]int{18, 19, 20, 21, 32, 33, 45, 47}, n):
		return "h"
	case 14 <= n && n <= 22 || 27 <= n && n <= 36 || 50 <= n && n <= 58:
		return "d"
	}
	return ""
}

func (f numberFormat) show(n float64, epoch time.Time) string {
	const lastDay = 2958466 // the year 10000
	if (f.date || f.clock) && 0 <= n && n < lastDay {
		seconds := int64(math.Round(n * 86400))
		t := time.Unix(epoch.Unix()+seconds, 0).UTC()
		switch {
		case f.elapsed || !f.date && n < 1:
			return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
		case seconds%86400 == 0:
			return t.Format(time.DateOnly)
		}
		return t.Format(time.DateTime)
	}
	suffix := ""
	if f.percent {
		n, suffix = n*100, "%"
	}
	if n != math.Trunc(n) { // Excel shows 15 digits, which hides binary rounding
		n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 15, 64), 64)
	} else if n >= 0 && f.digits > 1 {
		return fmt.Sprintf("%0*.0f", f.digits, n)
	}
	return strconv.FormatFloat(n, 'f', -1, 64) + suffix
}
