// Package change makes reviewed changes to NetBox, and undoes them.
//
// [Editor.Propose] checks a [Set] against the catalog and live objects, and
// freezes it into a [Plan]. Nothing is written until the caller, having shown
// [Plan.Review] to a person, calls [Plan.Apply]. Every write is journalled
// before it is sent, so that after any failure [Editor.Status] can say what
// happened, and [Editor.Finish] and [Editor.Undo] can plan the way on or back.
package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

// DefaultMaxObjects is how many objects a set may name unless the limit is raised.
const DefaultMaxObjects = 100

// An Editor changes one NetBox as one person. It is safe for concurrent use.
type Editor struct {
	// DB is live NetBox, with the token that reads and writes.
	DB *query.DB
	// Journal records each plan and write. If it has a method
	// Sync(context.Context) error, that is called before a write is sent.
	Journal ferrule.Log

	// Owner is who the journal files new sets under. Only they can open those
	// again, unless AnyOwner is set.
	Owner    string
	AnyOwner bool
	// Source is added to NetBox's changelog messages, such as "conversation 7f3a".
	Source string
	// MaxObjects limits a new set. Zero means [DefaultMaxObjects].
	MaxObjects int
	// Patience is how long an unanswered write may still be running in NetBox.
	// Until then, finding no trace of it proves nothing. Zero means 2 minutes.
	Patience time.Duration
	// Progress, if set, hears how long work is going, one call at a time.
	Progress func(string)
}

// A server is an editor with the catalog that one piece of work uses throughout.
type server struct {
	*Editor
	client *netbox.Client
	cat    *netbox.Catalog
}

func (e *Editor) connect(ctx context.Context) (*server, error) {
	if e.DB.Client() == nil {
		return nil, invalidf("changes need live NetBox, not a snapshot")
	}
	cat, err := e.DB.Catalog(ctx)
	return &server{Editor: e, client: e.DB.Client(), cat: cat}, err
}

func (s *server) progressf(format string, args ...any) {
	if s.Progress != nil {
		s.Progress(fmt.Sprintf(format, args...))
	}
}

// A key identifies an object. A negative ID stands in for one that an earlier
// op creates or finds.
type key struct {
	Table string `json:"table"`
	ID    int64  `json:"id"`
}

// perRequest bounds the ids in a URL and the tags in an If-Match header, of
// which web servers take 4 to 8 KB.
const perRequest = 100

// where reads the objects that a filter lets through for any of the values.
// NetBox ignores some filters, so callers check what they get.
func (s *server) where(ctx context.Context, t *netbox.Table, q url.Values, filter string, values []string) ([]netbox.Object, error) {
	param := t.Filter(filter)
	if param == nil {
		return s.client.All(ctx, t, q)
	}
	size := 1
	if param.Multi {
		size = perRequest
		if len(strings.Join(values, filter)) > 25*len(values) {
			size /= 4
		}
	}
	var mu sync.Mutex
	found := map[int64]netbox.Object{}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallel)
	for chunk := range slices.Chunk(values, size) {
		g.Go(func() error {
			q := maps.Clone(q)
			q[filter] = chunk
			objects, err := s.client.All(ctx, t, q)
			mu.Lock()
			defer mu.Unlock()
			for _, o := range objects {
				found[netbox.ID(o)] = o
			}
			return err
		})
	}
	err := g.Wait()
	var objects []netbox.Object
	for _, id := range slices.Sorted(maps.Keys(found)) {
		objects = append(objects, found[id])
	}
	return objects, err
}

// read returns those of the objects that exist.
func (s *server) read(ctx context.Context, keys []key) (map[key]*object, error) {
	ids := map[string][]int64{}
	wanted := map[key]bool{}
	for _, k := range keys {
		if k.ID > 0 && !wanted[k] {
			wanted[k], ids[k.Table] = true, append(ids[k.Table], k.ID)
		}
	}
	out := map[key]*object{}
	for name, ids := range ids {
		t, err := s.cat.Table(name)
		if err != nil {
			return nil, err
		}
		fields := fieldsOf(t)
		objects, err := s.where(ctx, t, fields.query(), "id", idTexts(ids))
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			if k := (key{name, netbox.ID(o)}); wanted[k] {
				out[k] = fields.object(o)
			}
		}
	}
	return out, nil
}

func idTexts(ids []int64) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return texts
}

// maxListed bounds the problems or objects that one message spells out.
const maxListed = 20

func listed(items []string, limit int, separator string) string {
	if more := len(items) - limit; more > 0 {
		items = append(items[:limit:limit], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, separator)
}

// ErrChanged matches the error for objects that someone else changed.
var ErrChanged = errors.New("NetBox has changed")

func changedError(since string, conflicts []string) error {
	if len(conflicts) == 0 {
		return nil
	}
	return fmt.Errorf("%w since %s:\n  %s", ErrChanged, since, listed(conflicts, maxListed, "\n  "))
}
