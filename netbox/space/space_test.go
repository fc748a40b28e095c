package space_test

import (
	"slices"
	"testing"

	"github.com/ferrule/ferrule/netbox/sample/sampletest"
	"github.com/ferrule/ferrule/netbox/space"
)

func TestNextAddressSkipsReservedRange(t *testing.T) {
	db := sampletest.Open(t, "")
	p, err := space.FindPrefix(t.Context(), db, "10.0.64.0/24", "")
	if err != nil {
		t.Fatal(err)
	}
	free, err := space.FreeAddresses(t.Context(), db, p)
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Collect(free.Next()); got[0].String() != "10.0.64.31/24" || int64(len(got)) != free.Free.Int64() || free.InRanges.Int64() != 10 {
		t.Errorf("got %v from %+v", got[0], free)
	}
}

func TestPrefixInTwoVRFsNeedsOneNamed(t *testing.T) {
	db := sampletest.Open(t, "")
	if _, err := space.FindPrefix(t.Context(), db, "172.16.1.0/24", ""); err == nil {
		t.Error("chose a VRF unasked")
	}
	if p, err := space.FindPrefix(t.Context(), db, "172.16.1.0/24", "lab"); err != nil || p.VRF != "Lab" {
		t.Errorf("got %v, %v", p, err)
	}
}

func TestFreePrefixesOfIPv6(t *testing.T) {
	db := sampletest.Open(t, "INSERT INTO prefixes(prefix) VALUES ('3fff::/32'), ('3fff::/48')")
	p, err := space.FindPrefix(t.Context(), db, "3fff::/32", "")
	if err != nil {
		t.Fatal(err)
	}
	free, err := space.FreePrefixes(t.Context(), db, p)
	if err != nil || free.Count(48).Int64() != 65535 || slices.Collect(free.Next(34))[0].String() != "3fff:0:4000::/34" {
		t.Errorf("got %v, %v", free, err)
	}
}

func TestVLANsAndRacks(t *testing.T) {
	db := sampletest.Open(t, "")
	if v, err := space.FreeVLANs(t.Context(), db, "", "albany"); err != nil || v.Size != 190 || len(v.Free) != 186 {
		t.Errorf("got %+v, %v", v, err)
	}
	db = sampletest.Open(t, "UPDATE devices SET rack_id = NULL; UPDATE racks SET u_height = 10; INSERT INTO rack_reservations(rack_id, units) VALUES (1, '[2,3]')")
	racks, err := space.Racks(t.Context(), db, "#1", "")
	if err != nil || racks[0].Percent() != 20 || !slices.Equal(racks[0].Free(""), []space.Units{{Position: 1, Height: 1}, {Position: 4, Height: 7}}) {
		t.Errorf("got %+v, %v", racks, err)
	}
}
