package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/store/postgres"
	"github.com/ferrule/ferrule/store/sqlite"
)

// configDir holds what the user writes, such as config.yaml.
func (a *app) configDir() (string, error) { return a.userDir("", os.UserConfigDir) }

// cacheDir holds what can be made again.
func (a *app) cacheDir() (string, error) { return a.userDir("cache", os.UserCacheDir) }

// dataDir holds what cannot, such as sessions.
func (a *app) dataDir() (string, error) {
	return a.userDir("", func() (string, error) {
		if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
			return os.UserConfigDir()
		}
		if dir := a.getenv("XDG_DATA_HOME"); dir != "" {
			return dir, nil
		}
		home, err := os.UserHomeDir()
		return filepath.Join(home, ".local", "share"), err
	})
}

// userDir returns a folder under FERRULE_HOME if that is set, and otherwise
// Ferrule's part of a standard one. It may not exist yet.
func (a *app) userDir(inHome string, standard func() (string, error)) (string, error) {
	if home := a.getenv("FERRULE_HOME"); home != "" {
		return filepath.Join(home, inHome), nil
	}
	dir, err := standard()
	if err != nil {
		return "", usageErrorf("%w: set FERRULE_HOME to a folder for Ferrule's state", err)
	}
	return filepath.Join(dir, "ferrule"), nil
}

// A sessionStore is SQLite's or PostgreSQL's.
type sessionStore interface {
	server.Store
	io.Closer
	Export(context.Context, io.Writer) (int, error)
	Import(context.Context, io.Reader) (int, error)
	Prune(ctx context.Context, before time.Time) (int, error)
}

var _ server.Cluster = (*postgres.Store)(nil) // or replicas would not hear each other

// addDatabaseFlag gives --database-url to the commands that open the store.
func (a *app) addDatabaseFlag(root *cobra.Command) {
	for _, path := range []string{
		"run", "chat", "serve", "sessions", "netbox mcp", "netbox apply", "netbox undo", "netbox finish", "netbox journal",
	} {
		if cmd, rest, err := root.Find(strings.Fields(path)); err == nil && len(rest) == 0 {
			cmd.PersistentFlags().StringVar(&a.databaseURL, "database-url", "",
				"keep sessions in PostgreSQL at this `URL`, also read from FERRULE_DATABASE_URL (default: a SQLite file)")
		}
	}
}

func (a *app) openStore(ctx context.Context) (sessionStore, error) {
	if url := cmp.Or(a.databaseURL, a.getenv("FERRULE_DATABASE_URL")); url != "" {
		if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
			return nil, usageErrorf("the database URL must begin with postgres://")
		}
		store, err := postgres.Open(ctx, url)
		if err != nil {
			return nil, err
		}
		return store, nil
	}
	dir, err := a.dataDir()
	if err != nil {
		return nil, err
	}
	store, err := sqlite.Open(ctx, filepath.Join(dir, "sessions.db"))
	if err != nil {
		return nil, err
	}
	return store, nil
}
