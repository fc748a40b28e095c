//go:build real

package query_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/netbox/netboxtest"
	"github.com/ferrule/ferrule/netbox/query"
)

// demoStatements answer the questions about NetBox's demo data, by their ids.
var demoStatements = map[string]string{
	"q01": `SELECT m.name AS manufacturer, t.model FROM devices d JOIN device_types t ON t.id = d.device_type_id
		JOIN manufacturers m ON m.id = t.manufacturer_id WHERE d.name = 'dmi01-akron-rtr01'`,
	"q03": `SELECT physical_address FROM sites WHERE name = 'JBB Branch 127'`,
	"q04": `SELECT p.name AS provider, t.name AS type FROM circuits c JOIN providers p ON p.id = c.provider_id
		JOIN circuit_types t ON t.id = c.type_id WHERE c.cid = 'KKDG4923'`,
	"q05": `SELECT rd FROM vrfs WHERE name = 'Charlie'`,
	"q06": `SELECT cf_cust_id AS cust_id FROM tenants WHERE name LIKE 'wayne%'`,
	"q08": `SELECT count(*) AS devices FROM devices d JOIN sites s ON s.id = d.site_id WHERE s.name = 'MDF'`,
	"q09": `SELECT d.name, a.address AS primary_ip FROM devices d LEFT JOIN ip_addresses a ON a.id = d.primary_ip_id WHERE d.name = 'dmi01-albany-sw01'`,
	"q10": `SELECT replace(v.units, ',', ' ') AS units, v.description FROM rack_reservations v JOIN racks r ON r.id = v.rack_id WHERE r.name = 'R101'`,
	"q11": `WITH RECURSIVE ny(id) AS (SELECT id FROM regions WHERE name = 'New York' UNION SELECT r.id FROM regions r JOIN ny ON r.parent_id = ny.id)
		SELECT d.name AS device, s.name AS site FROM devices d JOIN sites s ON s.id = d.site_id JOIN device_roles r ON r.id = d.role_id
		WHERE r.slug = 'router' AND s.region_id IN ny`,
	"q13": `SELECT c.cid, p.name AS provider, i.name AS interface FROM devices d JOIN interfaces i ON i.device_id = d.id
		JOIN circuit_terminations t ON t.cable_id = i.cable_id JOIN circuits c ON c.id = t.circuit_id JOIN providers p ON p.id = c.provider_id
		WHERE d.name = 'dmi01-camden-rtr01'`,
	"q15": `SELECT c.name, r.name AS role, a.priority, c.phone FROM devices d JOIN contact_assignments a ON a.object_type = 'dcim.site' AND a.object_id = d.site_id
		JOIN contacts c ON c.id = a.contact_id JOIN contact_roles r ON r.id = a.role_id WHERE d.name = 'dmi01-scranton-sw01'`,
	"q17": `SELECT p.name AS power_port, pdu.name AS pdu, o.name AS outlet FROM devices d JOIN power_ports p ON p.device_id = d.id
		JOIN power_outlets o ON o.cable_id = p.cable_id JOIN devices pdu ON pdu.id = o.device_id WHERE d.name = 'dmi01-utica-sw01'`,
	"q18": `SELECT p.name AS panel, f.name AS feed FROM devices d JOIN power_feeds f ON f.rack_id = d.rack_id
		JOIN power_panels p ON p.id = f.power_panel_id WHERE d.name = 'ncsu-coreswitch1'`,
	"q19": `SELECT DISTINCT v.name FROM vrfs s, json_each(s.export_targets) e, vrfs v WHERE s.name = 'Shared' AND v.id != s.id AND has(v.import_targets, e.value)`,
	"q21": `SELECT s.name AS site, coalesce(d.name, '(unnamed ' || t.model || ')') AS device FROM sites s JOIN devices d ON d.site_id = s.id
		JOIN device_types t ON t.id = d.device_type_id WHERE has(s.tags, 'quebec')`,
	"q22": `SELECT d.id, t.model, r.name AS rack, d.position, d.vc_position, iif(v.master_id = d.id, 'true', 'false') AS is_master
		FROM virtual_chassis v JOIN devices d ON d.virtual_chassis_id = v.id JOIN device_types t ON t.id = d.device_type_id
		LEFT JOIN racks r ON r.id = d.rack_id WHERE v.name = 'r106-torsw'`,
	"q23": `SELECT r.name AS role, count(*) AS devices FROM devices d JOIN device_roles r ON r.id = d.role_id GROUP BY 1`,
	"q26": `SELECT s.name AS site, count(*) AS interfaces, count(i.cable_id) AS cabled FROM sites s JOIN devices d ON d.site_id = s.id
		JOIN interfaces i ON i.device_id = d.id GROUP BY 1`,
	"q28": `SELECT s.name AS site, count(DISTINCT c.provider_id) AS providers FROM sites s JOIN tenants n ON n.id = s.tenant_id
		LEFT JOIN circuit_terminations t ON t.termination_type = 'dcim.site' AND t.termination_id = s.id LEFT JOIN circuits c ON c.id = t.circuit_id
		WHERE n.name LIKE 'Dunder%' GROUP BY 1 HAVING providers < 2`,
	"q32": `SELECT p.name AS platform, count(*) AS vms, sum(v.primary_ip_id IS NULL) AS without_primary_ip FROM virtual_machines v
		LEFT JOIN platforms p ON p.id = v.platform_id GROUP BY 1`,
}

func TestRealDemoQuestions(t *testing.T) {
	db := query.Live(netboxtest.Demo.Client(t))
	data, err := os.ReadFile(filepath.Join(os.Getenv("FERRULE_TEST_DATA"), "netbox", "demo-questions.json"))
	if err != nil {
		t.Fatal(err)
	}
	var questions []struct {
		ID, Kind string
		Answer   []map[string]any
	}
	if err := json.Unmarshal(data, &questions); err != nil || len(questions) == 0 {
		t.Fatal("no questions:", err)
	}
	for _, q := range questions {
		if q.Kind == "trace" || q.Kind == "ipam" {
			continue // these need more than tables
		}
		t.Run(q.ID, func(t *testing.T) {
			t.Parallel()
			result := run(t, db, demoStatements[q.ID], nil)
			var got, want []string
			for _, row := range result.Rows {
				object := map[string]any{}
				for i, name := range result.Columns {
					object[name] = row[i]
				}
				got = append(got, fmt.Sprint(object))
			}
			for _, object := range q.Answer {
				want = append(want, fmt.Sprint(object))
			}
			slices.Sort(got)
			slices.Sort(want)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
