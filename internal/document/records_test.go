package document_test

import (
	"encoding/csv"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ferrule/ferrule/internal/document"
)

func values(t *testing.T, name, data string, columns ...string) [][]string {
	t.Helper()
	records, err := document.Records(name, []byte(data), document.RecordOptions{Columns: columns})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	var rows [][]string
	for _, r := range records {
		rows = append(rows, r.Values)
	}
	return rows
}

func TestRecordsAsPeopleSaveThem(t *testing.T) {
	want := [][]string{{"1", `19" rack, café`}, {"2", ""}}
	for name, data := range map[string]string{
		"clean.csv":     "id,part_name\n1,\"19\"\" rack, café\"\n2,\n",
		"excel.csv":     "\ufeffsep=;\r\nID;Part Name ;\r\n1;19\" rack, cafe\u0301;\r\n;;\r\n2;;\r\n",
		"title.CSV":     "Parts, as of May\nby,someone\n\npart_name, x, id\n\"19\"\" rack, café\", y, 1\n   \n, y, 2",
		"joined.tsv":    "id\tx\tpart_name\n1\t\t19\" rack, café\nid\tx\tpart_name\n2\n",
		"fenced.csv":    "```csv\nid|part_name\n1|19\" rack, café\n2|\n```\n",
		"list.json":     `[{"id":1,"part_name":"19\" rack, caf\u00e9"},{"id":"2","part_name":null}]`,
		"loose.json":    "// parts\n[{\"id\":1, // [a]\n\"u\":\"//,]\",\"part_name\":\"19\\\" rack, café\",}, /* b */ {\"id\":2,\"part_name\":NaN,\"x\":-Infinity}, // c\n]",
		"lines.json":    "{\"ID\":1,\"part_name\":[\"19\\\" rack\",\"café\"]}\r\n\r\n{\"id\":2}",
		"wrapped.jsonl": `{"count":2,"links":[1],"results":[{"id":1,"part_name":" 19\" rack, café"},{"id":2}]}`,
	} {
		if diff := cmp.Diff(want, values(t, name, data, "id", "part_name")); diff != "" {
			t.Error(name, diff)
		}
	}
	if diff := cmp.Diff([][]string{{"007", "Fan\ntray"}, {"120", ""}, {"TRUE", "=B5*2"}}, values(t, "a.xlsx", string(xlsx), "id", "part_name")); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([][]string{{"ams"}}, values(t, "a.json", `[{"site":{"name":"ams"}}]`, "site.name")); diff != "" {
		t.Error(diff)
	}
}

func TestRecordsNameTheCause(t *testing.T) {
	for _, tc := range [][3]string{
		{"a.csv", "Title\nid,label,price\n1,a,2", `no column "name": found id, label, price`},
		{"a.json", `[{"id":1,"label":2}]`, `no column "name": found id, label`},
		{"a.csv", "id,name\n1,a\n2,b,c\n3,d", "line 3 has 3 values under 2 column names"},
		{"a.csv", "\n", "empty"},
		{"a.json", `[1]`, "record 1 is not a JSON object"},
		{"a.md", "id,name", "only from CSV"},
	} {
		_, err := document.Records(tc[0], []byte(tc[1]), document.RecordOptions{Columns: []string{"id", "name"}})
		if err == nil || !strings.Contains(err.Error(), tc[2]) {
			t.Errorf("%q: got %v, want %q", tc[1], err, tc[2])
		}
	}
}

// Whatever a CSV writer writes, with any delimiter, is read back.
func TestRecordsRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // it must repeat
	alphabet := []rune("ab,;|\t\"\n é")
	for range 500 {
		var want [][]string
		for row := range 1 + random.IntN(6) {
			text := make([]rune, random.IntN(8))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			want = append(want, []string{strconv.Itoa(row), strings.TrimSpace(string(text))})
		}
		var b strings.Builder
		w := csv.NewWriter(&b)
		w.Comma = rune(",;|\t"[random.IntN(4)])
		if err := w.WriteAll(append([][]string{{"id", "text"}}, want...)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, values(t, "a.csv", b.String(), "id", "text")); diff != "" {
			t.Fatalf("%q: %s", b.String(), diff)
		}
	}
}
