//go:build real

package audit_test

import (
	"flag"
	"testing"

	"github.com/ferrule/ferrule/netbox/audit"
	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
)

var large = flag.Bool("large", false, "audit the large network, which takes minutes")

func TestRealPlantedMistakes(t *testing.T) {
	network := netboxtest.Small
	if *large {
		network = netboxtest.Large
	}
	checkPlanted(t, query.Live(network.Client(t)))
}

func TestRealHiddenTypeNeverPasses(t *testing.T) {
	cfg := netboxtest.Small.Config(t)
	cfg.Token = netboxtest.Small.Env(t, "NETBOX_LIMITED_TOKEN")
	checks, _ := audit.Choose(audit.Builtin(), []string{"duplicate_address", "expired_circuit"}, nil)
	report, err := audit.Run(t.Context(), query.Live(netboxtest.NewClient(t, cfg)), checks, nil)
	if err != nil || report.Has(audit.Passed) || report.Has(audit.Failed) {
		t.Errorf("got %s (%v), want neither check to run", report.Summary(), err)
	}
}
