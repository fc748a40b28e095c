//go:build real

package cli

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ferrule/ferrule/netbox/netboxtest"
)

// TestRealNetBoxScripts runs testdata/netbox/*.txtar against the small network.
func TestRealNetBoxScripts(t *testing.T) {
	cfg := netboxtest.Small.Config(t)
	params := scriptParams("testdata/netbox")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("NETBOX_URL", cfg.URL+"/api/")
		env.Setenv("NETBOX_TOKEN", cfg.Token)
		return setup(env)
	}
	testscript.Run(t, params)
}
