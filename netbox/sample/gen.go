//go:build ignore

// Gen writes sample.zip from the NetBox that the environment names.
package main

import (
	"archive/zip"
	"bytes"
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	cfg, err := netbox.ConfigFromEnv(os.Getenv)
	if err != nil {
		return err
	}
	client, err := netbox.NewClient(cfg)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sample")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "sample.db")
	if _, err := query.WriteSnapshot(context.Background(), client, path, &query.SnapshotOptions{NoURL: true}); err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}

	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i, block := range slices.Collect(slices.Chunk(data, 64<<10)) {
		w, err := z.Create(strconv.Itoa(i))
		if err != nil {
			return err
		}
		if _, err := w.Write(block); err != nil {
			return err
		}
	}
	if err := z.Close(); err != nil {
		return err
	}
	return os.WriteFile("sample.zip", out.Bytes(), 0o644)
}
