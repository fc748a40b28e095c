// Package storetest holds the checks that every store must pass and that the
// tests of a whole index are too small for.
package storetest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ferrule/ferrule/knowledge/internal/store"
)

// Nearest fills an empty store with n random vectors, and checks that searches
// find at least 98% of an exact search's top ten.
func Nearest(t *testing.T, s store.Store, n int) {
	const dimensions, queries = 37, 20
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // it must repeat
	dot := func(a, b []float32) (sum float64) {
		for i := range a {
			sum += float64(a[i] * b[i])
		}
		return sum
	}
	unit := func() []float32 {
		v := make([]float32, dimensions)
		for i := range v {
			v[i] = float32(random.NormFloat64())
		}
		v[0] += 10 // some models have one dimension far larger than the rest
		length := float32(math.Sqrt(dot(v, v)))
		for i := range v {
			v[i] /= length
		}
		return v
	}
	entries := make([]*store.Entry, n)
	for i := range entries {
		entries[i] = &store.Entry{Computed: store.Computed{Vector: unit()}}
	}
	ctx := t.Context()
	err := s.Edit(ctx, true, func(e store.Editor) error {
		if err := e.Stage(ctx, entries); err != nil {
			return err
		}
		return e.Publish(ctx, store.Change{Info: store.Info{Chunks: n, Dimensions: dimensions}})
	})
	found := 0
	for i := 0; i < queries && err == nil; i++ {
		query := unit()
		cosines := make([]float64, n)
		for j, e := range entries {
			cosines[j] = dot(query, e.Vector)
		}
		tenth := slices.Sorted(slices.Values(cosines))[n-10]
		err = s.View(ctx, func(v store.View) error {
			matches, err := v.Nearest(ctx, query, 10)
			for _, m := range matches {
				if exact := cosines[m.ID-1]; exact >= tenth && math.Abs(exact-m.Score) < 1e-5 {
					found++
				}
			}
			return err
		})
	}
	if err != nil || found*100 < 98*10*queries {
		t.Errorf("found %d of %d nearest: %v", found, 10*queries, err)
	}
}
