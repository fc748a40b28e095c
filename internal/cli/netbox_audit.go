package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/junit"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox/audit"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/toolset"
)

func (a *app) netboxAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [CHECK...]",
		Short: "Look for mistakes in NetBox",
		Long:  "Run every check, or those named. The exit code is 1 if any finds something, and 3 if any could not run.",
		Example: `  ferrule netbox audit --sample
  ferrule netbox audit --checks ./audits --skip single_homed_site --format junit > audit.xml`,
	}
	a.addNetBoxFlags(cmd)
	flags := cmd.Flags()
	format := flags.String("format", "table", "table, json or junit")
	dirs := flags.StringArray("checks", nil, "add the .sql files in this `folder`")
	skip := flags.StringSlice("skip", nil, "leave out these `checks`, separated by commas")
	list := flags.Bool("list", false, "list the checks and run none")
	show := flags.Bool("show", false, "print the checks' SQL and run none")
	cmd.MarkFlagsMutuallyExclusive("list", "show")
	cmd.MarkFlagsMutuallyExclusive("format", "show")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		*format = strings.ToLower(*format)
		if !slices.Contains([]string{"table", "json", "junit"}, *format) || *list && *format == "junit" {
			return usageErrorf("--format %s: use table or json, or junit for a run", *format)
		}
		checks, err := audit.Load(*dirs...)
		if err == nil {
			checks, err = audit.Choose(checks, args, *skip)
		}
		switch {
		case err != nil:
			return withCode(exitUsage, err)
		case *list:
			return a.listChecks(checks, tableFormat(*format))
		case *show:
			return a.showChecks(checks)
		}
		db, err := a.openNetBox()
		if err != nil {
			return err
		}
		report, err := audit.Run(cmd.Context(), db, checks, a.stepProgress("checks"))
		if err != nil {
			return netboxError(err)
		}
		return a.printAudit(db, report, *format)
	}
	return cmd
}

// stepProgress returns a function that says, every few seconds, how many steps are done.
func (a *app) stepProgress(steps string) func(done, total int) {
	last := time.Now()
	return func(done, total int) {
		if done < total && time.Since(last) >= 2*time.Second {
			last = time.Now()
			a.notef("%d of %d %s done", done, total, steps)
		}
	}
}

func (a *app) listChecks(checks []audit.Check, format tableFormat) error {
	table := &ferrule.Table{Columns: []string{"check", "finds"}}
	for _, c := range checks {
		table.Rows = append(table.Rows, []any{c.Name, c.Title})
	}
	return a.printTable(&ferrule.Display{Table: table}, format)
}

func (a *app) showChecks(checks []audit.Check) error {
	var texts []string
	for _, c := range checks {
		texts = append(texts, strings.TrimSpace(c.SQL))
	}
	_, err := fmt.Fprintln(a.stdout, render.Clean(strings.Join(texts, "\n\n")))
	return err
}

// printAudit writes a report, and returns its exit code as an error.
func (a *app) printAudit(db *query.DB, report audit.Report, format string) (err error) {
	var taken time.Time
	if s := db.Snapshot(); s != nil {
		taken = s.Taken
	}
	switch format {
	case "json":
		err = writeAuditJSON(a.stdout, report, taken)
	case "junit":
		err = junit.Write(a.stdout, auditSuite(report))
	default:
		_, err = io.WriteString(a.stdout, a.auditText(report))
	}
	if err != nil {
		return err
	}
	for _, r := range report {
		if r.Err == nil && r.Findings.Hint != "" {
			a.notef("%s: warning: %s", r.Name, r.Findings.Hint)
		}
	}
	a.notef("%s", strings.TrimSpace(report.Summary()+" "+toolset.Display(&query.Result{Taken: taken}).Note))
	switch {
	case report.Has(audit.NotRun):
		return exitFailed
	case report.Has(audit.Failed):
		return exitFindings
	}
	return nil
}

func (a *app) auditText(report audit.Report) string {
	var passed, failed, notRun strings.Builder
	for _, r := range report {
		heading := render.Clean(r.Name + ": " + r.Title)
		switch r.Status() {
		case audit.Passed:
			fmt.Fprintf(&passed, "✓ %s\n", render.Clean(r.Name))
		case audit.Failed:
			fmt.Fprintf(&failed, "✗ %s (%d)\n%s\n", heading, len(r.Findings.Rows), a.screen().Table(toolset.Display(r.Findings).Table))
		case audit.NotRun:
			fmt.Fprintf(&notRun, "! %s could not run: %s\n", render.Clean(r.Name), render.Clean(r.Err.Error()))
		}
	}
	return failed.String() + passed.String() + notRun.String()
}

func writeAuditJSON(w io.Writer, report audit.Report, taken time.Time) error {
	type check struct {
		Name     string          `json:"name"`
		Title    string          `json:"title"`
		Status   audit.Status    `json:"status"`
		Error    string          `json:"error,omitempty"`
		Findings json.RawMessage `json:"findings"`
	}
	out := struct {
		Taken  time.Time `json:"snapshot_taken,omitzero"`
		Checks []check   `json:"checks"`
	}{Taken: taken}
	for _, r := range report {
		c := check{Name: r.Name, Title: r.Title, Status: r.Status()}
		if r.Err != nil {
			c.Error = r.Err.Error()
		} else {
			var rows bytes.Buffer
			if err := render.JSON(&rows, toolset.Display(r.Findings).Table); err != nil {
				return err
			}
			c.Findings = rows.Bytes()
		}
		out.Checks = append(out.Checks, c)
	}
	return writeIndented(w, out)
}

func writeIndented(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

func auditSuite(report audit.Report) junit.Suite {
	suite := junit.Suite{Name: "netbox-audit"}
	for _, r := range report {
		c := junit.Case{Name: r.Name, Elapsed: r.Elapsed}
		if lines := r.Lines(); r.Err != nil {
			c.Error = &junit.Problem{Message: r.Err.Error()}
		} else if len(lines) > 0 {
			c.Failure = &junit.Problem{Message: r.Title + ": " + render.Count(len(lines), "finding"), Detail: strings.Join(lines, "\n")}
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}
