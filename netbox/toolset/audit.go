package toolset

import (
	"context"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox/audit"
)

type auditInput struct {
	Checks []string `json:"checks,omitempty" jsonschema:"Names of checks; all by default"`
}

func (s *Toolset) auditTool() *ferrule.Tool {
	tool := ferrule.NewTool("netbox_audit", "Audit NetBox for mistakes: duplicates, missing data, MTU mismatches, no redundancy, full prefixes.", s.audit)
	tool.ReadOnly = true
	return tool
}

func (s *Toolset) audit(ctx context.Context, in auditInput) (ferrule.Output, error) {
	db, _, err := s.open(ctx)
	if err != nil {
		return ferrule.Output{}, err
	}
	checks, err := audit.Choose(audit.Builtin(), in.Checks, nil)
	if err != nil {
		return ferrule.Output{}, err
	}
	report, err := audit.Run(ctx, db, checks, nil)
	if err != nil {
		return ferrule.Output{}, err
	}
	table := &ferrule.Table{Columns: []string{"check", "finding"}, Rows: [][]any{}}
	notes := []string{report.Summary()}
	for _, r := range report {
		if r.Err != nil {
			notes = append(notes, r.Name+" could not run: "+r.Err.Error()+".")
		}
		for _, line := range r.Lines() {
			table.Rows = append(table.Rows, []any{r.Name, line})
		}
	}
	d := &ferrule.Display{Title: "Audit", Note: dated(strings.Join(notes, " "), db), Table: table}
	return ferrule.Output{Blocks: []llm.Block{llm.Text(Preview(d, 2*previewRows))}, Display: d}, nil
}
