package space

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
)

// Sizes in pixels.
const (
	unitHeight = 16
	faceWidth  = 300
	margin     = 32
	faceRunes  = 46 // about what fits across a face
)

// The cabinet is dark, so that one picture suits a light page and a dark one.
const (
	cabinetColor = "#1b252b"
	emptyColor   = "#11181c"
	backColor    = "#36444d"
	legendColor  = "#a3b3bb"
)

// Elevation draws the front and rear of the rack as SVG, and lists it as text.
func (r *Rack) Elevation() *ferrule.Image {
	var b bytes.Buffer
	width, height := 2*faceWidth+3*margin-margin/2, r.Height*unitHeight+margin+margin/2
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="system-ui, sans-serif" font-size="10.5"><rect width="100%%" height="100%%" fill="%s"/>`, width, height, cabinetColor)
	r.drawFace(&b, "front", margin)
	r.drawFace(&b, "rear", faceWidth+2*margin)
	b.WriteString("</svg>")
	return &ferrule.Image{MediaType: "image/svg+xml", Data: b.Bytes(), Text: r.text()}
}

func (r *Rack) drawFace(b *bytes.Buffer, face string, x int) {
	const strong, centred, flushRight = `font-weight="600"`, `text-anchor="middle"`, `text-anchor="end"`
	label := func(x int, middle float64, style, color, text string) {
		fmt.Fprintf(b, `<text x="%d" y="%v" fill="%s" %s>`, x, middle+4, color, style)
		_ = xml.EscapeText(b, []byte(render.Line(text, faceRunes))) // a buffer cannot fail
		b.WriteString("</text>")
	}
	box := func(u Units, fill string) (middle float64) {
		above := u.Position - float64(r.FirstUnit)
		if !r.Descending {
			above = float64(r.Height) - above - u.Height
		}
		y := margin + above*unitHeight
		fmt.Fprintf(b, `<rect x="%d" y="%v" width="%d" height="%v" rx="2" fill="%s"/>`, x, y, faceWidth, u.Height*unitHeight-1, fill)
		return y + (u.Height*unitHeight-1)/2
	}

	label(x+faceWidth/2, margin/2, strong+" "+centred, legendColor, strings.ToUpper(face))
	for unit := r.FirstUnit; unit < r.FirstUnit+r.Height; unit++ {
		label(x-6, box(Units{float64(unit), 1}, emptyColor), flushRight, legendColor, fmt.Sprint(unit))
	}
	for _, reservation := range r.Reservations {
		for _, unit := range reservation.Units {
			label(x+8, box(Units{float64(unit), 1}, "#3d3312"), "", "#ecc556", "Reserved: "+reservation.Description)
		}
	}
	for _, d := range r.Devices {
		if d.Position == 0 || !d.blocks(face) {
			continue
		}
		fill, ink := colors(d.Color)
		if d.Face != face {
			fill, ink = backColor, "#d5dfe3"
		}
		name, middle := d.Name+d.unlessActive(), box(Units{d.Position, d.Height}, fill)
		label(x+8, middle, strong, ink, name)
		if d.Face == face && len(name)+len(d.Model) < faceRunes {
			label(x+faceWidth-8, middle, flushRight, ink, d.Model)
		}
	}
}

// colors returns a role's colour, and one that can be read on it.
func colors(role string) (fill, ink string) {
	rgb, err := hex.DecodeString(role)
	switch {
	case err != nil || len(rgb) != 3:
		return "#64748b", "#fff"
	case 299*int(rgb[0])+587*int(rgb[1])+114*int(rgb[2]) > 128_000:
		return "#" + role, "#000"
	}
	return "#" + role, "#fff"
}

func (d *Device) unlessActive() string {
	if d.Status == "active" {
		return ""
	}
	return " [" + d.Status + "]"
}

// text lists the rack from top to bottom.
func (r *Rack) text() string {
	type entry struct {
		Units
		what string
	}
	var entries []entry
	var loose []string
	for _, d := range r.Devices {
		if d.Position == 0 {
			loose = append(loose, render.Line(d.Name, 80))
			continue
		}
		depth := d.Face + " only"
		if d.FullDepth {
			depth = "full depth"
		}
		entries = append(entries, entry{Units{d.Position, d.Height}, fmt.Sprintf("%s%s (%s, %s, %s)", d.Name, d.unlessActive(), d.Role, d.Model, depth)})
	}
	for _, reservation := range r.Reservations {
		for _, unit := range reservation.Units {
			entries = append(entries, entry{Units{float64(unit), 1}, "reserved: " + reservation.Description})
		}
	}
	for _, run := range r.Free("") {
		entries = append(entries, entry{run, fmt.Sprintf("free (%vU)", run.Height)})
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.Position, a.Position) })
	if r.Descending {
		slices.Reverse(entries)
	}
	var lines []string
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%-8s %s", e.Units, render.Line(e.what, 200)))
	}
	if loose != nil {
		lines = append(lines, "With no position: "+strings.Join(loose, ", "))
	}
	return strings.Join(lines, "\n")
}
