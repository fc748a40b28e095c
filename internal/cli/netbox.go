package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/internal/telemetry"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/sample"
	"github.com/ferrule/ferrule/netbox/toolset"
)

// netboxFlags choose where NetBox's rows come from.
type netboxFlags struct {
	snapshot    string
	sample      bool
	maxRead     int
	showSecrets bool

	allowChanges bool
	maxChanges   uint

	toolsets   []*toolset.Toolset // those that agents have been given, for serve
	url, token string             // from an agent file, in place of the environment's
}

// addNetBoxFlags lets cmd take a snapshot or the sample in place of live NetBox.
func (a *app) addNetBoxFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&a.netbox.snapshot, "snapshot", "", "read NetBox from this snapshot `file`")
	flags.BoolVar(&a.netbox.sample, "sample", false, "read the built-in sample network")
	flags.IntVar(&a.netbox.maxRead, "max-read", 0, "most `rows` that one statement may read from live NetBox (default 200000)")
	cmd.MarkFlagsMutuallyExclusive("snapshot", "sample")
}

func (a *app) netboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "netbox",
		Short: "Query NetBox with no model",
		Long:  "These commands read the NetBox at NETBOX_URL with NETBOX_TOKEN, or take --snapshot FILE or --sample.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.netboxSQLCommand(),
		a.netboxTablesCommand(),
		a.netboxSnapshotCommand(),
		a.netboxDiffCommand(),
		a.netboxAuditCommand(),
		a.netboxToolsCommand(),
		a.netboxMCPCommand(),
		a.netboxApplyCommand(),
		a.netboxJournalCommand(),
		a.netboxFinishCommand(),
		a.netboxUndoCommand(),
	)
	return cmd
}

// netboxClient returns a client for the live NetBox that the environment names.
func (a *app) netboxClient(source netboxFlags) (*netbox.Client, error) {
	cfg, err := netbox.ConfigFromEnv(a.getenv)
	if err != nil {
		return nil, netboxError(err)
	}
	if dir, err := a.cacheDir(); err == nil { // without one, it is only slower
		cfg.CacheDir = filepath.Join(dir, "netbox")
	}
	cfg.URL, cfg.Token = cmp.Or(source.url, cfg.URL), cmp.Or(source.token, cfg.Token)
	cfg.Logger, cfg.ShowSecrets = a.log, source.showSecrets
	cfg.WrapTransport = telemetry.NetBoxTransport
	client, err := netbox.NewClient(cfg)
	return client, netboxError(err)
}

// openNetBox returns the source that the flags choose. It sends no request.
func (a *app) openNetBox() (*query.DB, error) { return a.openNetBoxFrom(a.netbox) }

func (a *app) openNetBoxFrom(source netboxFlags) (*query.DB, error) {
	switch {
	case source.maxRead < 0:
		return nil, usageErrorf("--max-read must be above zero")
	case source.sample:
		return sample.Open()
	case source.snapshot != "":
		db, err := query.OpenSnapshot(source.snapshot)
		return db, withCode(exitUsage, err)
	case source.url == "" && a.getenv("NETBOX_URL") == "":
		return nil, usageErrorf("NETBOX_URL is not set: set it and NETBOX_TOKEN, or pass --sample or --snapshot FILE")
	}
	client, err := a.netboxClient(source)
	if err != nil {
		return nil, err
	}
	db := query.Live(client)
	db.Limits.Read = source.maxRead
	return db, nil
}

// netboxError marks the errors that the person can cure by typing something else.
func netboxError(err error) error {
	if _, ok := errors.AsType[*query.StatementError](err); ok || errors.Is(err, netbox.ErrConfig) {
		return withCode(exitUsage, err)
	}
	return err
}

// netboxProgress reports a long read every two seconds, and a short one never.
func (a *app) netboxProgress() func(query.Progress) {
	last := time.Now()
	return func(p query.Progress) {
		if time.Since(last) >= 2*time.Second {
			last = time.Now()
			a.notef("%v", p)
		}
	}
}
