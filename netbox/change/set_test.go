package change

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestParseKeepsSpelling(t *testing.T) {
	set, err := Parse("title: T\nsteps:\n- {update: devices, ids: [1], set: {serial: 007, label: 1.10}}")
	if err != nil {
		t.Fatal(err)
	}
	if got := set.Steps[0].Set; got["serial"] != "007" || got["label"] != json.Number("1.10") {
		t.Errorf("got %#v", got)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"steps:\n- {delete: devices, targt: x}": `line 2: unknown key "targt"; did you mean "target"?`,
		"version: 2\nsteps: []":                 "upgrade",
		"steps: []\n---\nsteps: []":             "one YAML document",
		"steps:\n- &a {delete: devices}":        "anchors",
		"steps:\n- {ids: x}":                    "ids cannot be",
	} {
		if _, err := Parse(text); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestUnusedKeysAreRefused(t *testing.T) {
	set := map[string]any{"status": "offline"}
	for _, step := range []Step{{Delete: "devices"}, {Delete: "devices", Target: "x", Set: set}, {Update: "devices", Target: "x", SQL: "y", Set: set}} {
		if _, err := step.action(); err == nil {
			t.Errorf("%+v was accepted", step)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("steps:\n- {create: sites, as: s, set: {name: A, tags: [x]}}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text); err != nil && !errors.Is(err, ErrInvalid) {
			t.Fatal(err)
		}
	})
}
