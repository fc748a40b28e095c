package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule"
)

// Display returns the whole of a display as plain text.
func (s Screen) Display(d *ferrule.Display) string {
	body := Clean(plainBody(d))
	if d.Table != nil {
		body = s.Table(d.Table)
	}
	return paragraphs("\n", Clean(d.Title), body, Clean(footer(d)))
}

// Markdown returns the whole of a display as Markdown.
func Markdown(d *ferrule.Display) string {
	title := ""
	if d.Title != "" {
		title = "**" + EscapeMarkdown(d.Title) + "**"
	}
	body := Clean(d.Markdown)
	if d.Table != nil {
		body = MarkdownTable(d.Table)
	} else if text := Clean(plainBody(d)); body == "" && text != "" {
		fence := "```"
		for strings.Contains(text, fence) {
			fence += "`"
		}
		body = fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
	}
	return paragraphs("\n\n", title, body, EscapeMarkdown(footer(d)))
}

func paragraphs(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimRight(part, "\n"); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator) + "\n"
}

// footer counts a table's rows, and says so if only some are here.
func footer(d *ferrule.Display) string {
	count := ""
	switch {
	case d.Table != nil && len(d.Table.Rows) < d.Rows:
		count = fmt.Sprintf("%d of %s", len(d.Table.Rows), Count(d.Rows, "row"))
	case d.Table != nil:
		count = Count(len(d.Table.Rows), "row")
	case d.Kind == ferrule.DisplayTable:
		count = Count(d.Rows, "row")
	}
	return strings.TrimSuffix(paragraphs(" · ", count, d.Note), "\n")
}

func plainBody(d *ferrule.Display) string {
	switch {
	case d.Image != nil:
		return cmp.Or(d.Image.Text, "[a picture, which the web chat can show]")
	case d.Graph != nil:
		return graph(d.Graph)
	case d.Diff != nil:
		return diff(d.Diff)
	}
	return d.Markdown
}

func diff(changes []ferrule.Change) string {
	// A line break in a value must not pass for another line of the diff.
	oneLine := strings.NewReplacer("\n", `\n`).Replace
	var out strings.Builder
	for _, change := range changes {
		mark := cmp.Or(map[string]string{"create": "+", "delete": "-"}[change.Action], "~")
		fmt.Fprintf(&out, "%s %s %s\n", mark, change.Action, oneLine(change.Subject))
		for _, f := range change.Fields {
			value := cmp.Or(f.Old, "(none)") + " → " + cmp.Or(f.New, "(none)")
			if mark != "~" {
				value = cmp.Or(f.New, f.Old, "(none)")
			}
			fmt.Fprintf(&out, "    %s: %s\n", f.Field, oneLine(value))
		}
		for line := range strings.Lines(change.Patch) {
			out.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
		}
		if change.Note != "" {
			out.WriteString("    ! " + oneLine(change.Note) + "\n")
		}
	}
	return out.String()
}

// graph lists the edges, and then the nodes that have none.
func graph(g *ferrule.Graph) string {
	labels, joined := map[string]string{}, map[string]bool{}
	for _, node := range g.Nodes {
		labels[node.ID] = node.Label
		if node.Detail != "" {
			labels[node.ID] += " (" + node.Detail + ")"
		}
	}
	var out strings.Builder
	for _, edge := range g.Edges {
		line := "──"
		if edge.Label != "" {
			line = "── " + edge.Label + " ──"
		}
		fmt.Fprintf(&out, "%s %s %s\n", labels[edge.From], line, labels[edge.To])
		joined[edge.From], joined[edge.To] = true, true
	}
	for _, node := range g.Nodes {
		if !joined[node.ID] {
			out.WriteString(labels[node.ID] + "\n")
		}
	}
	return out.String()
}
