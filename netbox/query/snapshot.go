package query

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"

	"github.com/ferrule/ferrule/netbox"
)

const (
	// These are SQLite's application_id and user_version in a snapshot.
	snapshotMagic  = 0x46524c4e // "FRLN"
	snapshotFormat = 1
	// metaTable has one row: the Snapshot and its catalog, as JSON.
	metaTable = "_ferrule"
)

// A Snapshot describes a SQLite file with the same tables as live NetBox. Its
// tables were read one after another, starting at Taken.
type Snapshot struct {
	Taken time.Time
	URL   string
	// Reader is the [netbox.Client.Fingerprint] of the token that read it, if known.
	Reader string
	// Rows is the size of each table that it holds.
	Rows map[string]int
	// Missing says why it does not hold each of the others.
	Missing map[string]string

	uri     string
	catalog *netbox.Catalog
}

// OpenSnapshot opens a file written by [WriteSnapshot].
func OpenSnapshot(path string) (*DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(abs)
	if err != nil {
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	defer f.Close()
	db, err := openSnapshot(f, fileURI(abs, "mode=ro"))
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", path, err)
	}
	return db, nil
}

func fileURI(abs, query string) string {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query}).String()
}

var readers atomic.Int64

// ReadSnapshot opens a snapshot that is not a file.
func ReadSnapshot(r io.ReaderAt, size int64) (*DB, error) {
	name := fmt.Sprint("ferrule-snapshot-", readers.Add(1))
	readervfs.Create(name, sizedReader{r, size})
	db, err := openSnapshot(r, "file:"+name+"?vfs=reader")
	if err != nil {
		readervfs.Delete(name)
		return nil, fmt.Errorf("snapshot: %w", err)
	}
	runtime.AddCleanup(db.snapshot, readervfs.Delete, name)
	return db, nil
}

type sizedReader struct {
	io.ReaderAt
	size int64
}

func (r sizedReader) Size() (int64, error) { return r.size, nil }

// checkHeader refuses anything but a snapshot that this version can read.
func checkHeader(r io.ReaderAt) error {
	var header [72]byte
	if _, err := r.ReadAt(header[:], 0); err != nil || binary.BigEndian.Uint32(header[68:]) != snapshotMagic {
		return errors.New("not a NetBox snapshot: make one with `ferrule netbox snapshot`")
	}
	if format := binary.BigEndian.Uint32(header[60:]); format > snapshotFormat {
		return fmt.Errorf("its format (%d) is newer than this Ferrule reads (%d): upgrade Ferrule", format, snapshotFormat)
	}
	return nil
}

func openSnapshot(r io.ReaderAt, uri string) (*DB, error) {
	if err := checkHeader(r); err != nil {
		return nil, err
	}
	conn, err := sqlite3.Open(uri)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	stmt, _, err := conn.Prepare("SELECT snapshot, catalog FROM " + metaTable)
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	defer stmt.Close()
	s := &Snapshot{uri: uri, catalog: new(netbox.Catalog)}
	if !stmt.Step() || stmt.ColumnJSON(0, s) != nil || stmt.ColumnJSON(1, s.catalog) != nil {
		return nil, errors.New("it is damaged: its description cannot be read")
	}
	if !strings.HasPrefix(s.URL, "http://") && !strings.HasPrefix(s.URL, "https://") {
		s.URL = "" // it becomes links, and the file may be anyone's
	}
	return &DB{snapshot: s}, nil
}

func (s *Snapshot) query(ctx context.Context, st *statement) (*Result, error) {
	if err := st.open(ctx, s.uri); err != nil {
		return nil, err
	}
	if err := st.prepare(st.text); err != nil {
		for _, t := range st.aliased("") {
			if reason, ok := s.Missing[t.Name]; ok {
				return nil, statementErrorf("this snapshot has no %s: %s", t.Name, reason)
			}
		}
		return nil, err
	}
	if err := st.checkLiterals(st.stored); err != nil {
		return nil, err
	}
	result := &Result{Columns: st.columnNames(), Hint: st.nullHint(), Taken: s.Taken}
	if text := st.plannable(false); text != st.text {
		if err := st.prepare(text); err != nil {
			return nil, err
		}
	}
	var err error
	if result.Rows, err = st.collect(ctx, func() bool { return false }); err != nil {
		return nil, err
	}
	return result, st.link(result, st.labelled)
}

// stored reports whether some row of a snapshot has a value.
func (st *statement) stored(t *netbox.Table, c *netbox.Column, value string) bool {
	found, err := st.labelled(t, c, []string{value})
	return err != nil || len(found) > 0
}

// labelled is the labelFinder of a snapshot.
func (st *statement) labelled(t *netbox.Table, c *netbox.Column, labels []string) (map[string][]int64, error) {
	stmt, _, err := st.conn.Prepare(fmt.Sprintf("SELECT id, %[1]s FROM %[2]s WHERE %[1]s IN (SELECT value FROM json_each(?))",
		sqlite3.QuoteIdentifier(c.Name), sqlite3.QuoteIdentifier(t.Name)))
	if err != nil {
		return nil, err
	}
	defer stmt.Close()
	list, err := json.Marshal(labels)
	if err == nil {
		err = stmt.BindRawText(1, list)
	}
	if err != nil {
		return nil, err
	}
	ids := map[string][]int64{}
	for stmt.Step() {
		label := stmt.ColumnText(1)
		ids[label] = append(ids[label], stmt.ColumnInt64(0))
	}
	return ids, stmt.Err()
}
