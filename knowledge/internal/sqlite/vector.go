package sqlite

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/ncruces/go-sqlite3"

	"github.com/ferrule/ferrule/knowledge/internal/store"
)

// vectors holds every vector at one byte a dimension. A search scans them all
// and ranks the best again at full precision, so there is no graph to build or
// keep up, and next to nothing is missed.
type vectors struct {
	ids    []int64
	scales []float32
	codes  []byte
}

// quantize returns bytes such that v[i] is about (code[i] - 128) * scale.
func quantize(v []float32) (code []byte, scale float64) {
	var largest float32
	for _, x := range v {
		largest = max(largest, x, -x)
	}
	scale = float64(largest) / 127
	code = make([]byte, len(v))
	for i, x := range v {
		code[i] = byte(float64(x)/scale + 128.5)
	}
	return code, scale
}

func (v *view) loadVectors() (*vectors, error) {
	all := &vectors{codes: make([]byte, 0, v.info.Chunks*v.info.Dimensions)}
	err := v.query(`SELECT id, scale, code FROM codes WHERE id <= ? ORDER BY id`, func(row *sqlite3.Stmt) {
		all.ids = append(all.ids, row.ColumnInt64(0))
		all.scales = append(all.scales, float32(row.ColumnFloat(1)))
		all.codes = append(all.codes, row.ColumnRawBlob(2)...)
	}, v.info.Newest)
	if err == nil && len(all.codes) != len(all.ids)*v.info.Dimensions {
		err = errors.New("the index is damaged: its vectors differ in size")
	}
	return all, err
}

func (v *view) Nearest(_ context.Context, query []float32, n int) ([]store.Match, error) {
	all, err := v.memory.vectors.get(v.loadVectors)
	if err != nil {
		return nil, err
	}
	const margin = 30 // candidates beyond n, for those that rounding moved down
	exact := best{n: n}
	var vector []float32
	for _, m := range all.scan(query, n+margin) {
		err := v.query(`SELECT vector FROM chunks WHERE id = ?`, func(row *sqlite3.Stmt) {
			vector = decodeVector(vector[:0], row.ColumnRawBlob(0))
		}, m.ID)
		if err != nil {
			return nil, err
		}
		var cosine float64
		for i := range min(len(vector), len(query)) {
			cosine += float64(vector[i] * query[i])
		}
		exact.matches = append(exact.matches, store.Match{ID: m.ID, Score: cosine})
	}
	return exact.sorted(), nil
}

// scan returns the n entries whose codes are nearest to query.
func (all *vectors) scan(query []float32, n int) []store.Match {
	q := newProbe(query)
	const fewest = 4096 // entries that are worth a goroutine
	parts := make([]best, min(runtime.GOMAXPROCS(0), 1+len(all.ids)/fewest))
	var wg sync.WaitGroup
	for p := range parts {
		wg.Go(func() {
			top := best{n: n}
			for i := p * len(all.ids) / len(parts); i < (p+1)*len(all.ids)/len(parts); i++ {
				top.offer(all.ids[i], float64(q.dot(all.codes[i*len(query):][:len(query)]))*float64(all.scales[i]))
			}
			parts[p] = top
		})
	}
	wg.Wait()
	top := best{n: n}
	for _, part := range parts {
		top.matches = append(top.matches, part.matches...)
	}
	return top.sorted()
}

// A probe is a query in whole numbers, arranged so that one 64-bit multiplication
// does two products: the upper half of (a + b<<32) * (y + x<<32) is a*x + b*y.
type probe struct {
	pairs  [][4]uint64 // for each 8 dimensions, the weights of i and i+4
	rest   []int64
	offset int64 // what the 128 in each byte of a code adds to a product
}

func newProbe(query []float32) probe {
	var p probe
	for _, x := range query {
		// As the query has length 1, sums fit in 32 bits up to 65,536 dimensions.
		weight := int64(math.Round(float64(x) * (1 << 15)))
		p.offset += 128 * weight
		if p.rest = append(p.rest, weight); len(p.rest) == 8 {
			var pairs [4]uint64
			for i := range pairs {
				pairs[i] = uint64(p.rest[i]<<32 + p.rest[i+4]) //nolint:gosec // the arithmetic is modular
			}
			p.pairs, p.rest = append(p.pairs, pairs), p.rest[:0]
		}
	}
	return p
}

func (p *probe) dot(code []byte) int64 {
	const lanes = 0xff_0000_00ff
	sum := uint64(1 << 31) // so that a negative lower half borrows nothing
	for i := range p.pairs {
		c, w := binary.LittleEndian.Uint64(code[8*i:8*i+8]), &p.pairs[i]
		sum += (c&lanes)*w[0] + (c>>8&lanes)*w[1] + (c>>16&lanes)*w[2] + (c>>24&lanes)*w[3]
	}
	total := int64(sum) >> 32
	for i, weight := range p.rest {
		total += weight * int64(code[8*len(p.pairs)+i])
	}
	return total - p.offset
}

// encodeVector returns v as little-endian floats.
func encodeVector(v []float32) []byte {
	b := make([]byte, 0, 4*len(v))
	for _, x := range v {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(x))
	}
	return b
}

// decodeVector appends the little-endian floats in b to v.
func decodeVector(v []float32, b []byte) []float32 {
	for v = slices.Grow(v, len(b)/4); len(b) >= 4; b = b[4:] {
		v = append(v, math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return v
}
