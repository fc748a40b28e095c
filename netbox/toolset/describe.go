package toolset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
)

type describeInput struct {
	Tables []string `json:"tables,omitempty" jsonschema:"Table names, or table.column for all of a column's choices. Omit to list the tables"`
}

func (s *Toolset) describeTool() *ferrule.Tool {
	tool := ferrule.NewTool("netbox_describe", "List NetBox's tables, or every column of some with its type, choices and what it refers to.",
		func(ctx context.Context, in describeInput) (string, error) {
			db, err := s.DB(ferrule.CallFrom(ctx).Principal)
			if err != nil {
				return "", err
			}
			cat, err := db.Catalog(ctx)
			if err != nil {
				return "", err
			}
			if len(in.Tables) == 0 {
				return listTables(cat), nil
			}
			var parts []string
			for _, name := range in.Tables {
				text, err := describe(cat, name)
				if err != nil {
					return "", err
				}
				parts = append(parts, text)
			}
			return strings.Join(parts, "\n"), nil
		})
	tool.ReadOnly = true
	return tool
}

func listTables(cat *netbox.Catalog) string {
	byApp := map[string][]string{}
	for _, t := range cat.Tables {
		byApp[t.App()] = append(byApp[t.App()], t.Name)
	}
	var lines []string
	for _, app := range slices.Sorted(maps.Keys(byApp)) {
		lines = append(lines, app+": "+strings.Join(byApp[app], " "))
	}
	return strings.Join(lines, "\n")
}

func describe(cat *netbox.Catalog, name string) (string, error) {
	t, err := cat.Table(name)
	if err != nil {
		table, column, _ := strings.Cut(name, ".")
		if t, _ = cat.Table(table); t == nil || t.Column(column) == nil {
			return "", err
		}
		return t.Name + "." + describeColumn(t.Column(column), len(t.Column(column).Choices)), nil
	}
	columns := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = describeColumn(c, 12)
	}
	return fmt.Sprintf("%s (%s): %s", t.Name, t.ObjectType, strings.Join(columns, ", ")), nil
}

func describeColumn(c *netbox.Column, maxChoices int) string {
	text := c.Name
	if c.Kind != netbox.KindText && (c.Kind != netbox.KindRef || c.Ref == "") {
		text += " " + string(c.Kind)
	}
	if c.Ref != "" {
		text += ">" + c.Ref
	}
	text += choices(c, maxChoices)
	if c.Custom && c.Description != "" {
		text += " " + fmt.Sprintf("%.80q", c.Description)
	}
	return text
}

func choices(c *netbox.Column, most int) string {
	switch {
	case len(c.Choices) == 0:
		return ""
	case len(c.Choices) > most:
		return fmt.Sprintf("{%s|…%d in all}", strings.Join(c.Choices[:min(most, 4)], "|"), len(c.Choices))
	}
	return "{" + strings.Join(c.Choices, "|") + "}"
}
