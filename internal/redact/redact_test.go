package redact

import (
	"strings"
	"testing"
)

func TestString(t *testing.T) {
	r := New("short", `p@ss "word"`, "inner-secret", "outer-inner-secret")
	filler := strings.Repeat("a1", 20) // every credential here is invented
	for text, want := range map[string]string{
		"key=sk-ant-api03-" + filler + ".":        "key=[REDACTED].",
		"AKIA" + "ABCDEFGHIJKLMNOP ghp_" + filler: "[REDACTED] [REDACTED]",
		`"Bearer ` + filler + `=="`:               `"Bearer [REDACTED]"`,
		"Token " + filler:                         "Token [REDACTED]",
		"eyJhbGciOiJIUzI1.eyJzdWIi." + filler:     "[REDACTED]",
		"nbt_abcdefgh1234." + filler:              "[REDACTED]",
		"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\nabc\n-----END RSA PRIVATE KEY-----\nafter": "[REDACTED]\nafter",
		`p@ss "word" p@ss \"word\" p%40ss+%22word%22`:                                              "[REDACTED] [REDACTED] [REDACTED]",
		"outer-inner-secret": "[REDACTED]",

		"a short Bearer token for the task-list in ASIA":   "",
		"a bearer responsibilities list, commit " + filler: "",
		"disk-admin-replacement-procedure-notes":           "",
	} {
		if want == "" {
			want = text
		}
		if got := r.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
	if got := (*Redactor)(nil).String("ghp_" + filler); got != Mask {
		t.Errorf("a nil redactor gave %q", got)
	}
}

func BenchmarkString(b *testing.B) {
	r, text := New("some-secret-value"), strings.Repeat("The high task-runner logged eight Token errors on xe-0/0/1.\n", 20_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.String(text)
	}
}
