package query

import (
	"net/url"

	"github.com/ferrule/ferrule/netbox"
)

type wantKind int

const (
	wantWhole wantKind = iota
	wantHead
	wantKeys
	wantCount
)

// A want is something that a pass lacked.
type want struct {
	kind   wantKind
	table  *vtable
	source *source
	column *netbox.Column // of the keys
	op     operator
	head   int    // rows
	count  string // its key in run.counted
}

// A need is a want with the details gathered during the pass.
type need struct {
	want
	query url.Values // to count
	keys  []any
	seen  map[any]bool
}

func (r *run) need(w want) *need {
	n := r.wanted[w]
	if n == nil {
		n = &need{want: w, seen: map[any]bool{}}
		r.wanted[w] = n
		r.wants = append(r.wants, n)
	}
	return n
}

func (n *need) addKey(key any) {
	if !n.seen[key] {
		n.seen[key] = true
		n.keys = append(n.keys, key)
	}
}
