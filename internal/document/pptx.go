package document

import (
	"cmp"
	"slices"
	"strconv"
)

func readPPTX(data []byte, sel Selection) (*Document, error) {
	f, err := openOffice(data)
	if err != nil {
		return nil, err
	}
	presentation, err := f.root(f.main, "presentation")
	if err != nil {
		return nil, err
	}
	links, err := f.links(f.main)
	if err != nil {
		return nil, err
	}
	slides := slices.Collect(presentation.child("sldIdLst").all("sldId"))
	numbers, err := sel.pages(len(slides))
	if err != nil {
		return nil, err
	}
	var d Document
	for _, n := range numbers {
		if err := readSlide(&d, f, links[slides[n-1].attr("id")], n); err != nil {
			return nil, err
		}
	}
	return &d, nil
}

func readSlide(d *Document, f *officeFile, part string, page int) error {
	slide, err := f.root(part, "sld")
	if err != nil {
		return err
	}
	var title string
	var body []Block
	for e := range slide.all("sp", "tbl") {
		switch role := placeholder(e); {
		case e.name == "tbl":
			body = append(body, Block{Kind: Table, Page: page, Text: e.table()})
		case title == "" && (role == "title" || role == "ctrTitle"):
			title = e.text()
		case role != "sldNum":
			for p := range e.all("p") {
				body = append(body, Block{Page: page, Text: p.text()})
			}
		}
	}
	d.add(Block{Kind: Heading, Page: page, Text: cmp.Or(title, "Slide "+strconv.Itoa(page))})
	for _, block := range body {
		d.add(block)
	}
	links, err := f.links(part)
	if err != nil {
		return err
	}
	return f.eachIfPresent(links["notesSlide"], "sp", func(e *element) {
		if text := e.text(); text != "" && placeholder(e) == "body" {
			d.add(Block{Page: page, Text: "Notes: " + text})
		}
	})
}

func placeholder(shape *element) string { return shape.child("nvSpPr", "nvPr", "ph").attr("type") }
