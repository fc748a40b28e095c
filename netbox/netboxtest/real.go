package netboxtest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/ferrule/ferrule/netbox"
)

// A Network names a real server by the prefix of its environment variables.
type Network string

// The servers that tests with the "real" build tag run against.
const (
	Small   Network = ""         // the generated network: NETBOX_URL, NETBOX_TOKEN
	Scratch Network = "SCRATCH_" // a copy of it that tests may change
	Large   Network = "LARGE_"   // its large size
	Demo    Network = "DEMO_"    // NetBox's demo data, restored from a dump
)

// Config returns the settings for n, and fails the test if they are missing.
// Demo needs outside data, so it skips the test if FERRULE_TEST_DATA is unset.
//
// NetBox takes many seconds over its schema, so tests share a cache of it if
// FERRULE_TEST_SCHEMAS names a folder.
func (n Network) Config(t testing.TB) netbox.Config {
	t.Helper()
	if n == Demo && os.Getenv("FERRULE_TEST_DATA") == "" {
		t.Skip("FERRULE_TEST_DATA is not set")
	}
	return netbox.Config{
		URL:      n.Env(t, "NETBOX_URL"),
		Token:    n.Env(t, "NETBOX_TOKEN"),
		CacheDir: cmp.Or(os.Getenv("FERRULE_TEST_SCHEMAS"), filepath.Join(t.TempDir(), "cache")),
	}
}

// Env returns one of n's variables, such as "NETBOX_WRITE_TOKEN", and fails the
// test if it is not set.
func (n Network) Env(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(string(n) + name)
	if value == "" {
		t.Fatalf("%s%s is not set: start NetBox with scripts/netbox up", n, name)
	}
	return value
}

// Client returns a read-only client for n.
func (n Network) Client(t testing.TB) *netbox.Client {
	t.Helper()
	return NewClient(t, n.Config(t))
}

// NewClient is [netbox.NewClient] that fails the test on an error.
func NewClient(t testing.TB, cfg netbox.Config) *netbox.Client {
	t.Helper()
	c, err := netbox.NewClient(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return c
}
