package netbox_test

import (
	"testing"

	"github.com/ferrule/ferrule/netbox"
)

func TestVerifySSLSpellings(t *testing.T) {
	for value, want := range map[string]string{"": "verify", "Yes": "verify", "on": "verify", "False": "skip", "no": "skip", "OFF": "skip", "none": "error"} {
		cfg, err := netbox.ConfigFromEnv(func(name string) string { return map[string]string{"VERIFY_SSL": value}[name] })
		got := "verify"
		if err != nil {
			got = "error"
		} else if cfg.InsecureSkipVerify {
			got = "skip"
		}
		if got != want {
			t.Errorf("VERIFY_SSL=%s: got %s, want %s", value, got, want)
		}
	}
}
