package document

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
)

// officeFile is the ZIP archive of XML parts behind DOCX, PPTX and XLSX.
type officeFile struct {
	parts map[string]*zip.File
	main  string // the part that leads to the others
}

func openOffice(data []byte) (*officeFile, error) {
	if len(data) == 0 {
		return nil, errEmpty
	}
	// Office wraps an encrypted file in the container of its old formats.
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("the file is encrypted or in the old Office format: save it again without a password")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("the file is broken or not an Office file: %w", err)
	}
	f := &officeFile{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		f.parts[strings.ToLower(part.Name)] = part
	}
	links, err := f.links("")
	if f.main = links["officeDocument"]; err == nil && f.main == "" {
		err = errors.New("the file is a ZIP archive but not an Office file")
	}
	return f, err
}

// links maps both the id and the type of each of a part's relationships to the
// part that it leads to.
func (f *officeFile) links(part string) (map[string]string, error) {
	dir, name := path.Split(part)
	links := map[string]string{}
	err := f.eachIfPresent(dir+"_rels/"+name+".rels", "Relationship", func(e *element) {
		target, absolute := strings.CutPrefix(e.attr("Target"), "/")
		if !absolute {
			target = path.Join(dir, target)
		}
		links[e.attr("Id")], links[path.Base(e.attr("Type"))] = target, target
	})
	return links, err
}

func (f *officeFile) eachIfPresent(part, name string, visit func(*element)) error {
	if f.parts[strings.ToLower(part)] == nil {
		return nil
	}
	return f.each(part, name, visit)
}

// each visits the outermost elements of a part that have the given name, holding
// one at a time in memory.
func (f *officeFile) each(part, name string, visit func(*element)) error {
	file := f.parts[strings.ToLower(part)]
	if file == nil {
		return fmt.Errorf("the file is broken: part %q: %w", part, fs.ErrNotExist)
	}
	if file.UncompressedSize64 > MaxSize { // archive/zip holds the part to this size
		return ErrTooLarge
	}
	r, err := file.Open()
	if err == nil {
		defer r.Close()
		err = scanXML(r, name, visit)
	}
	if err != nil {
		return fmt.Errorf("the file is broken: part %q: %w", part, err)
	}
	return nil
}

// root returns the element of a part that has the given name.
func (f *officeFile) root(part, name string) (*element, error) {
	var root *element
	err := f.each(part, name, func(e *element) { root = e })
	if err == nil && root == nil {
		err = errors.New("the file is another kind of Office file than its name says")
	}
	return root, err
}

func scanXML(r io.Reader, name string, visit func(*element)) error {
	const maxDepth = 500
	dec := xml.NewDecoder(r)
	var open []*element
	for {
		token, err := dec.RawToken()
		switch {
		case errors.Is(err, io.EOF) && len(open) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return io.ErrUnexpectedEOF
		case err != nil:
			return err
		case len(open) > maxDepth:
			return errors.New("its elements nest too deeply")
		}
		switch t := token.(type) {
		case xml.StartElement:
			if len(open) > 0 || t.Name.Local == name {
				open = append(open, &element{name: t.Name.Local, attrs: t.Attr})
			}
		case xml.CharData:
			if len(open) > 0 {
				e := open[len(open)-1]
				e.data = append(e.data, t...)
			}
		case xml.EndElement:
			if len(open) == 0 {
				continue
			}
			e := open[len(open)-1]
			if open = open[:len(open)-1]; len(open) == 0 {
				visit(e)
			} else {
				parent := open[len(open)-1]
				parent.children = append(parent.children, e)
			}
		}
	}
}

// An element is an XML element without its namespace. A nil one is empty.
type element struct {
	name     string
	attrs    []xml.Attr
	data     []byte
	children []*element
}

// attr returns the last attribute of that name, preferring one with a prefix:
// a slide has both id and r:id.
func (e *element) attr(name string) (value string) {
	if e == nil {
		return ""
	}
	for _, a := range e.attrs {
		if a.Name.Local == name && (value == "" || a.Name.Space != "") {
			value = a.Value
		}
	}
	return value
}

// child follows a path of element names.
func (e *element) child(names ...string) *element {
	for _, name := range names {
		if e == nil {
			break
		}
		i := slices.IndexFunc(e.children, func(c *element) bool { return c.name == name })
		if i < 0 {
			return nil
		}
		e = e.children[i]
	}
	return e
}

// all yields the outermost elements below e that have one of the names. It
// leaves out deleted text, and the copies kept for older programs.
func (e *element) all(names ...string) iter.Seq[*element] {
	return func(yield func(*element) bool) { e.search(names, yield) }
}

func (e *element) search(names []string, yield func(*element) bool) bool {
	if e == nil {
		return true
	}
	for _, c := range e.children {
		switch {
		case c.name == "Fallback" || c.name == "del" || c.name == "moveFrom" || c.name == "rPh":
		case slices.Contains(names, c.name):
			if !yield(c) {
				return false
			}
		case !c.search(names, yield):
			return false
		}
	}
	return true
}

// text returns the runs of text below e, a line for each paragraph.
func (e *element) text() string {
	var b strings.Builder
	for c := range e.all("t", "tab", "br", "cr", "noBreakHyphen", "p", "pPr") {
		switch c.name {
		case "t":
			b.Write(c.data)
		case "tab":
			b.WriteByte('\t')
		case "br", "cr":
			b.WriteByte('\n')
		case "noBreakHyphen":
			b.WriteByte('-')
		case "p":
			b.WriteString("\n" + c.text() + "\n")
		}
	}
	return strings.TrimSpace(clean(b.String()))
}

// table returns a Word or PowerPoint table as Markdown.
func (e *element) table() string {
	var rows [][]string
	for tr := range e.all("tr") {
		var cells []string
		for tc := range tr.all("tc") {
			text := oneLine(tc.text())
			merge := tc.child("tcPr", "vMerge")
			if len(rows) > 0 && (merge != nil && merge.attr("val") != "restart" || tc.attr("vMerge") == "1") {
				text = cell(rows[len(rows)-1], len(cells))
			}
			cells = append(cells, text)
			cells = append(cells, make([]string, span(tc.child("tcPr", "gridSpan").attr("val"))-1)...)
		}
		rows = append(rows, cells)
	}
	return markdownTable(rows)
}
