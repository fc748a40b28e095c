package ferrule

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
)

// A Display is what a tool shows the person. Set exactly one of Table, Diff,
// Image, Graph and Markdown.
//
// Events and results from a running turn carry the content. The log keeps only
// the fields above it, and [ReadDisplay] fetches the rest.
type Display struct {
	ID    string      `json:"id"`             // set by the session
	Kind  DisplayKind `json:"kind"`           // set by the session
	Rows  int         `json:"rows,omitempty"` // of a table; set by the session
	Title string      `json:"title,omitempty"`
	Note  string      `json:"note,omitempty"` // a caveat or next step, such as a snapshot's date

	Table    *Table   `json:"table,omitempty"`
	Diff     []Change `json:"diff,omitempty"`
	Image    *Image   `json:"image,omitempty"`
	Graph    *Graph   `json:"graph,omitempty"`
	Markdown string   `json:"markdown,omitempty"`
}

// A DisplayKind names the content of a [Display].
type DisplayKind string

// The kinds of display.
const (
	DisplayTable    DisplayKind = "table"
	DisplayDiff     DisplayKind = "diff"
	DisplayImage    DisplayKind = "image"
	DisplayGraph    DisplayKind = "graph"
	DisplayMarkdown DisplayKind = "markdown"
)

// A Table holds rows of strings, numbers, booleans and nils. Numbers read back
// from a store are [json.Number]s.
type Table struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`

	// Links, if set, has a row for each of Rows, with the address that each
	// cell links to or "". A row with no links may be nil.
	Links [][]string `json:"links,omitempty"`
}

// A Change is what happens to one object or file in a diff.
type Change struct {
	Action  string        `json:"action"` // create, update or delete
	Subject string        `json:"subject"`
	Link    string        `json:"link,omitempty"`
	Fields  []FieldChange `json:"fields,omitempty"`
	Patch   string        `json:"patch,omitempty"` // a unified diff, for a file
	Note    string        `json:"note,omitempty"`  // a consequence, such as what a delete takes with it
}

// A FieldChange is one field of a [Change], before and after.
type FieldChange struct {
	Field string `json:"field"`
	Old   string `json:"old"`
	New   string `json:"new"`
}

// An Image is a picture. SVG is allowed: pages show it as an image, where its
// scripts cannot run.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
	Text      string `json:"text,omitempty"` // the same content, for a terminal or a screen reader
}

// A Graph is nodes and the edges between them, for the viewer to lay out.
type Graph struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
}

// A Node is a box in a [Graph].
type Node struct {
	ID     string `json:"id"`
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"`
	Group  string `json:"group,omitempty"` // nodes of one group share a colour
	Link   string `json:"link,omitempty"`
	Rank   int    `json:"rank"` // the layer that it is drawn in, from 0
}

// An Edge joins two nodes of a [Graph] by their IDs.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
}

// Describe sets Kind and Rows from the content. A session does it for its tools.
func (d *Display) Describe() {
	switch {
	case d.Table != nil:
		d.Kind, d.Rows = DisplayTable, len(d.Table.Rows)
	case d.Image != nil:
		d.Kind = DisplayImage
	case d.Graph != nil:
		d.Kind = DisplayGraph
	case d.Diff != nil:
		d.Kind = DisplayDiff
	default:
		d.Kind = DisplayMarkdown
	}
}

// heading returns the display without its content.
func (d *Display) heading() *Display {
	if d == nil {
		return nil
	}
	return &Display{ID: d.ID, Kind: d.Kind, Rows: d.Rows, Title: d.Title, Note: d.Note}
}

// A table is stored in pages of pageRows, each a whole Display, so that reading
// a few rows costs the same in any table.
const pageRows = 1000

// pages returns the keys of the display's attachments.
func (d *Display) pages() []string {
	var keys []string
	for page := 0; d != nil && (page == 0 || page*pageRows < d.Rows); page++ {
		keys = append(keys, pageKey(d.ID, page))
	}
	return keys
}

func pageKey(id string, page int) string { return fmt.Sprintf("display/%s/%d", id, page) }

// window returns the table's rows from start up to end, as far as it has them.
func (t *Table) window(start, end int) *Table {
	return &Table{
		Columns: t.Columns,
		Rows:    t.Rows[min(start, len(t.Rows)):min(end, len(t.Rows))],
		Links:   t.Links[min(start, len(t.Links)):min(end, len(t.Links))],
	}
}

// saveDisplay names d and stores its content.
func (t *turn) saveDisplay(ctx context.Context, d *Display) error {
	if d == nil {
		return nil
	}
	d.ID = newID()
	d.Describe()
	for i, key := range d.pages() {
		page := *d
		if d.Table != nil {
			page.Table = d.Table.window(i*pageRows, (i+1)*pageRows)
		}
		data, err := json.Marshal(page)
		if err != nil {
			return fmt.Errorf("store display: %w", err)
		}
		if err := t.attach(ctx, key, data); err != nil {
			return err
		}
	}
	return nil
}

// ReadDisplay returns a stored display with its content, if p owns the session,
// and otherwise [ErrNotFound]. Of a table it returns up to limit rows from
// offset; a limit of zero means all the rest.
func ReadDisplay(ctx context.Context, store Store, p Principal, session, id string, offset, limit int) (*Display, error) {
	if _, err := ReadOrigin(ctx, store, p, session); err != nil {
		return nil, err
	}
	read := func(page int) (*Display, error) {
		data, err := store.Attachment(ctx, session, pageKey(id, page))
		if err != nil {
			return nil, fmt.Errorf("display %s: %w", id, err)
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber() // IDs and address counts outgrow a float
		d := new(Display)
		return d, decoder.Decode(d)
	}
	d, err := read(0)
	if err != nil || d.Table == nil {
		return d, err
	}

	offset, end := max(offset, 0), d.Rows
	if limit > 0 && limit < end-offset {
		end = offset + limit
	}
	table := &Table{Columns: d.Table.Columns, Rows: [][]any{}}
	for at := offset; at < end; at += pageRows - at%pageRows {
		page := d
		if at >= pageRows {
			if page, err = read(at / pageRows); err != nil {
				return nil, err
			}
		}
		part := page.Table.window(at%pageRows, end-at+at%pageRows)
		table.Rows, table.Links = append(table.Rows, part.Rows...), append(table.Links, part.Links...)
	}
	d.Table = table
	return d, nil
}
