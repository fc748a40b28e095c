package query

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule/netbox"
)

// minIndexedRows is the size below which an index costs more to open than it saves.
const minIndexedRows = 500

// SnapshotOptions adjust [WriteSnapshot].
type SnapshotOptions struct {
	// Tables names the tables to copy. Empty means all that the token may read.
	Tables []string
	// NoURL leaves out the server's address, and so the links.
	NoURL bool
	// Progress hears of each page, one call at a time.
	Progress func(Progress)
}

// WriteSnapshot copies NetBox into a SQLite file that only its owner can read.
// The file appears whole or not at all, and replaces nothing but an older
// snapshot. opts may be nil.
func WriteSnapshot(ctx context.Context, c *netbox.Client, path string, opts *SnapshotOptions) (*Snapshot, error) {
	w := &snapshotWriter{client: c}
	if opts != nil {
		w.SnapshotOptions = *opts
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := checkReplaceable(path); err != nil {
		return nil, fmt.Errorf("will not replace %s: %w", path, err)
	}
	tmp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return nil, fmt.Errorf("write snapshot: %w", err)
	}
	defer os.Remove(tmp.Name())
	if err := tmp.Close(); err != nil {
		return nil, err
	}
	if w.conn, err = sqlite3.Open(fileURI(tmp.Name(), "_pragma=journal_mode(off)")); err != nil {
		return nil, err
	}
	if err := errors.Join(w.write(ctx), w.conn.Close()); err != nil {
		return nil, err
	}
	return &w.Snapshot, os.Rename(tmp.Name(), path)
}

func checkReplaceable(path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	}
	return checkHeader(f)
}

type snapshotWriter struct {
	SnapshotOptions
	client *netbox.Client

	mu   sync.Mutex
	conn *sqlite3.Conn
	Snapshot
}

func (w *snapshotWriter) write(ctx context.Context) error {
	if err := registerFunctions(w.conn); err != nil {
		return err
	}
	cat, err := w.client.Catalog(ctx)
	if err != nil {
		return err
	}
	chosen := map[*netbox.Table]bool{}
	for _, name := range w.Tables {
		t, err := cat.Table(name)
		if err != nil {
			return statementErrorf("%v", err)
		}
		chosen[t] = true
	}
	w.Snapshot = Snapshot{Taken: time.Now().UTC().Truncate(time.Second), Rows: map[string]int{}, Missing: map[string]string{}}
	if !w.NoURL {
		w.URL, w.Reader = w.client.URL(), w.client.Fingerprint()
	}
	err = w.conn.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d; BEGIN; CREATE TABLE %s(snapshot TEXT, catalog TEXT)",
		snapshotMagic, snapshotFormat, metaTable))
	if err != nil {
		return err
	}

	stored := &netbox.Catalog{Version: cat.Version, Plugins: cat.Plugins}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(8) // the client has the real limit
	for _, t := range cat.Tables {
		stored.Tables = append(stored.Tables, &netbox.Table{Name: t.Name, Path: t.Path, ObjectType: t.ObjectType, Page: t.Page, Columns: t.Columns})
		g.Go(func() error {
			reason := "it was left out"
			if len(chosen) == 0 || chosen[t] {
				if err := w.copyTable(ctx, t); !netbox.Forbidden(err) || chosen[t] {
					return err
				}
				reason = "the token that took it may not read that table"
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			w.Missing[t.Name] = reason
			delete(w.Rows, t.Name)
			return w.conn.Exec("DROP TABLE IF EXISTS " + sqlite3.QuoteIdentifier(t.Name))
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}

	stmt, _, err := w.conn.Prepare("INSERT INTO " + metaTable + " VALUES (?, ?)")
	if err != nil {
		return err
	}
	if err := errors.Join(stmt.BindJSON(1, &w.Snapshot), stmt.BindJSON(2, stored), stmt.Exec(), stmt.Close()); err != nil {
		return err
	}
	// VACUUM puts each table's pages together, which also helps them compress.
	return w.conn.Exec("ANALYZE; COMMIT; VACUUM")
}

func (w *snapshotWriter) copyTable(ctx context.Context, t *netbox.Table) error {
	var fields []string
	for _, c := range t.Columns {
		fields = append(fields, c.APIField())
	}
	query := url.Values{"fields": {strings.Join(slices.Compact(fields), ",")}}
	err := w.client.List(ctx, t, query, func(p *netbox.Page) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if _, ok := w.Rows[t.Name]; !ok {
			if err := w.conn.Exec(createTable(t, " PRIMARY KEY")); err != nil {
				return err
			}
		}
		w.Rows[t.Name] += len(p.Objects)
		if w.Progress != nil && p.Total > 0 {
			w.Progress(Progress{t.Name, w.Rows[t.Name], p.Total})
		}
		return w.insert(t, p.Objects)
	})
	if err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	index := func(column, collation string) {
		err = errors.Join(err, w.conn.Exec(fmt.Sprintf("CREATE INDEX %s ON %s(%s COLLATE %s) WHERE %[3]s IS NOT NULL",
			sqlite3.QuoteIdentifier(t.Name+"."+column+"."+collation), sqlite3.QuoteIdentifier(t.Name), sqlite3.QuoteIdentifier(column), collation)))
	}
	for _, c := range t.Columns {
		isNetwork := t.App() == "ipam" && (c.Name == "address" || c.Name == "prefix")
		if isNetwork {
			index(c.Name, "ip")
		}
		if isNetwork || w.Rows[t.Name] >= minIndexedRows && (strings.HasSuffix(c.Name, "_id") || isLabel(c) && c.Name != "display") {
			index(c.Name, "binary")
		}
	}
	return err
}

func (w *snapshotWriter) insert(t *netbox.Table, objects []netbox.Object) error {
	stmt, _, err := w.conn.Prepare("INSERT INTO " + sqlite3.QuoteIdentifier(t.Name) + " VALUES (?" + strings.Repeat(",?", len(t.Columns)-1) + ")")
	if err != nil {
		return err
	}
	defer stmt.Close()
	for _, o := range objects {
		for i, c := range t.Columns {
			if err := bind(stmt, i+1, c.Value(o)); err != nil {
				return err
			}
		}
		if err := stmt.Exec(); err != nil {
			return fmt.Errorf("store %s %d: %w", t.Name, netbox.ID(o), err)
		}
	}
	return nil
}
