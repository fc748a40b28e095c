package cabling_test

import (
	"fmt"
	"testing"

	"github.com/ferrule/ferrule/netbox/cabling"
	"github.com/ferrule/ferrule/netbox/sample/sampletest"
)

// The sample holds the far ends that NetBox's own tracer found.
func TestFarEndsAgreeWithNetBox(t *testing.T) {
	db := sampletest.Open(t, "")
	for _, device := range []string{"alb-rtr01", "alb-sw02", "iad-leaf01"} {
		trace, err := cabling.Follow(t.Context(), db, cabling.Target{Kind: "device", Name: device})
		if err != nil || len(trace.Paths) == 0 {
			t.Fatal(device, err)
		}
		for _, path := range trace.Paths {
			if path.From.Type != "dcim.interface" {
				continue
			}
			far := path.To.ID
			if path.Beyond != nil {
				far = path.Beyond.ID
			}
			want, err := db.Query(t.Context(), fmt.Sprint("SELECT connected_endpoints FROM interfaces WHERE id = ", path.From.ID), nil)
			if err != nil || want.Rows[0][0] != fmt.Sprintf("[%d]", far) {
				t.Errorf("%s ends at %s, and in NetBox at %v (%v)", path.From, path.FarEnd(), want, err)
			}
		}
	}
}

// Both of alb-core02's supplies are on one feed, by a planted mistake.
func TestFeedFailure(t *testing.T) {
	impact, err := cabling.Fail(t.Context(), sampletest.Open(t, ""), cabling.Target{Kind: "feed", Name: "R11-A", Site: "Albany"})
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]bool{}
	for _, e := range impact.Effects {
		got[e.Device.Name+" "+string(e.Outcome)] = true
	}
	if !got["alb-core02 loses power"] || !got["alb-core01 keeps power"] || !got["alb-sw02 has another path"] {
		t.Errorf("got %v", got)
	}
}
