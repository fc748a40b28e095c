package sample

import (
	"archive/zip"
	"io/fs"
	"strings"
)

// Bytes returns the sample as the contents of a snapshot file.
func Bytes() ([]byte, error) {
	z, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	var file []byte
	for _, f := range z.File {
		block, err := fs.ReadFile(z, f.Name)
		if err != nil {
			return nil, err
		}
		file = append(file, block...)
	}
	return file, nil
}
