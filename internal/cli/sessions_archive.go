package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/internal/render"
)

func (a *app) sessionsExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "export",
		Short:   "Print everyone's sessions, with their tables, as lines of JSON",
		Example: "  ferrule sessions export | gzip > sessions.jsonl.gz",
		Args:    cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, store sessionStore, _ []string) error {
			out := bufio.NewWriter(a.stdout)
			n, err := store.Export(ctx, out)
			if err = errors.Join(err, out.Flush()); err == nil {
				a.notef("Exported %s.", render.Count(n, "session"))
			}
			return err
		}),
	}
}

func (a *app) sessionsImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "import FILE",
		Short:   "Add the sessions of an export, replacing nothing; - is stdin",
		Example: "  ferrule sessions export | ferrule sessions import - --database-url postgres://ferrule@db/ferrule",
		Args:    cobra.ExactArgs(1),
		RunE: a.withStore(func(ctx context.Context, store sessionStore, args []string) error {
			in := a.stdin
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return withCode(exitUsage, err)
				}
				defer file.Close()
				in = file
			}
			n, err := store.Import(ctx, in)
			if err == nil || n > 0 {
				a.notef("Imported %s.", render.Count(n, "new or longer session"))
			}
			return err
		}),
	}
}

func (a *app) sessionsPruneCommand() *cobra.Command {
	var keep age
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Delete everyone's conversations that have not been used for a time",
		Args:  cobra.NoArgs,
		RunE: a.withStore(func(ctx context.Context, store sessionStore, _ []string) error {
			if keep == 0 {
				return usageErrorf("say what to delete, such as --older-than 90d")
			}
			n, err := store.Prune(ctx, keep.ago())
			a.notef("Deleted %s.", render.Count(n, "conversation"))
			return err
		}),
	}
	cmd.Flags().Var(&keep, "older-than", "`age`, such as 90d or 12h")
	return cmd
}

// retain prunes the store now and then, until ctx ends.
func (a *app) retain(ctx context.Context, store sessionStore, keep age) {
	for tick := time.Tick(time.Hour); ; {
		if n, err := store.Prune(ctx, keep.ago()); err != nil && ctx.Err() == nil {
			a.log.Warn("old conversations were not deleted", "error", err)
		} else if n > 0 {
			a.log.Info("old conversations deleted", "count", n)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// An age is a flag's value in days or hours. There are no minutes, because
// "6m" meant as months would delete nearly everything.
type age time.Duration

func (d *age) Set(text string) error {
	for suffix, unit := range map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour} {
		digits, found := strings.CutSuffix(text, suffix)
		if n, err := strconv.ParseUint(digits, 10, 16); found && err == nil && n > 0 {
			*d = age(time.Duration(n) * unit)
			return nil
		}
	}
	return errors.New("use days or hours, such as 90d or 12h")
}

func (d *age) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*age) Type() string { return "age" }

func (d *age) ago() time.Time { return time.Now().Add(-time.Duration(*d)) }
