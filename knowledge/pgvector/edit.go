package pgvector

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ferrule/ferrule/knowledge/internal/store"
)

func (db *database) Edit(ctx context.Context, wait bool, f func(store.Editor) error) error {
	// A connection of its own holds the lock, which so ends with it, and leaves
	// the pool to searches.
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	const key = `hashtextextended(current_schema() || '.@', 0)`
	lock := `SELECT pg_try_advisory_lock(` + key + `)`
	if wait {
		lock = `SELECT true FROM pg_advisory_lock(` + key + `)`
	}
	var locked bool
	if err := conn.QueryRow(ctx, db.sql(lock)).Scan(&locked); err != nil {
		return err
	}
	if !locked {
		return store.ErrBusy
	}
	// Closing lets go too, but only a moment after Edit has returned.
	defer conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`) //nolint:errcheck // see above
	c, err := db.catalog(ctx, conn)
	if err != nil {
		return err
	}
	return f(&editor{c, conn})
}

type editor struct {
	catalog
	session *pgx.Conn
}

func (e *editor) Refs(ctx context.Context) ([]store.Ref, error) {
	rows := e.query(ctx, `SELECT id, source, key, input, length, dimensions FROM @entries ORDER BY id`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (ref store.Ref, err error) {
		var key, input []byte
		err = row.Scan(&ref.ID, &ref.Source, &key, &input, &ref.Length, &ref.Dimensions)
		copy(ref.Key[:], key)
		copy(ref.Input[:], input)
		return ref, err
	})
}

func (e *editor) Computed(ctx context.Context, ids []int64) (map[int64]store.Computed, error) {
	computed := map[int64]store.Computed{}
	var (
		id      int64
		summary []byte
		vector  []float32
	)
	rows := e.query(ctx, `SELECT id, summary, embedding::real[] FROM @entries LEFT JOIN @vectors USING (id) WHERE id = ANY($1)`, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &summary, &vector}, func() error {
		computed[id] = store.Computed{Summary: string(summary), Vector: vector}
		return nil
	})
	return computed, err
}

func (e *editor) Stage(ctx context.Context, entries []*store.Entry) error {
	ids, err := pgx.CollectRows(e.query(ctx, `SELECT nextval('@ids') FROM generate_series(1, $1::int)`, len(entries)), pgx.RowTo[int64])
	if err != nil {
		return err
	}
	var rows, vectors, postings [][]any
	for i, entry := range entries {
		id := ids[i]
		rows = append(rows, []any{id, entry.Source, entry.Key[:], entry.Input[:], entry.Length, entry.Dimensions, entry.Chunk, []byte(entry.Summary)})
		if len(entry.Vector) > 0 {
			vectors = append(vectors, []any{id, wireVector(entry.Vector)})
		}
		counts := map[string]int{}
		for term := range strings.FieldsSeq(entry.Terms) {
			counts[term]++
		}
		for term, count := range counts {
			postings = append(postings, []any{term, id, count, entry.Length})
		}
	}
	return pgx.BeginFunc(ctx, e.session, func(tx pgx.Tx) (err error) {
		copyTo := func(table, columns string, rows [][]any) {
			if err == nil {
				_, err = tx.CopyFrom(ctx, pgx.Identifier{e.prefix + table}, strings.Fields(columns), pgx.CopyFromRows(rows))
			}
		}
		copyTo("entries", "id source key input length dimensions chunk summary", rows)
		copyTo("vectors", "id embedding", vectors)
		copyTo("postings", "term id count length", postings)
		return err
	})
}

// wireVector returns pgvector's binary form: the length, two unused bytes, the floats.
func wireVector(v []float32) []byte {
	b := binary.BigEndian.AppendUint16(make([]byte, 0, 4+4*len(v)), uint16(len(v))) //nolint:gosec // the server refuses a wrong length
	b, _ = binary.Append(append(b, 0, 0), binary.BigEndian, v)                      // floats have a fixed size
	return b
}

func (e *editor) Publish(ctx context.Context, c store.Change) error {
	c.Info.Generation = e.info.Generation + 1
	if err := e.conn.QueryRow(ctx, e.sql(`SELECT coalesce(max(id), 0) FROM @entries`)).Scan(&c.Info.Newest); err != nil {
		return err
	}
	info, err := json.Marshal(c.Info)
	if err != nil {
		return err
	}
	var batch pgx.Batch // runs as one transaction
	for _, table := range []string{"@entries", "@vectors", "@postings"} {
		batch.Queue(e.sql(`DELETE FROM `+table+` WHERE id = ANY($1)`), c.Drop)
	}
	batch.Queue(e.sql(`DELETE FROM @files WHERE source = ANY($1)`), c.Gone)
	for _, f := range c.Files {
		batch.Queue(e.sql(`INSERT INTO @files VALUES ($1, $2, $3, $4) ON CONFLICT (source) DO UPDATE SET stamp = $2, hash = $3, problem = $4`),
			f.Source, f.Stamp, f.Hash, f.Problem)
	}
	batch.Queue(e.sql(`UPDATE @info SET info = $1`), info)
	if usesGraph(c.Info) {
		// One graph for each size of vector lets a new model's be staged beside the old.
		_, err := e.conn.Exec(ctx, e.sql(fmt.Sprintf(`SET maintenance_work_mem = '512MB';
			CREATE INDEX IF NOT EXISTS @graph_%[1]d ON @vectors USING hnsw ((embedding::halfvec(%[1]d)) halfvec_ip_ops)
			WITH (ef_construction = 100) WHERE vector_dims(embedding) = %[1]d`, c.Info.Dimensions)))
		if err != nil {
			return err
		}
	}
	if err := e.session.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	grown := c.Info.Chunks > e.info.Chunks*5/4
	if e.info = c.Info; grown {
		// Until autovacuum comes round, plans would be poor and index scans slow.
		_, err = e.conn.Exec(ctx, e.sql(`VACUUM (ANALYZE) @entries, @vectors, @postings`))
	}
	return err
}
