// Package documenttest writes small synthetic PDF and Office files for tests.
package documenttest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
)

// PDF returns a file with a page for each text. A line that starts with "# " or
// "## " is set in larger type. A page with no text holds an image, as if scanned.
func PDF(pages ...string) []byte { return pdf("", pages) }

// EncryptedPDF returns a file that needs a password.
func EncryptedPDF() []byte {
	hash := strings.Repeat("ab", 32)
	return pdf(fmt.Sprintf("/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >>", hash, hash), []string{"secret"})
}

func pdf(trailer string, pages []string) []byte {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"}
	var kids strings.Builder
	for _, page := range pages {
		content := pageContent(page)
		objects = append(objects,
			fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content),
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> /Contents %d 0 R >>", len(objects)+1))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", &kids, len(pages))
	var file, table bytes.Buffer
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file.Bytes(), "xref\n0 %d\n0000000000 65535 f \n%strailer\n<< /Size %[1]d /Root 1 0 R %[3]s >>\nstartxref\n%d\n%%%%EOF\n",
		len(objects)+1, &table, trailer, file.Len())
}

func pageContent(text string) string {
	if text == "" {
		return "q 600 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
	}
	var b strings.Builder
	b.WriteString("BT 72 760 Td\n")
	for line := range strings.SplitSeq(text, "\n") {
		size := 10
		if title := strings.TrimLeft(line, "#"); title != line {
			size, line = 22-4*(len(line)-len(title)), title[1:]
		}
		fmt.Fprintf(&b, "/F %d Tf 0 -24 Td <%x> Tj\n", size, line)
	}
	return b.String() + "ET"
}

// Office returns an archive of parts, given as names and contents in turn. The
// first is the main part.
func Office(parts ...string) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	parts = append(parts, "_rels/.rels", Links("officeDocument", parts[0]))
	for i := 0; i < len(parts); i += 2 {
		// Writing to memory cannot fail.
		w, _ := archive.Create(parts[i])
		_, _ = w.Write([]byte(parts[i+1]))
	}
	_ = archive.Close()
	return b.Bytes()
}

// Links returns a part of relationships, given as types and targets in turn.
// Their ids are rId1, rId2 and so on.
func Links(pairs ...string) string {
	var b strings.Builder
	for i := 0; i+1 < len(pairs); i += 2 {
		fmt.Fprintf(&b, `<Relationship Id="rId%d" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target="%s"/>`, i/2+1, pairs[i], pairs[i+1])
	}
	return "<Relationships>" + b.String() + "</Relationships>"
}
