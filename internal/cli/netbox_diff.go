package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox/diff"
	"github.com/ferrule/ferrule/netbox/query"
)

func (a *app) netboxDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD [NEW]",
		Short: "Show what differs between two snapshots, or a snapshot and now",
		Example: `  ferrule netbox diff monday.db
  ferrule netbox diff monday.db friday.db --tables devices,interfaces --format json`,
		Args: cobra.RangeArgs(1, 2),
	}
	var opts diff.Options
	a.addNetBoxFlags(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.Tables, "tables", nil, "compare only these `tables`, separated by commas")
	format := flags.String("format", "text", "text or json")
	withExitCode := flags.Bool("exit-code", false, "exit with 1 if anything differs, and 3 if something could not be compared")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *format = strings.ToLower(*format); *format != "text" && *format != "json" {
			return usageErrorf("--format %s: use text or json", *format)
		}
		before, after, err := a.openSides(args)
		if err != nil {
			return err
		}
		cat, _ := before.Catalog(cmd.Context()) // a snapshot's is already read
		for _, name := range opts.Tables {
			if _, err := cat.Table(name); err != nil {
				return withCode(exitUsage, err)
			}
		}
		opts.Progress = a.stepProgress("tables")
		result, err := diff.Compare(cmd.Context(), before, after, &opts)
		if err != nil {
			return netboxError(err)
		}
		display, err := result.Display(cmd.Context())
		if err != nil {
			return netboxError(err)
		}
		if *format == "json" {
			err = writeDiffJSON(a.stdout, result, display.Diff)
		} else if len(display.Diff) > 0 {
			_, err = io.WriteString(a.stdout, a.screen().Display(&ferrule.Display{Diff: display.Diff}))
		}
		a.notef("%s", display.Note)
		switch {
		case err != nil, !*withExitCode:
			return err
		case len(result.Changes) > 0:
			return exitFindings
		case len(result.Skipped) > 0:
			return exitFailed
		}
		return nil
	}
	return cmd
}

func writeDiffJSON(w io.Writer, result *diff.Result, described []ferrule.Change) error {
	type change struct {
		Table string `json:"table"`
		ID    int64  `json:"id"`
		ferrule.Change
	}
	changes := make([]change, len(described))
	for i, c := range result.Changes {
		changes[i] = change{c.Table.Name, c.ID, described[i]}
	}
	return writeIndented(w, map[string]any{"changes": changes, "not_compared": append([]string{}, result.Skipped...)})
}

func (a *app) openSides(files []string) (before, after *query.DB, err error) {
	source := a.netbox
	switch {
	case files[0] == "" || files[len(files)-1] == "":
		return nil, nil, usageErrorf("a snapshot's name is empty")
	case len(files) == 2 && (source.sample || source.snapshot != ""):
		return nil, nil, usageErrorf("give NEW once: as an argument, with --snapshot or with --sample")
	case len(files) == 2:
		source.snapshot = files[1]
	}
	if before, err = a.openNetBoxFrom(netboxFlags{snapshot: files[0]}); err != nil {
		return nil, nil, err
	}
	if after, err = a.openNetBoxFrom(source); err != nil {
		return nil, nil, err
	}
	if old, now := before.URL(), after.URL(); old != "" && now != "" && old != now {
		a.notef("These are from %s and %s. Objects are matched by id, which holds only for copies of one NetBox.", old, now)
	}
	return before, after, nil
}
