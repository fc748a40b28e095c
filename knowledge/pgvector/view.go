package pgvector

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/ferrule/ferrule/knowledge/internal/store"
)

func (db *database) View(ctx context.Context, f func(store.View) error) error {
	// Iterative scans keep the graph search going past entries that are not visible.
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL hnsw.ef_search = 400; SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL jit = off`}
	return pgx.BeginTxFunc(ctx, db.pool, options, func(tx pgx.Tx) error {
		c, err := db.catalog(ctx, tx)
		if err != nil {
			return err
		}
		return f(&view{c})
	})
}

type view struct{ catalog }

func (v *view) matches(ctx context.Context, sql string, args ...any) ([]store.Match, error) {
	return pgx.CollectRows(v.query(ctx, sql, args...), pgx.RowToStructByPos[store.Match])
}

func (v *view) Keyword(ctx context.Context, terms []string, n int) ([]store.Match, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	var (
		found   []string
		weights []float64
		term    string
		count   int
	)
	rows := v.query(ctx, `SELECT term, count(*) FROM @postings WHERE term = ANY($1) AND id <= $2 GROUP BY term ORDER BY term`, terms, v.info.Newest)
	_, err := pgx.ForEachRow(rows, []any{&term, &count}, func() error {
		found, weights = append(found, term), append(weights, store.IDF(count, v.info.Chunks))
		return nil
	})
	if err != nil {
		return nil, err
	}
	// OFFSET 0 keeps this a lookup for each term, whatever the statistics say.
	return v.matches(ctx, `
		SELECT id, sum(weight * count / (count + $4::float8 + $5::float8 * length)) AS score
		FROM unnest($1::text[], $2::float8[]) AS q (term, weight),
			LATERAL (SELECT id, count, length FROM @postings p WHERE p.term = q.term COLLATE "C" AND id <= $3 OFFSET 0) AS p
		GROUP BY id ORDER BY score DESC, id LIMIT $6`,
		found, weights, v.info.Newest, store.K1*(1-store.B), store.K1*store.B/v.info.AverageLength(), n)
}

// Small indexes are scanned, which is exact and quick. pgvector has no graph
// for very long vectors.
const (
	graphFrom       = 20_000 // entries
	graphDimensions = 4000
)

func usesGraph(info store.Info) bool {
	return info.Chunks >= graphFrom && 0 < info.Dimensions && info.Dimensions <= graphDimensions
}

func (v *view) Nearest(ctx context.Context, vector []float32, n int) ([]store.Match, error) {
	candidates := `@vectors WHERE id <= $2`
	if usesGraph(v.info) {
		candidates = fmt.Sprintf(`(SELECT * FROM @vectors WHERE id <= $2 AND vector_dims(embedding) = %[1]d
			ORDER BY embedding::halfvec(%[1]d) <#> $1::real[]::halfvec(%[1]d) LIMIT %[2]d) AS near`, v.info.Dimensions, 2*n)
	}
	return v.matches(ctx, `SELECT id, -(embedding <#> $1::real[]::vector) AS score FROM `+candidates+` ORDER BY score DESC, id LIMIT $3`,
		vector, v.info.Newest, n)
}

func (v *view) Chunks(ctx context.Context, ids []int64) (map[int64][]byte, error) {
	chunks := map[int64][]byte{}
	var id int64
	var chunk []byte
	_, err := pgx.ForEachRow(v.query(ctx, `SELECT id, chunk FROM @entries WHERE id = ANY($1)`, ids), []any{&id, &chunk}, func() error {
		chunks[id] = chunk
		return nil
	})
	return chunks, err
}
