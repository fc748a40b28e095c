package netbox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
)

// A Catalog describes one NetBox server. It is shared: do not modify it.
type Catalog struct {
	Version    string            // such as "4.7.3"
	Plugins    map[string]string // name to version
	Tables     []*Table          // sorted by name
	Operations []*Operation      // every GET, sorted by path; none in a snapshot
}

// A Table is a list endpoint seen as rows and columns.
type Table struct {
	Name       string // "ip_addresses"
	Path       string // below /api/: "ipam/ip-addresses/"
	ObjectType string // "ipam.ipaddress"; for a plugin the prefix is its URL name
	Page       string // where its objects are in the web interface, if anywhere
	Columns    []*Column
	Filters    []Param  // what the list endpoint takes, custom fields included
	Methods    []string // of POST, PATCH and DELETE, those it allows
	Inputs     []Input  // the fields that a write may set
}

// A Kind says how a JSON field becomes a column's value.
type Kind string

// The kinds of column.
const (
	KindText    Kind = "text"
	KindInteger Kind = "integer"
	KindReal    Kind = "real"
	KindBoolean Kind = "boolean" // 0 or 1
	KindDate    Kind = "date"    // 2006-01-02
	KindTime    Kind = "time"    // [TimeFormat], in UTC
	KindRef     Kind = "ref"     // the id of another object
	KindList    Kind = "list"    // a JSON array; objects appear as ids, tags as slugs
	KindJSON    Kind = "json"
)

// A Column is one value of each object.
type Column struct {
	Name        string // "site_id", "cf_owner"
	Field       string // the JSON field, or the custom field's name: "site", "owner"
	Kind        Kind
	Custom      bool     `json:",omitempty"`
	Nullable    bool     `json:",omitempty"`
	Ref         string   `json:",omitempty"` // the table that a reference or list points to, if known
	Choices     []string `json:",omitempty"`
	Description string   `json:",omitempty"`
}

// A Param is a query parameter, or one in braces in an operation's path.
type Param struct {
	Name        string
	Type        string // string, integer, number or boolean
	Format      string // such as date-time
	Multi       bool   // it may be repeated
	Required    bool
	InPath      bool
	Choices     []string
	Lookups     []string // suffixes that it takes after "__": n, ic, gte, empty
	Description string
}

// An Input is a field that a write may set.
type Input struct {
	Name      string
	Kind      Kind
	Ref       string // as in [Column]
	Required  bool   // on creation
	Nullable  bool
	MaxLength int
	Choices   []string
}

// An Operation is one way to read from the API.
type Operation struct {
	ID          string // "dcim_interfaces_trace_retrieve"
	Path        string // "dcim/interfaces/{id}/trace/"
	Description string
	Table       string // the table that it is, or is below, if any
	// Params is empty for a table's own list, whose parameters are the
	// table's Filters; [Catalog.Params] gives either.
	Params []Param
}

// Table finds a table by its name or object type. The error names the nearest.
func (c *Catalog) Table(name string) (*Table, error) {
	for _, t := range c.Tables {
		if strings.EqualFold(t.Name, name) || t.ObjectType == name {
			return t, nil
		}
	}
	var names []string
	for _, t := range c.Tables {
		// Names from NetBox's own database and URLs are the usual slips.
		if loose := squash(name); loose == squash(t.ObjectType) || loose == squash(t.Path) {
			return nil, fmt.Errorf("no table %q; did you mean %q?", name, t.Name)
		}
		names = append(names, t.Name)
	}
	return nil, fmt.Errorf("no table %q%s", name, suggest.Hint(name, names))
}

// squash reduces a name to its letters and digits.
func squash(name string) string {
	return strings.NewReplacer("_", "", "-", "", ".", "", "/", "").Replace(strings.ToLower(name))
}

// Params returns the parameters that op takes.
func (c *Catalog) Params(op *Operation) []Param {
	if i := slices.IndexFunc(c.Tables, func(t *Table) bool { return t.Path == op.Path }); i >= 0 {
		return c.Tables[i].Filters
	}
	return op.Params
}

// AtLeast reports whether the server's version is major.minor or later.
func (c *Catalog) AtLeast(major, minor int) bool {
	var have [2]int
	_, _ = fmt.Sscanf(c.Version, "%d.%d", &have[0], &have[1]) // an odd version counts as old
	return slices.Compare(have[:], []int{major, minor}) >= 0
}

// App returns the application or plugin that t belongs to, such as "dcim".
func (t *Table) App() string {
	app, _, _ := strings.Cut(strings.TrimPrefix(t.Path, "plugins/"), "/")
	return app
}

// Plugin reports whether t comes from a plugin.
func (t *Table) Plugin() bool { return strings.HasPrefix(t.Path, "plugins/") }

// Column returns the named column, or nil.
func (t *Table) Column(name string) *Column {
	for _, c := range t.Columns {
		if strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return nil
}

// Filter returns the parameter that name uses, with or without a lookup such as
// "__ic", or nil if the endpoint would ignore name.
func (t *Table) Filter(name string) *Param {
	base, lookup, _ := strings.Cut(name, "__")
	for i := range t.Filters {
		if p := &t.Filters[i]; p.Name == name || (p.Name == base && slices.Contains(p.Lookups, lookup)) {
			return p
		}
	}
	return nil
}

// HasFilter reports whether [Table.Filter] finds name.
func (t *Table) HasFilter(name string) bool { return t.Filter(name) != nil }

// Link returns the address of an object in the web interface at base, or "".
func (t *Table) Link(base string, id int64) string {
	if base == "" || t.Page == "" {
		return ""
	}
	return base + "/" + t.Page + strconv.FormatInt(id, 10) + "/"
}
