package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/internal/tui"
)

func (a *app) sessionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "List, read, move and delete stored conversations",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.sessionsListCommand(), a.sessionsShowCommand(), a.sessionsRemoveCommand(),
		a.sessionsExportCommand(), a.sessionsImportCommand(), a.sessionsPruneCommand())
	return cmd
}

// withStore returns a command's RunE, which has the session store open around run.
func (a *app) withStore(run func(ctx context.Context, store sessionStore, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := a.openStore(cmd.Context())
		if err != nil {
			return err
		}
		return errors.Join(run(cmd.Context(), store, args), store.Close())
	}
}

func (a *app) sessionsListCommand() *cobra.Command {
	var (
		query  ferrule.Query
		limit  uint16
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List sessions, last used first",
		Args:    cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, store sessionStore, _ []string) error {
			sessions, err := store.List(ctx, query)
			if err != nil {
				return err
			}
			if all := len(sessions); limit > 0 && all > int(limit) {
				sessions = sessions[:limit]
				defer a.notef("These are the latest %d of %d; --limit 0 lists them all.", limit, all)
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(append([]ferrule.SessionInfo{}, sessions...))
			}
			if len(sessions) == 0 {
				a.notef("No sessions.")
				return nil
			}
			_, err = fmt.Fprint(a.stdout, sessionTable(sessions, a.screen()))
			return err
		}),
	}
	cmd.Flags().StringVar(&query.Agent, "agent", "", "only those with the agent of this `name`")
	cmd.Flags().StringVar(&query.Search, "search", "", "only those with this `text` in a title, prompt or answer")
	cmd.Flags().Uint16Var(&limit, "limit", 50, "list at most this `number`; 0 means all")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func sessionTable(sessions []ferrule.SessionInfo, screen render.Screen) string {
	table := &ferrule.Table{Columns: []string{"id", "agent", "last used", "cost", "title"}}
	room := 100
	if screen.Width > 0 {
		room = max(screen.Width-62, 18) // cut titles, so that no ID has to wrap
	}
	for _, s := range sessions {
		cost := "" // free, or unknown
		if s.Cost > 0 {
			cost = render.Dollars(s.Cost)
		}
		table.Rows = append(table.Rows, []any{s.ID, s.Agent, s.Updated.Local().Format(time.DateOnly + " 15:04"), cost, render.Line(s.Title, room)})
	}
	return render.Screen{}.Table(table)
}

func (a *app) sessionsShowCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Print a session's conversation",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: a.withStore(func(ctx context.Context, store sessionStore, args []string) error {
			entries, err := ferrule.ReadTranscript(ctx, store, ferrule.Principal{}, args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(a.stdout).Encode(entries)
			}
			return tui.Replay(a.stdout, a.screen(), entries, func(id string) (*ferrule.Display, error) {
				return ferrule.ReadDisplay(ctx, store, ferrule.Principal{}, args[0], id, 0, 0)
			})
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the log's entries as a JSON array")
	return cmd
}

func (a *app) sessionsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "rm ID...",
		Short:             "Delete sessions, with their tables and stored outputs",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.completeSessions,
		RunE: a.withStore(func(ctx context.Context, store sessionStore, ids []string) error {
			var errs []error
			for _, id := range ids {
				errs = append(errs, store.Delete(ctx, "", id))
			}
			return errors.Join(errs...)
		}),
	}
}
