package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/netbox/change"
)

func (a *app) netboxUndoCommand() *cobra.Command {
	return a.reviewCommand("undo ID", "Review the reverse of a change, and apply it", (*change.Editor).Undo)
}

func (a *app) netboxFinishCommand() *cobra.Command {
	return a.reviewCommand("finish ID", "Review the rest of a stopped change, and apply it", (*change.Editor).Finish)
}

func (a *app) netboxJournalCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "journal [ID]",
		Short: "List the latest changes, or say what became of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withEditor(cmd.Context(), func(e *change.Editor) error {
				if len(args) == 0 {
					reports, err := e.Recent(cmd.Context(), 50)
					if err == nil {
						fmt.Fprint(a.stdout, a.screen().Display(change.List(reports)))
					}
					return err
				}
				report, err := e.Status(cmd.Context(), args[0])
				if report != nil {
					fmt.Fprint(a.stdout, a.screen().Display(report.Display()))
				}
				return err
			})
		},
	}
}
