package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/toolset"
)

// A tableFormat is the value of --format on a command that prints a table.
type tableFormat string

func addFormatFlag(cmd *cobra.Command) *tableFormat {
	format := tableFormat("table")
	cmd.Flags().Var(&format, "format", "table, csv, json or markdown")
	return &format
}

func (f *tableFormat) String() string { return string(*f) }
func (f *tableFormat) Type() string   { return "format" }

func (f *tableFormat) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains([]string{"table", "csv", "json", "markdown"}, name) {
		return errors.New("use table, csv, json or markdown")
	}
	*f = tableFormat(name)
	return nil
}

// printTable writes d's table to stdout and its note to stderr.
func (a *app) printTable(d *ferrule.Display, format tableFormat) (err error) {
	note := d.Note
	switch format {
	case "csv":
		err = render.CSV(a.stdout, d.Table)
	case "json":
		err = render.JSON(a.stdout, d.Table)
	case "markdown":
		_, err = io.WriteString(a.stdout, render.MarkdownTable(d.Table))
	default:
		_, err = io.WriteString(a.stdout, a.screen().Table(d.Table))
		note = strings.TrimSpace(render.Count(len(d.Table.Rows), "row") + ". " + note)
	}
	if note != "" && err == nil {
		a.notef("%s", note)
	}
	return err
}

func (a *app) netboxSQLCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql QUERY",
		Short: "Run one SQLite SELECT on NetBox",
		Long:  "Run one SQLite SELECT on NetBox. A QUERY of - is read from standard input.",
		Example: `  ferrule netbox sql --sample "SELECT status, count(*) FROM devices GROUP BY status"
  ferrule netbox sql --format csv - < report.sql`,
		Args: cobra.ExactArgs(1),
	}
	format := addFormatFlag(cmd)
	a.addNetBoxFlags(cmd)
	cmd.Flags().BoolVar(&a.netbox.showSecrets, "show-secrets", false, "include keys, passwords and config contexts from live NetBox")
	cmd.MarkFlagsMutuallyExclusive("show-secrets", "snapshot", "sample")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown flag: -- ") {
			return errors.New("a QUERY that starts with a comment looks like a flag: put -- before it, or give it on standard input")
		}
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		db, err := a.openNetBox()
		if err != nil {
			return err
		}
		sql := args[0]
		if sql == "-" {
			text, err := io.ReadAll(io.LimitReader(a.stdin, 2<<20)) // past what Query accepts
			if err != nil {
				return err
			}
			sql = string(text)
		}
		links := *format == "markdown" || *format == "table" && a.screen().Links
		result, err := db.Query(cmd.Context(), sql, &query.Options{Links: links, Progress: a.netboxProgress()})
		if err != nil {
			return netboxError(err)
		}
		return a.printTable(toolset.Display(result), *format)
	}
	return cmd
}

func (a *app) netboxTablesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tables [TABLE]",
		Short: "List the tables, or the columns of one",
		Args:  cobra.MaximumNArgs(1),
	}
	format := addFormatFlag(cmd)
	a.addNetBoxFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		db, err := a.openNetBox()
		if err != nil {
			return err
		}
		cat, err := db.Catalog(cmd.Context())
		if err != nil {
			return netboxError(err)
		}
		list := tableList(cat, db.Snapshot())
		if len(args) == 1 {
			t, err := cat.Table(args[0])
			if err != nil {
				return withCode(exitUsage, err)
			}
			list = columnList(t)
		}
		if s := db.Snapshot(); s != nil {
			list.Taken = s.Taken
		}
		return a.printTable(toolset.Display(list), *format)
	}
	return cmd
}

func tableList(cat *netbox.Catalog, snapshot *query.Snapshot) *query.Result {
	list := &query.Result{Columns: []string{"table", "object_type", "columns"}}
	if snapshot != nil {
		list.Columns = append(list.Columns, "rows")
	}
	for _, t := range cat.Tables {
		row := []any{t.Name, t.ObjectType, int64(len(t.Columns))}
		if snapshot == nil {
			list.Rows = append(list.Rows, row)
		} else if n, ok := snapshot.Rows[t.Name]; ok {
			list.Rows = append(list.Rows, append(row, int64(n)))
		}
	}
	return list
}

func columnList(t *netbox.Table) *query.Result {
	list := &query.Result{Columns: []string{"column", "type", "refers_to", "choices"}}
	for _, c := range t.Columns {
		list.Rows = append(list.Rows, []any{c.Name, string(c.Kind), c.Ref, strings.Join(c.Choices, ", ")})
	}
	return list
}

func (a *app) netboxSnapshotCommand() *cobra.Command {
	var opts query.SnapshotOptions
	cmd := &cobra.Command{
		Use:   "snapshot FILE",
		Short: "Copy live NetBox into a SQLite file, for speed or offline work",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := a.netboxClient(a.netbox)
			if err != nil {
				return err
			}
			opts.Progress = a.netboxProgress()
			s, err := query.WriteSnapshot(cmd.Context(), client, args[0], &opts)
			if err != nil {
				return netboxError(err)
			}
			rows := 0
			for _, n := range s.Rows {
				rows += n
			}
			if len(opts.Tables) == 0 && len(s.Missing) > 0 {
				a.notef("Left out, since the token may not read them: %s.", strings.Join(slices.Sorted(maps.Keys(s.Missing)), ", "))
			}
			_, err = fmt.Fprintf(a.stdout, "Wrote %s in %s to %s.\n", render.Count(rows, "row"), render.Count(len(s.Rows), "table"), args[0])
			return err
		},
	}
	cmd.Flags().StringSliceVar(&opts.Tables, "tables", nil, "copy only these `tables`, separated by commas")
	return cmd
}
