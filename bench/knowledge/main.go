// Command knowledge measures the knowledge tools.
//
//	go run ./bench/knowledge -data DIR -embeddings URL quality
//	go run ./bench/knowledge -data DIR scale
//	go run ./bench/knowledge -data DIR -embeddings URL -python HOLODECK_PYTHON peer
//
// DIR is a collection in BEIR's layout, such as SciFact: corpus.jsonl.gz,
// queries.jsonl and qrels.tsv. minilm.py serves the embeddings. With -postgres
// the index is kept there.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ferrule/ferrule/knowledge"
	"github.com/ferrule/ferrule/knowledge/pgvector"
)

type bench struct {
	data       *collection
	dir        string // scratch
	embeddings string
	postgres   string
	python     string
	chunks     int
}

func main() {
	var b bench
	data := flag.String("data", "", "the collection's `folder`")
	flag.StringVar(&b.embeddings, "embeddings", "", "base `URL` of an embeddings server")
	flag.StringVar(&b.postgres, "postgres", "", "`URL` of a database to keep the index in")
	flag.StringVar(&b.python, "python", "", "a Python `program` that has holodeck-ai")
	flag.IntVar(&b.chunks, "chunks", 100_000, "the size of the index for scale")
	flag.Parse()
	if err := b.run(context.Background(), *data, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, data, name string) (err error) {
	measure := map[string]func(context.Context) error{"quality": b.quality, "scale": b.scale, "peer": b.peer}[name]
	if measure == nil {
		return errors.New("name a measure after the flags: quality, scale or peer")
	}
	if b.data, err = loadCollection(data); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "bench-knowledge"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	return measure(ctx)
}

// open opens the one index of this run, and brings it up to date.
func (b *bench) open(ctx context.Context, cfg knowledge.Config) (ix *knowledge.Index, err error) {
	if b.postgres == "" {
		cfg.Path = filepath.Join(b.dir, "index.db")
	} else if cfg.Store, err = pgvector.Open(ctx, b.postgres, b.dir); err != nil {
		return nil, err
	}
	if ix, err = knowledge.Open(ctx, cfg); err != nil {
		return nil, err
	}
	if _, err := ix.Update(ctx, nil); err != nil {
		return nil, errors.Join(err, ix.Close())
	}
	return ix, nil
}

// A searchRun is the outcome of asking each query once.
type searchRun struct {
	hits  [][]knowledge.Hit
	times []time.Duration // ascending
	cost  cost
}

func (b *bench) searchAll(ctx context.Context, ix *knowledge.Index) (run searchRun, err error) {
	stop := stopwatch()
	for _, q := range b.data.queries {
		start := time.Now()
		hits, err := ix.Search(ctx, q.Text)
		if err != nil {
			return run, err
		}
		run.hits, run.times = append(run.hits, hits), append(run.times, time.Since(start))
	}
	run.cost = stop()
	slices.Sort(run.times)
	return run, nil
}

func (r searchRun) String() string {
	n := len(r.times)
	return fmt.Sprintf("median %.2f ms, 95th percentile %.2f ms, mean CPU %.2f ms",
		r.times[n/2].Seconds()*1000, r.times[n*95/100].Seconds()*1000, r.cost.CPU*1000/float64(n))
}

// A cost is in seconds.
type cost struct{ Wall, CPU float64 }

func (c cost) String() string { return fmt.Sprintf("%.3f s (CPU %.3f s)", c.Wall, c.CPU) }

func stopwatch() (stop func() cost) {
	wall, cpu := time.Now(), cpuTime()
	return func() cost { return cost{time.Since(wall).Seconds(), (cpuTime() - cpu).Seconds()} }
}
