package cli

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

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

func (a *app) openStore(ctx context.Context) (*sqlite.Store, error) {
	dir, err := a.dataDir()
	if err != nil {
		return nil, err
	}
	return sqlite.Open(ctx, filepath.Join(dir, "sessions.db"))
}
