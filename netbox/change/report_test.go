package change

import (
	"strings"
	"testing"
)

func TestUntitledSetIsNamedByItsWrites(t *testing.T) {
	devices, sites := key{Table: "devices"}, key{Table: "sites"}
	ops := []*op{{Action: create, key: sites}, {Action: find, key: sites}, {Action: update, key: devices}, {Action: update, key: devices}}
	if got, want := titleOf(ops), "Create sites, update devices"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := titleOf(nil); got != "Change NetBox" {
		t.Errorf("an empty set is called %q", got)
	}
}

func TestReportSaysWhatCanBeDoneNext(t *testing.T) {
	for _, c := range []struct {
		write             Write
		reversible, warns bool
	}{
		{Write{Action: create, Outcome: Done}, true, false},
		{Write{Action: remove, Outcome: Done}, false, false},
		{Write{Action: update, Outcome: NotDone}, false, false},
		{Write{Action: create, Outcome: Unknown}, false, true},
	} {
		r := &Report{Writes: []Write{c.write}}
		if note := r.Display().Note; r.Reversible() != c.reversible || strings.Contains(note, "do not repeat") != c.warns {
			t.Errorf("%+v: reversible is %v, and the note %q", c.write, r.Reversible(), note)
		}
	}
}
