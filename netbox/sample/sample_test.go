package sample_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/ferrule/ferrule/netbox/sample"
)

func Example() {
	db, err := sample.Open()
	if err != nil {
		log.Fatal(err)
	}
	result, err := db.Query(context.Background(), "SELECT name FROM device_roles WHERE slug = 'router'", nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Rows)
	// Output: [[Router]]
}

func TestEveryTableIsWhole(t *testing.T) {
	db, err := sample.Open()
	if err != nil {
		t.Fatal(err)
	}
	s := db.Snapshot()
	if s.URL != "" || len(s.Missing) > 0 || s.Rows["interfaces"] < 1000 {
		t.Errorf("URL %q, missing %v, %d interfaces", s.URL, s.Missing, s.Rows["interfaces"])
	}
	for table, rows := range s.Rows {
		result, err := db.Query(t.Context(), "SELECT * FROM "+table, nil)
		if err != nil || len(result.Rows) != rows {
			t.Fatalf("%s: %v, or not %d rows", table, err, rows)
		}
	}
	if info, err := os.Stat("sample.zip"); err != nil || info.Size() > 2<<20 {
		t.Errorf("the sample is over 2 MiB (%v)", err)
	}
}

func BenchmarkOpenAndQuery(b *testing.B) {
	for b.Loop() {
		db, err := sample.Open()
		if err != nil {
			b.Fatal(err)
		}
		if _, err := db.Query(b.Context(), "SELECT status, count(*) FROM devices GROUP BY 1", nil); err != nil {
			b.Fatal(err)
		}
	}
}
