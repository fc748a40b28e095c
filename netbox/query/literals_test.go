package query_test

import (
	"strings"
	"testing"

	"github.com/ferrule/ferrule/netbox/sample/sampletest"
)

func TestComparisonThatMisleadsIsRefused(t *testing.T) {
	db := sampletest.Open(t, "")
	for sql, want := range map[string]string{
		"SELECT 1 FROM ip_addresses WHERE address << '10.0.0.0/8'":                       "ip_within(inner, outer)",
		"SELECT 1 FROM prefixes p JOIN ip_addresses a ON p.prefix >> a.address":          "ip_within(inner, outer)",
		"SELECT 1 FROM prefixes WHERE prefix <<= '10.0.0.0/8'":                           "ip_within(inner, outer)",
		"SELECT 1 FROM prefixes WHERE prefix = '2001:DB8:0::/48'":                        "'2001:db8::/48'",
		"SELECT 1 FROM mac_addresses WHERE mac_address = 'aabb.ccdd.eeff'":               "'AA:BB:CC:DD:EE:FF'",
		"SELECT 1 FROM interfaces WHERE mac_address = 'aa:bb:cc:dd:ee:ff'":               "'AA:BB:CC:DD:EE:FF'",
		"SELECT 1 FROM circuits WHERE install_date > '1/1/2023'":                         "dates are written",
		"SELECT 1 FROM circuits WHERE install_date > '2023-1-1'":                         "dates are written",
		"SELECT 1 FROM circuits WHERE termination_date < 'now'":                          "date('now'",
		"SELECT 1 FROM sites WHERE created BETWEEN '2020' AND '2030-01-01T00:00:00Z'":    "times are UTC",
		"SELECT 1 FROM devices d WHERE 'Active' = d.status":                              `did you mean "active"`,
		"SELECT CASE status WHEN 'active' THEN 1 WHEN 'Offline' THEN 2 END FROM devices": `did you mean "offline"`,
		"WITH x AS (SELECT * FROM sites) SELECT 1 FROM x WHERE x.status = 'Active'":      `did you mean "active"`,
		"SELECT 1 FROM ip_addresses WHERE assigned_object_type = 'dcim.interfaces'":      `"dcim.interface"`,
		"SELECT 1 FROM ip_addresses WHERE assigned_object_type = 'dcim.vminterface'":     `"virtualization.vminterface"`,
		"SELECT 1 FROM object_changes WHERE changed_object_type = 'ipam.ip_address'":     `"ipam.ipaddress"`,
		"SELECT 1 FROM sites WHERE name = ‘Albany’":                                      "straight single quotes",
		"SELECT now()":                             "datetime('now')",
		"SELCT 1":                                  `starts with "SELCT"`,
		"DESCRIBE sites":                           "list of tables",
		"SELECT id::text FROM sites":               "CAST",
		"SELECT 1 FROM sites WHERE name ~ 'a'":     "REGEXP",
		"SELECT 1 FROM sites WHERE name ILIKE 'a'": "write LIKE",
		"SELECT 1 FROM sites WHERE created > now() - interval '7 days'": "datetime('now', '-7 days')",
		"SELECT TOP 5 name FROM sites":                                  "LIMIT",
	} {
		wantError(t, db, sql, want)
	}
}

func TestSoundComparisonRuns(t *testing.T) {
	db := sampletest.Open(t, "")
	for _, sql := range []string{
		"SELECT 1 << (32 - masklen(prefix)) FROM prefixes WHERE family = 4",
		"SELECT 1 FROM circuits WHERE install_date BETWEEN '2023' AND '2024-06' OR created > '2024-01-01 10:00'",
		"SELECT 1 FROM interfaces WHERE mac_address = 'aa:bb:cc:dd:ee:ff' COLLATE nocase",
		"SELECT 1 FROM devices WHERE 'Active' = status COLLATE nocase OR 'in' || 'active' = status OR 'active!' = status || '!'",
		"SELECT CASE status WHEN 'active' THEN CASE name WHEN 'a' THEN 1 END END, CASE name WHEN 'b' THEN 1 END FROM devices",
		"WITH x AS (SELECT status FROM sites UNION SELECT 'all') SELECT 1 FROM x WHERE x.status = 'all'",
		"WITH x AS (SELECT upper(status) status FROM sites) SELECT 1 FROM x WHERE x.status = 'ACTIVE'",
		"SELECT i.type FROM interfaces i, json_each(i.tags) j WHERE j.type = 'text'",
		"SELECT 1 FROM object_changes WHERE changed_object_type IN ('dcim.cablepath', 'gone_plugin.site')",
		"SELECT 1 FROM object_changes WHERE postchange_data ->> 'status' = 'Active'",
	} {
		run(t, db, sql, nil)
	}
}

func TestHintAboutNullText(t *testing.T) {
	db := sampletest.Open(t, "")
	for where, want := range map[string]bool{"asset_tag = ''": true, "asset_tag = '' OR asset_tag IS NULL": false, "serial = ''": false} {
		if got := run(t, db, "SELECT id FROM devices WHERE "+where, nil).Hint; strings.Contains(got, "can be NULL") != want {
			t.Errorf("%s: hint %q", where, got)
		}
	}
}
