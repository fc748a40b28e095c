package suggest

import "testing"

func TestNearest(t *testing.T) {
	choices := []string{"id", "name", "role_id", "status", "ip_addresses", "devices"}
	for word, want := range map[string]string{
		"Status":     "status",
		"stauts":     "status",
		"role":       "role_id",
		"ipadresses": "ip_addresses",
		"device":     "devices",
		"zz":         "",
		"banana":     "",
	} {
		if got := Nearest(word, choices); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
