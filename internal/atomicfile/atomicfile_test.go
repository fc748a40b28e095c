//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"testing"
)

func TestWriteKeepsModeAndLink(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(Write("script", []byte("old"), 0o700), os.Symlink("script", "link"), Write("link", []byte("new"), 0o644)); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile("script"); string(data) != "new" {
		t.Errorf("target holds %q, want new", data)
	}
	if info, _ := os.Stat("script"); info.Mode() != 0o700 {
		t.Errorf("mode = %v, want 0700", info.Mode())
	}
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Errorf("folder holds %v, want only the file and the link", entries)
	}
	if err := Write(".", nil, 0o644); err == nil {
		t.Error("a folder was replaced")
	}
}
