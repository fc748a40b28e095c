package document_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/internal/document"
	"github.com/ferrule/ferrule/internal/document/documenttest"
)

// The files here are synthetic.
var (
	docx = documenttest.Office(
		"word/document.xml", `<w:document><w:body>
			<w:p><w:pPr><w:pStyle w:val="Mine"/><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Fees</w:t></w:r></w:p>
			<w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="7"/></w:numPr></w:pPr>
				<w:r><w:t xml:space="preserve">Pay in </w:t></w:r><w:del><w:r><w:t>ten</w:t></w:r></w:del><w:ins><w:r><w:t>30</w:t></w:r></w:ins><w:r><w:t> days.</w:t></w:r></w:p>
			<w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="7"/></w:numPr></w:pPr><w:r><w:t>xe</w:t><w:noBreakHyphen/><w:t>0/0/1</w:t></w:r></w:p>
			<w:tbl><w:tr><w:tc><w:tcPr><w:vMerge w:val="restart"/></w:tcPr><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>b</w:t></w:r></w:p><w:p><w:r><w:t>c</w:t></w:r></w:p></w:tc></w:tr>
				<w:tr><w:tc><w:tcPr><w:vMerge/></w:tcPr></w:tc><w:tc><w:p><w:r><w:t>d</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
			</w:body></w:document>`,
		"word/_rels/document.xml.rels", documenttest.Links("styles", "styles.xml", "numbering", "numbering.xml", "footnotes", "footnotes.xml"),
		"word/styles.xml", `<w:styles><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="7"/></w:numPr></w:pPr></w:style>
			<w:style w:styleId="Mine"><w:basedOn w:val="berschrift1"/></w:style></w:styles>`,
		"word/numbering.xml", `<w:numbering><w:abstractNum w:abstractNumId="0">
			<w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Article %1"/></w:lvl>
			<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl></w:abstractNum>
			<w:num w:numId="7"><w:abstractNumId w:val="0"/></w:num></w:numbering>`,
		"word/footnotes.xml", `<w:footnotes><w:footnote/><w:footnote><w:p><w:r><w:t>Net of tax.</w:t></w:r></w:p></w:footnote></w:footnotes>`,
	)
	pptx = documenttest.Office(
		"ppt/presentation.xml", `<p:presentation><p:sldIdLst><p:sldId id="256" r:id="rId2"/><p:sldId r:id="rId1" id="257"/></p:sldIdLst></p:presentation>`,
		"ppt/_rels/presentation.xml.rels", documenttest.Links("slide", "slides/a.xml", "slide", "/ppt/slides/b.xml"),
		"ppt/slides/a.xml", `<p:sld><p:sp><a:p><a:r><a:t>Questions?</a:t></a:r></a:p></p:sp></p:sld>`,
		"ppt/slides/b.xml", `<p:sld><p:sp><a:p><a:r><a:t>Two spines</a:t></a:r></a:p></p:sp>
			<p:sp><p:nvSpPr><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr><a:p><a:r><a:t>Plan</a:t></a:r></a:p></p:sp></p:sld>`,
		"ppt/slides/_rels/b.xml.rels", documenttest.Links("notesSlide", "../notes.xml"),
		"ppt/notes.xml", `<p:notes><p:sp><p:nvSpPr><p:nvPr><p:ph type="body"/></p:nvPr></p:nvSpPr><a:p><a:r><a:t>Go slowly</a:t></a:r></a:p></p:sp></p:notes>`,
	)
	xlsx = documenttest.Office(
		"xl/workbook.xml", `<workbook><sheets><sheet name="Cover" r:id="rId1"/><sheet name="Parts" r:id="rId2"/><sheet name="Old" state="hidden" r:id="rId2"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", documenttest.Links("worksheet", "1.xml", "worksheet", "2.xml", "sharedStrings", "s.xml", "styles", "y.xml"),
		"xl/s.xml", `<sst><si><t>id</t></si><si><r><t>Part </t></r><r><t>Name</t></r><rPh><t>x</t></rPh></si><si><t>value</t></si><si><t>Fan_x000D_tray</t></si></sst>`,
		"xl/y.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="000"/><numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;"/></numFmts>
			<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="9"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
		"xl/1.xml", `<worksheet><row><c t="inlineStr"><is><t>Stock</t></is></c></row></worksheet>`,
		"xl/2.xml", `<worksheet><row r="1"><c r="B1" t="str"><v>Parts list</v></c></row>
			<row r="3"><c r="B3" t="s"><v>0</v></c><c t="s"><v>1</v></c><c t="s"><v>2</v></c></row>
			<row r="4"><c r="B4" s="2"><v>7</v></c><c t="s"><v>3</v></c><c s="1"><v>45306</v></c></row>
			<row r="5"><c r="B5"><v>1.2E+2</v></c><c r="D5" s="3"><v>0.07</v></c></row>
			<row r="6"><c r="B6" t="b"><v>1</v></c><c><f>B5*2</f></c><c s="4"><v>0.30000000000000004</v></c></row></worksheet>`,
	)
	pdf = documenttest.PDF("# Manual\n## Ports\nUse xe-0/0/1 for the uplink.\nKeep the others shut.", "Reboot after each change.")
)

func TestRead(t *testing.T) {
	type sel = document.Selection
	for _, tc := range []struct {
		name, data string
		sel        sel
		want       string
	}{
		{"a.MD", "\ufeffTitle\r\n=====\r\ntext\r\n## C# ##\r\n~~~\r\n# comment\r\n\r\n~~~", sel{}, "# Title\n\ntext\n\n## C#\n\n~~~\n# comment\n\n~~~"},
		{"front.md", "---\ntags: a\n---\nbody", sel{}, "---\ntags: a\n---\n\nbody"},
		{"utf16.txt", "\xff\xfeh\x00\xe9\x00", sel{}, "hé"},
		{"log.txt", "\x1b[31me\u0301rror\x1b[0m\u00a0here\x00\rnext\fpage", sel{}, "<!-- page 1 -->\n\nérror here\nnext\n\n<!-- page 2 -->\n\npage"},
		{
			"a.html", `<nav>menu</nav><script>code</script><h2>B<b>GP</b><a>¶</a></h2><p>one
			two<br>three &amp; <img alt=four><ol start=3><li><p>step</ol><pre>a
  b</pre><table><tr><th>site<th>vlan<tr><td rowspan=2>ams<td>1<tr><td>2|3</table>`, sel{},
			"## BGP\n\none two\nthree & four\n\n3. step\n\n```\na\n  b\n```\n\n| site | vlan |\n| --- | --- |\n| ams | 1 |\n| ams | 2\\|3 |",
		},
		{"a.json", "{\n \"b\": 12345678901234567890,\n \"a\": \"\\u00e9<\"\n}", sel{}, `{"a":"é<","b":12345678901234567890}`},
		{"a.csv", "Export\n\nid;price\n1;2,5\n;\n", sel{}, "Export\n\n| id | price |\n| --- | --- |\n| 1 | 2,5 |"},
		{"a.docx", string(docx), sel{}, "# Article IV Fees\n\n(a) Pay in 30 days.\n\n(b) xe-0/0/1\n\n| a | b c |\n| --- | --- |\n| a | d |\n\n# Footnotes\n\nNet of tax."},
		{"a.pptx", string(pptx), sel{}, "<!-- page 1 -->\n\n# Plan\n\nTwo spines\n\nNotes: Go slowly\n\n<!-- page 2 -->\n\n# Slide 2\n\nQuestions?"},
		{"slide.pptx", string(pptx), sel{Pages: []int{2}}, "<!-- page 2 -->\n\n# Slide 2\n\nQuestions?"},
		{
			"a.xlsx", string(xlsx), sel{}, "## Cover\n\n| Stock |\n| --- |\n\n## Parts\n\nParts list\n\n" +
				"| id | Part Name | value |\n| --- | --- | --- |\n| 007 | Fan tray | 2024-01-15 |\n| 120 |  | 7% |\n| TRUE | =B5*2 | 0.3 |",
		},
		{"range.xlsx", string(xlsx), sel{Sheet: "parts", Range: "$C$3:d4"}, "## Parts\n\n| Part Name | value |\n| --- | --- |\n| Fan tray | 2024-01-15 |"},
		{"a.pdf", string(pdf), sel{}, "<!-- page 1 -->\n\n# Manual\n\n## Ports\n\nUse xe-0/0/1 for the uplink.\nKeep the others shut.\n\n<!-- page 2 -->\n\nReboot after each change."},
		{
			"hyphens.pdf", string(documenttest.PDF("Each router, a rou-\nter is improv-\ning on core-\nsw1.")), sel{},
			"<!-- page 1 -->\n\nEach router, a router is improving on core-sw1.",
		},
		{"page.pdf", string(pdf), sel{Pages: []int{2}}, "<!-- page 2 -->\n\nReboot after each change."},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d, err := document.Read(t.Context(), tc.name, []byte(tc.data), tc.sel)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, d.Markdown()); diff != "" || d.Warning != "" {
				t.Error(d.Warning, diff)
			}
		})
	}
}

func TestReadNamesTheCause(t *testing.T) {
	type sel = document.Selection
	for _, tc := range []struct {
		name, data string
		sel        sel
		want       string
	}{
		{"scan.pdf", string(documenttest.PDF("")), sel{}, "scanned"},
		{"locked.pdf", string(documenttest.EncryptedPDF()), sel{}, "encrypted"},
		{"fake.pdf", "<html>", sel{}, "broken or not a PDF"},
		{"short.pdf", string(pdf), sel{Pages: []int{3}}, "no page 3: the file has 2"},
		{"locked.docx", "\xd0\xcf\x11\xe0\xa1\xb1", sel{}, "encrypted"},
		{"cut.docx", string(docx[:200]), sel{}, "broken"},
		{"sheet.docx", string(xlsx), sel{}, "another kind"},
		{"old.xls", "", sel{}, "save the file as .xlsx"},
		{"a.xlsx", string(xlsx), sel{Sheet: "Nope"}, `no sheet "Nope": found Cover, Parts, Old`},
		{"b.xlsx", string(xlsx), sel{Range: "D9:A1"}, "not of the form"},
		{"c.xlsx", string(xlsx), sel{Range: "F1:G2"}, "is empty"},
		{"a.txt", "text", sel{Pages: []int{1}}, "only in PDF"},
		{"latin.txt", "one\ncaf\xe9 au lait", sel{}, "line 2 is not UTF-8"},
		{"a.jsonl", "{}\n{}\n{\"a\":}\n{}", sel{}, "line 3 is not valid JSON"},
		{"open.csv", "a,b\n1,\"x\n2,y\n", sel{}, "line 2 has a quoted value"},
	} {
		if _, err := document.Read(t.Context(), tc.name, []byte(tc.data), tc.sel); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.name, err, tc.want)
		}
	}
}

func TestPartlyScannedPDF(t *testing.T) {
	d, err := document.Read(t.Context(), "a.pdf", documenttest.PDF("typed", "", "typed"), document.Selection{})
	if err != nil || len(d.Blocks) != 2 || !strings.HasSuffix(d.Warning, "scanned, on page 2") {
		t.Errorf("got %+v, %v", d, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("# a\n\n|a|b|\n|-|-|\n```\nx")
	f.Add("sep=;\na;\"b\"\n1;2\"")
	f.Add(`[{"a":{"b":[1]}}]`)
	f.Add("<table><tr><td rowspan=3 colspan=2>a<tr><td>b")
	f.Add(`<body><row r="2"><c r="C2" t="s"><v>1</v></c></row><p><t>a</t></p><tbl><tr><tc/></tr></tbl></body>`)
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string][]byte{
			"a.docx": documenttest.Office("d.xml", text),
			"a.xlsx": documenttest.Office("w.xml", `<workbook><sheet id="rId1"/></workbook>`, "_rels/w.xml.rels", documenttest.Links("worksheet", "s.xml"), "s.xml", text),
		}
		for _, name := range []string{"a.md", "a.txt", "a.html", "a.csv", "a.json"} {
			files[name] = []byte(text)
		}
		for name, data := range files {
			_, _ = document.Records(name, data, document.RecordOptions{Columns: []string{"a"}})
			d, err := document.Read(t.Context(), name, data, document.Selection{})
			if err != nil {
				continue
			}
			for _, b := range d.Blocks {
				if strings.TrimSpace(b.Text) == "" {
					t.Errorf("%s has a blank block", name)
				}
			}
		}
	})
}

func TestHTMLTitleStandsInForH1(t *testing.T) {
	for page, want := range map[string]string{
		"<title>Drain\na link</title><h2>Steps</h2>": "# Drain a link\n\n## Steps",
		"<title>Wiki</title><h1>Drain</h1>":          "# Drain",
	} {
		doc, err := document.Read(t.Context(), "a.html", []byte(page), document.Selection{})
		if err != nil {
			t.Fatal(err)
		}
		if got := doc.Markdown(); got != want {
			t.Errorf("%s: got %q, want %q", page, got, want)
		}
	}
}
