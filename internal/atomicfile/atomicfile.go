// Package atomicfile replaces a file so that readers see the old content or the new, never a part.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ferrule/ferrule/internal/fspath"
)

// Write is [os.WriteFile] through a temporary file and a rename. As there, a
// link is followed, an existing file keeps its mode, a new one gets perm less
// the umask, and the folder must exist.
func Write(name string, data []byte, perm fs.FileMode) error {
	if err := write(name, data, perm); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

func write(name string, data []byte, perm fs.FileMode) error {
	name, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	name = fspath.Real(name)
	old, err := os.Stat(name)
	exists := err == nil
	if exists {
		if !old.Mode().IsRegular() {
			return errors.New("not a regular file")
		}
		perm = old.Mode().Perm()
	}
	f, err := os.OpenFile(filepath.Join(filepath.Dir(name), ".tmp-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if exists {
		keepOwner(f, old)
		err = errors.Join(err, f.Chmod(perm))
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
