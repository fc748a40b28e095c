package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/internal/textfile"
	"github.com/ferrule/ferrule/netbox/change"
	"github.com/ferrule/ferrule/netbox/query"
)

// addChangeFlags lets the model of a command propose changes to NetBox.
func (a *app) addChangeFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.netbox.allowChanges, "allow-changes", false, "let the model propose changes to NetBox, for a person to approve")
	a.addMaxChangesFlag(cmd)
}

func (a *app) addMaxChangesFlag(cmd *cobra.Command) {
	cmd.Flags().UintVar(&a.netbox.maxChanges, "max-changes", 0, "most `objects` in one change set (default 100)")
}

// openJournal opens the record of changes to db. It has logs of its own in the
// session store, so deleting a conversation keeps its changes undoable.
func (a *app) openJournal(ctx context.Context, db *query.DB) (sessionStore, error) {
	if db.Client() == nil {
		return nil, usageErrorf("changes need live NetBox, not a snapshot or the sample")
	}
	return a.openStore(ctx)
}

// withEditor calls f with an editor for the NetBox that the environment names.
func (a *app) withEditor(ctx context.Context, f func(*change.Editor) error) error {
	client, err := a.netboxClient(a.netbox)
	if err != nil {
		return err
	}
	db := query.Live(client)
	journal, err := a.openJournal(ctx, db)
	if err != nil {
		return err
	}
	defer journal.Close()
	err = f(&change.Editor{
		DB: db, Journal: journal, MaxObjects: int(a.netbox.maxChanges),
		AnyOwner: true, // whoever runs this can read the file
		Source:   "command line", Progress: func(text string) { a.notef("%s", text) },
	})
	if errors.Is(err, change.ErrTooMany) {
		return usageErrorf("%w: raise it with --max-changes if that is meant", err)
	} else if errors.Is(err, change.ErrInvalid) {
		return withCode(exitUsage, err)
	}
	return netboxError(err)
}

func (a *app) netboxApplyCommand() *cobra.Command {
	cmd := a.reviewCommand("apply FILE", "Review a change set, and apply it",
		func(e *change.Editor, ctx context.Context, path string) (*change.Plan, error) {
			text, err := textfile.Read(path)
			if err != nil {
				return nil, withCode(exitUsage, err)
			}
			set, err := change.Parse(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			e.Source = filepath.Base(path)
			return e.Propose(ctx, set)
		})
	a.addMaxChangesFlag(cmd)
	return cmd
}

// reviewCommand returns a command that shows a plan, asks, and applies it.
func (a *app) reviewCommand(use, short string, makePlan func(*change.Editor, context.Context, string) (*change.Plan, error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Long: short + ". With no terminal it only shows the diff, unless given --yes.", Args: cobra.ExactArgs(1)}
	yes := cmd.Flags().Bool("yes", false, "apply without asking")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return a.withEditor(ctx, func(e *change.Editor) error {
			plan, err := makePlan(e, ctx, args[0])
			if err != nil {
				return err
			}
			if _, err := fmt.Fprint(a.stdout, a.screen().Display(plan.Review)); err != nil || len(plan.Review.Diff) == 0 {
				return err
			}
			if !*yes && (!isTerminal(a.stdin) || !isTerminal(a.stdout)) {
				a.notef("Nothing was changed. Run this in a terminal, or add --yes, to apply it.")
				return nil
			}
			if !*yes && !a.confirmChange(ctx) {
				return errors.New("not approved, so nothing was changed")
			}
			a.notef("Applying change %s.", plan.ID)
			report, err := plan.Apply(ctx)
			if report == nil {
				return err
			}
			fmt.Fprint(a.stdout, "\n"+a.screen().Display(report.Display()))
			switch {
			case report.Count(change.NotDone) == len(report.Writes):
			case report.Count(change.Done) < len(report.Writes):
				a.notef(`Go on with "ferrule netbox finish %s", or back with "ferrule netbox undo %[1]s".`, plan.ID)
			case cmd.Name() != "undo" && report.Reversible():
				a.notef(`To reverse its creates and updates: ferrule netbox undo %s`, plan.ID)
			}
			return err
		})
	}
	return cmd
}

func (a *app) confirmChange(ctx context.Context) bool {
	fmt.Fprint(a.stderr, "Type yes to apply this: ")
	answer := make(chan string, 1)
	go func() { // a read of the terminal cannot be cancelled; it ends with the process
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- line
	}()
	select {
	case line := <-answer:
		return strings.EqualFold(strings.TrimSpace(line), "yes")
	case <-ctx.Done():
		return false
	}
}
