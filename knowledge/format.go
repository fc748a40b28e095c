package knowledge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Format writes hits as an agent sees them, each with its citation.
func (ix *Index) Format(hits []Hit) string {
	if len(hits) == 0 {
		return "No results found."
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Found %d result(s):", len(hits))
	for i, h := range hits {
		fmt.Fprintf(&b, "\n\n[%d] ", i+1)
		if ix.cfg.Records != nil {
			fmt.Fprintf(&b, "ID: %s | ", h.ID)
		}
		fmt.Fprintf(&b, "Score: %.2f | Source: %s", h.Score, h.Source)
		if h.Page > 0 {
			fmt.Fprintf(&b, " | Page: %d", h.Page)
		}
		if len(h.Headings) > 0 {
			b.WriteString("\nLocation: " + strings.Join(h.Headings, " > "))
		}
		b.WriteString("\n" + h.Text)
		for i, name := range slices.Sorted(maps.Keys(h.Meta)) {
			separator := ", "
			if i == 0 {
				separator = "\nMetadata: "
			}
			b.WriteString(separator + name + ": " + h.Meta[name])
		}
	}
	return b.String()
}

func listSome(problems []string) string {
	const most = 3
	if len(problems) <= most {
		return strings.Join(problems, "; ")
	}
	return fmt.Sprintf("%s; and %d more", strings.Join(problems[:most], "; "), len(problems)-most)
}
