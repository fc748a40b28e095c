package audit_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/netbox/audit"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/netbox/sample/sampletest"
)

// findings returns a line for each finding: its check and the ids of its objects.
func findings(t *testing.T, db *query.DB, only ...string) (lines []string) {
	t.Helper()
	checks, err := audit.Choose(audit.Builtin(), only, nil)
	if err != nil {
		t.Fatal(err)
	}
	report, err := audit.Run(t.Context(), db, checks, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range report {
		if r.Err != nil {
			t.Errorf("%s: %v", r.Name, r.Err)
			continue
		}
		t.Logf("%s: %v, %d rows read", r.Name, r.Elapsed, r.Findings.Read)
		for _, row := range r.Findings.Rows {
			var ids []string
			for i, column := range r.Findings.Columns {
				if column == "id" || column == "ids" || column == "peer_id" {
					ids = append(ids, strings.Split(fmt.Sprint(row[i]), ", ")...)
				}
			}
			slices.Sort(ids)
			lines = append(lines, fmt.Sprint(r.Name, ids))
		}
	}
	slices.Sort(lines)
	return lines
}

func checkPlanted(t *testing.T, db *query.DB) {
	t.Helper()
	data, err := os.ReadFile("../../scripts/netbox.d/network/planted.json")
	if err != nil {
		t.Fatal(err)
	}
	var planted struct {
		Mistakes []struct {
			Kind    string
			Objects []struct{ ID json.Number }
		}
	}
	if err := json.Unmarshal(data, &planted); err != nil || len(planted.Mistakes) == 0 {
		t.Fatal("no mistakes:", err)
	}
	var want []string
	for _, m := range planted.Mistakes {
		var ids []string
		for _, o := range m.Objects {
			ids = append(ids, o.ID.String())
		}
		slices.Sort(ids)
		want = append(want, fmt.Sprint(m.Kind, ids))
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, findings(t, db)); diff != "" {
		t.Error(diff)
	}
}

func TestBuiltinChecksDrawNoHint(t *testing.T) {
	report, err := audit.Run(t.Context(), sampletest.Open(t, ""), audit.Builtin(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range report {
		if r.Err == nil && r.Findings.Hint != "" {
			t.Errorf("%s: %s", r.Name, r.Findings.Hint)
		}
	}
}

func TestFindsExactlyThePlantedMistakes(t *testing.T) { checkPlanted(t, sampletest.Open(t, "")) }

func TestChecksThatTheSamplePassesCanFail(t *testing.T) {
	db := sampletest.Open(t, `
		INSERT INTO prefixes(id, prefix) VALUES (901, '198.18.0.0/24'), (902, '198.18.0.0/24');
		INSERT INTO vlans(id, site_id, vid) VALUES (901, 1, 7), (902, 1, 7), (903, 2, 7);
		DELETE FROM cable_terminations WHERE id = 1;
		DELETE FROM circuit_terminations WHERE circuit_id = 2;
		UPDATE devices SET site_id = (SELECT id FROM sites WHERE status = 'retired') WHERE id = 171;
		UPDATE ip_addresses SET status = 'deprecated' WHERE id = (SELECT primary_ip4_id FROM devices WHERE id = 172)`)
	want := []string{
		"active_device_at_retired_site[171]", "cable_with_one_end[1]", "circuit_without_termination[2]",
		"duplicate_prefix[901 902]", "duplicate_vlan[901 902]", "primary_address_not_in_use[172]",
	}
	var names []string
	for _, line := range want {
		name, _, _ := strings.Cut(line, "[")
		names = append(names, name)
	}
	if diff := cmp.Diff(want, findings(t, db, names...)); diff != "" {
		t.Error(diff)
	}
}

func TestCheckThatCannotRunNeverPasses(t *testing.T) {
	checks, _ := audit.Choose(audit.Builtin(), []string{"duplicate-mac", "duplicate_vlan"}, nil)
	report, err := audit.Run(t.Context(), sampletest.Open(t, "DROP TABLE mac_addresses"), checks, nil)
	if want := "0 findings from 2 checks: 1 passed, 0 failed, 1 could not run."; err != nil || report.Summary() != want {
		t.Errorf("got %q (%v), want %q", report.Summary(), err, want)
	}
}

func TestOwnCheckAsWindowsSavesItReplacesBuiltin(t *testing.T) {
	dir := t.TempDir()
	text := "\ufeff\r\n-- ------\r\n-- Mine\r\n-- Why\r\nSELECT name FROM sites WHERE id = 1;\r\n"
	if err := os.WriteFile(filepath.Join(dir, "Duplicate-MAC.SQL"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	checks, err := audit.Load(dir)
	if err != nil || len(checks) != len(audit.Builtin()) || checks[0].Title != "Mine" || checks[0].About != "Why" {
		t.Fatalf("got %+v, %v", checks, err)
	}
	report, err := audit.Run(t.Context(), sampletest.Open(t, ""), checks[:1], nil)
	if err != nil || !slices.Equal(report[0].Lines(), []string{"name: Albany"}) {
		t.Errorf("got %+v, %v", report, err)
	}
}
