// Package sample holds a snapshot of a small, made-up network, for trying
// things with no NetBox.
//
// To remake it, start the generated network and run go generate:
//
//	eval "$(scripts/netbox up)" && go generate ./netbox/sample
package sample

//go:generate go run gen.go

import (
	"archive/zip"
	_ "embed" // for the archive
	"io"
	"strings"
	"sync"

	"github.com/ferrule/ferrule/netbox/query"
)

// The snapshot is cut into equal blocks, one to an entry, so that a statement
// inflates only what it reads.
//
//go:embed sample.zip
var archive string

// Open returns the sample network.
func Open() (*query.DB, error) {
	z, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	b := &blocks{size: z.File[0].FileInfo().Size()}
	var total int64
	for _, f := range z.File {
		total += f.FileInfo().Size()
		b.inflate = append(b.inflate, sync.OnceValues(func() ([]byte, error) {
			r, err := f.Open()
			if err != nil {
				return nil, err
			}
			defer r.Close()
			data := make([]byte, f.FileInfo().Size())
			_, err = io.ReadFull(r, data)
			return data, err
		}))
	}
	return query.ReadSnapshot(b, total)
}

type blocks struct {
	size    int64
	inflate []func() ([]byte, error)
}

func (b *blocks) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		i, start := (offset+int64(n))/b.size, (offset+int64(n))%b.size
		if i >= int64(len(b.inflate)) {
			return n, io.EOF
		}
		data, err := b.inflate[i]()
		if err != nil {
			return n, err
		}
		if start >= int64(len(data)) {
			return n, io.EOF
		}
		n += copy(p[n:], data[start:])
	}
	return n, nil
}
