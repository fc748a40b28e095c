package toolset

import (
	"context"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
)

// TablesTool returns netbox_tables, which fills a SQL console's browser with
// each table, its columns and a statement that samples it. It is for people:
// a model has netbox_describe.
func (s *Toolset) TablesTool() *ferrule.Tool {
	tool := ferrule.NewTool("netbox_tables", "List the tables with their columns.", func(ctx context.Context, _ struct{}) (ferrule.Output, error) {
		db, err := s.DB(ferrule.CallFrom(ctx).Principal)
		if err != nil {
			return ferrule.Output{}, err
		}
		cat, err := db.Catalog(ctx)
		if err != nil {
			return ferrule.Output{}, err
		}
		list := &ferrule.Table{Columns: []string{"table", "columns", "query"}}
		for _, t := range cat.Tables {
			if snapshot := db.Snapshot(); snapshot != nil && snapshot.Missing[t.Name] != "" {
				continue
			}
			columns := make([]string, len(t.Columns))
			for i, c := range t.Columns {
				columns[i] = strings.Replace(describeColumn(c, 4), ">", " → ", 1)
			}
			list.Rows = append(list.Rows, []any{t.Name, strings.Join(columns, "\n"), "SELECT * FROM " + t.Name + " LIMIT 100"})
		}
		slices.SortFunc(list.Rows, func(a, b []any) int { return strings.Compare(a[0].(string), b[0].(string)) })
		return ferrule.Output{Display: &ferrule.Display{Table: list}}, nil
	})
	tool.ReadOnly = true
	return tool
}
