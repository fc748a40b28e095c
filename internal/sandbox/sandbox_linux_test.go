package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestStart(t *testing.T) {
	inside, outside := t.TempDir(), t.TempDir()
	kept := filepath.Join(outside, "kept")
	for script, allowed := range map[string]bool{
		`mkdir -p a/b && echo x > a/b/f && mv a/b/f a && rm -r a`: true,
		`cat "$1/kept" > /dev/null`:                               true,
		`echo x > "$1/new"`:                                       false,
		`echo x > "$1/kept"`:                                      false,
		`rm "$1/kept"`:                                            false,
		`ln -s "$1/kept" link && echo x > link`:                   false,
		`ln "$1/kept" hard && echo x > hard`:                      false,
		`cat /proc/$PPID/environ > /dev/null`:                     false,
	} {
		// This also shows that earlier commands have left the test's own process free.
		if err := os.WriteFile(kept, []byte("data"), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", outside)
		cmd.Dir = inside
		if err := Start(cmd, []string{inside}); errors.Is(err, ErrUnavailable) {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); (err == nil) != allowed {
			t.Errorf("%s: %v, want allowed = %v", script, err, allowed)
		}
		if data, _ := os.ReadFile(kept); string(data) != "data" {
			t.Errorf("%s changed a file outside", script)
		}
	}
}
