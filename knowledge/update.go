package knowledge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"

	"github.com/ferrule/ferrule/knowledge/internal/store"
	"github.com/ferrule/ferrule/knowledge/internal/terms"
	"github.com/ferrule/ferrule/llm"
)

// UpdateOptions adjust [Index.Update].
type UpdateOptions struct {
	Force    bool           // read, summarise and embed everything again
	Progress func(Progress) // called on Update's goroutine, as work is done
	// NoWait returns [ErrBusy] in place of waiting for another update, if there is
	// an index to search meanwhile.
	NoWait bool
}

// ErrBusy reports that another update is running. See [UpdateOptions].
var ErrBusy = store.ErrBusy

// Progress says how far an update is.
type Progress struct {
	FilesRead, Files int
	// Chunks counts the new chunks in the files read so far.
	ChunksStored, Chunks int
}

// A Report says what an index holds after an update.
type Report struct {
	Files, Chunks    int // in the index
	Changed, Removed int // files
	Dimensions       int // of the vectors, or 0
	// Problems name each file that is missing from the index, in whole or in part,
	// with the cause.
	Problems []string
	Ignored  []string  // files in formats that are not read
	Usage    llm.Usage // of the model that wrote summaries
}

// Update brings the index in line with its source. Only what changed is read and
// embedded, and searches see the old index until the new one is whole. After an
// error the old one stays, and the next Update resumes the work. Updates of one
// index take turns, also across processes. opts may be nil.
//
// A file that cannot be read is a problem in the report. It is an error only when
// that leaves nothing to search.
func (ix *Index) Update(ctx context.Context, opts *UpdateOptions) (report *Report, err error) {
	if opts == nil {
		opts = &UpdateOptions{}
	}
	wait := true
	if opts.NoWait {
		err := ix.store.View(ctx, func(v store.View) error {
			wait = v.Info().Recipe != ix.cfg.recipe()
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	err = ix.store.Edit(ctx, wait, func(e store.Editor) error {
		l, err := ix.cfg.list(ctx)
		if err != nil {
			return err
		}
		report, err = (&update{Index: ix, editor: e, listing: l, opts: *opts}).run(ctx)
		if errors.Is(err, errStaleVectors) {
			report, err = (&update{Index: ix, editor: e, listing: l, opts: UpdateOptions{Force: true, Progress: opts.Progress}}).run(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if report.Chunks == 0 && len(report.Problems) > 0 {
		return nil, fmt.Errorf("nothing could be indexed: %s", listSome(report.Problems))
	}
	return report, nil
}

// errStaleVectors means that another model now answers to the same name.
var errStaleVectors = errors.New("embed: the vectors differ in size")

// An update is a pipeline: read files, gather their new pieces in batches,
// summarise and embed those, and stage them. Then it publishes.
type update struct {
	*Index
	editor  store.Editor
	listing *listing
	opts    UpdateOptions

	recipe string
	known  map[string]store.File // read with this recipe

	refs     []store.Ref // loaded when the first change is seen
	byKey    map[store.Key]int64
	byInput  map[store.Key]int64
	keep     map[int64]bool  // old entries that changed files still have
	same     map[string]bool // unchanged files
	change   store.Change
	report   Report
	progress Progress
}

// Embedding servers are fastest with a few requests of moderate size at once.
const (
	batchPieces = 64
	batchBytes  = 128 << 10
	embedders   = 4
)

func (u *update) run(ctx context.Context) (*Report, error) {
	old := u.editor.Info()
	files, err := u.editor.Files(ctx)
	if err != nil {
		return nil, err
	}
	u.recipe, u.known, u.same = u.cfg.recipe(), make(map[string]store.File, len(files)), make(map[string]bool, len(files))
	u.change.Info = store.Info{Recipe: u.recipe, Model: u.cfg.EmbeddingModel}
	u.progress.Files = len(u.listing.files)
	present := make(map[string]bool, len(files))
	for _, f := range u.listing.files {
		present[f.source] = true
	}
	for _, f := range files {
		if !present[f.Source] {
			u.change.Gone = append(u.change.Gone, f.Source)
		} else if old.Recipe == u.recipe && !u.opts.Force {
			u.known[f.Source] = f
		}
	}

	summaries := u.cfg.Summaries.writer()
	compute := func(ctx context.Context, batch []*piece) ([]*store.Entry, error) {
		return u.compute(ctx, summaries, batch)
	}
	for entries, err := range inOrder(ctx, embedders, 2*embedders, u.batches(ctx), compute) {
		if err == nil {
			err = u.stage(ctx, entries)
		}
		if err != nil {
			return nil, err
		}
	}

	if len(u.change.Files)+len(u.change.Gone) > 0 || old.Recipe != u.recipe {
		if err := u.publish(ctx); err != nil {
			return nil, err
		}
	}
	info := u.editor.Info()
	u.report.Chunks, u.report.Dimensions, u.report.Problems, u.report.Usage = info.Chunks, info.Dimensions, info.Problems, summaries.usage
	u.report.Files, u.report.Removed, u.report.Ignored = len(present), len(u.change.Gone), u.listing.ignored
	return &u.report, nil
}

// batches reads the files and yields the pieces that the index lacks.
func (u *update) batches(ctx context.Context) iter.Seq2[[]*piece, error] {
	files := func(yield func(sourceFile, error) bool) {
		for _, f := range u.listing.files {
			if old := u.known[f.source]; f.stamp != "" && f.stamp == old.Stamp {
				u.record(reading{file: old})
			} else if !yield(f, nil) {
				return
			}
		}
	}
	return func(yield func([]*piece, error) bool) {
		var batch []*piece
		size := 0
		cores := runtime.GOMAXPROCS(0)
		for r, err := range inOrder(ctx, cores, 16*cores, files, u.read) {
			var pieces []*piece
			if err == nil {
				pieces, err = u.newPieces(ctx, r)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for i, p := range pieces {
				batch, size, pieces[i] = append(batch, p), size+len(p.Chunk), nil
				if len(batch) == batchPieces || size >= batchBytes {
					if !yield(batch, u.reuse(ctx, batch)) {
						return
					}
					batch, size = nil, 0
				}
			}
		}
		if len(batch) > 0 {
			yield(batch, u.reuse(ctx, batch))
		}
	}
}

func (u *update) record(r reading) {
	f := r.file
	if f.Problem != "" {
		u.change.Info.Problems = append(u.change.Info.Problems, f.Source+": "+f.Problem)
	}
	if f != u.known[f.Source] {
		u.change.Files = append(u.change.Files, f)
	}
	if u.same[f.Source] = !r.changed; r.changed {
		u.report.Changed++
	}
	u.progress.FilesRead++
}

// newPieces records a reading, and returns its pieces that no entry holds yet.
func (u *update) newPieces(ctx context.Context, r reading) ([]*piece, error) {
	if u.record(r); !r.changed {
		return nil, nil
	}
	// A lone file may be half saved. Keep its entries, which were costly.
	if !u.listing.folder && len(r.pieces) == 0 {
		return nil, errors.New(u.change.Info.Problems[0])
	}
	if err := u.loadRefs(ctx); err != nil {
		return nil, err
	}
	pieces := slices.DeleteFunc(r.pieces, func(p *piece) bool {
		id, ok := u.byKey[p.Key]
		if !ok || u.keep[id] { // a record may occur twice
			return false
		}
		u.keep[id] = true
		return true
	})
	u.progress.Chunks += len(pieces)
	u.show()
	return pieces, nil
}

func (u *update) loadRefs(ctx context.Context) (err error) {
	if u.keep != nil {
		return nil
	}
	u.keep, u.byKey, u.byInput = map[int64]bool{}, map[store.Key]int64{}, map[store.Key]int64{}
	if u.refs, err = u.editor.Refs(ctx); err != nil || u.opts.Force {
		return err
	}
	for _, ref := range u.refs {
		if u.byKey[ref.Key] = ref.ID; ref.Input != (store.Key{}) {
			u.byInput[ref.Input] = ref.ID
		}
	}
	return nil
}

// reuse spares the models the pieces that only moved, or whose other columns changed.
func (u *update) reuse(ctx context.Context, batch []*piece) error {
	var ids []int64
	for _, p := range batch {
		if id, ok := u.byInput[p.Input]; ok {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	computed, err := u.editor.Computed(ctx, ids)
	for _, p := range batch {
		p.Computed, p.computed = computed[u.byInput[p.Input]]
	}
	return err
}

// compute completes the entries of a batch.
func (u *update) compute(ctx context.Context, summaries *summaryWriter, batch []*piece) ([]*store.Entry, error) {
	fresh := slices.DeleteFunc(slices.Clone(batch), func(p *piece) bool { return p.computed })
	if err := summaries.write(ctx, fresh); err != nil {
		return nil, err
	}
	if u.cfg.Embedder != nil && len(fresh) > 0 {
		texts := make([]string, len(fresh))
		for i, p := range fresh {
			texts[i] = p.input()
		}
		vectors, err := u.embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		for i, p := range fresh {
			p.Vector = vectors[i]
		}
	}
	entries := make([]*store.Entry, len(batch))
	for i, p := range batch {
		p.Terms, p.Length = terms.Document(p.label, p.input())
		p.Dimensions = len(p.Vector)
		entries[i] = &p.Entry
	}
	return entries, nil
}

func (u *update) stage(ctx context.Context, entries []*store.Entry) error {
	for _, e := range entries {
		if err := u.count(e.Ref); err != nil {
			return err
		}
	}
	// The batch is paid for, so store it even if the caller has given up.
	if err := u.editor.Stage(context.WithoutCancel(ctx), entries); err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	u.progress.ChunksStored += len(entries)
	u.show()
	return nil
}

// count adds an entry to the totals of the new index.
func (u *update) count(ref store.Ref) error {
	info := &u.change.Info
	if info.Chunks > 0 && ref.Dimensions != info.Dimensions {
		return errStaleVectors
	}
	info.Chunks, info.Words, info.Dimensions = info.Chunks+1, info.Words+int64(ref.Length), ref.Dimensions
	return nil
}

func (u *update) publish(ctx context.Context) error {
	if err := u.loadRefs(ctx); err != nil {
		return err
	}
	visible := u.editor.Info().Newest
	for _, ref := range u.refs {
		if wanted := u.keep[ref.ID] || u.same[ref.Source] && ref.ID <= visible; !wanted {
			u.change.Drop = append(u.change.Drop, ref.ID)
		} else if err := u.count(ref); err != nil {
			return err
		}
	}
	slices.Sort(u.change.Info.Problems)
	if err := u.editor.Publish(ctx, u.change); err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	return nil
}

func (u *update) show() {
	if u.opts.Progress != nil {
		u.opts.Progress(u.progress)
	}
}
