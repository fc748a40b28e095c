package toolset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox"
)

const (
	pageName = "netbox_page"
	// A session keeps its latest results, as far as they fit in keptBytes.
	keptResults = 20
	keptBytes   = 32 << 20
	// pageBytes is well under what MCP clients accept from one call.
	pageBytes = 40_000
)

// ForMCP returns the toolset as a client with no display needs it. It has every
// read-only tool of s, with the official server's four up front. What a tool
// would show the person is kept for netbox_page to read instead.
//
// If NetBox cannot be read it still has the main tools, and each says why.
// Clients ask for the list once, and would otherwise have none until restarted.
func (s *Toolset) ForMCP() ferrule.Toolset { return mcpToolset{s} }

type mcpToolset struct{ *Toolset }

func (s mcpToolset) Tools(ctx context.Context, p ferrule.Principal) ([]*ferrule.Tool, error) {
	tools, failure := s.Toolset.Tools(ctx, p)
	if failure != nil {
		tools = append([]*ferrule.Tool{s.sqlTool(), s.describeTool()}, s.apiTools(new(netbox.Catalog))...)
		tools = append(tools, &ferrule.Tool{Deferred: true, ReadOnly: true, Category: "every NetBox endpoint"})
	}
	var served []*ferrule.Tool
	for _, t := range tools {
		if t.ReadOnly {
			served = append(served, withoutDisplay(t))
		}
	}
	served = append(served, pageTool())
	if failure == nil {
		return served, nil
	}
	served = ferrule.Fold(served)
	for _, t := range served {
		t.Run = func(context.Context, *ferrule.Call) (ferrule.Output, error) { return ferrule.Output{}, failure }
	}
	return served, ctx.Err()
}

func withoutDisplay(t *ferrule.Tool) *ferrule.Tool {
	out := &ferrule.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema, ReadOnly: true, Deferred: t.Deferred, Category: t.Category, Run: t.Run}
	switch {
	case t.Category == officialCategory:
		out.Deferred = false
		return out
	case t.Name == "netbox_sql":
		out.Description = "Run one SQLite SELECT on NetBox: the exact way to join, count and compare. You get the first rows and the true total. Most questions take one call."
		// Clients cut a long description short, but not an argument's.
		out.Schema = describeArgument(t.Schema, "query", t.Guide)
	case t.Guide != "":
		out.Description += "\n" + t.Guide
	}
	out.Run = func(ctx context.Context, call *ferrule.Call) (ferrule.Output, error) {
		output, err := t.Run(ctx, call)
		if err != nil || output.Display == nil {
			return output, err
		}
		if r := unseen(output); r != nil {
			id := resultsOf(call).keep(r)
			output.Blocks = append(output.Blocks, llm.Text(fmt.Sprintf(
				"The person sees none of this. To read all %d %s, call %s with result %d and an offset.", len(r.lines), r.unit(), pageName, id)))
		}
		return output, nil
	}
	return out
}

// describeArgument adds to the description of one of a schema's properties.
func describeArgument(schema json.RawMessage, name, text string) json.RawMessage {
	var s map[string]any
	_ = json.Unmarshal(schema, &s) // our own
	properties, _ := s["properties"].(map[string]any)
	if p, ok := properties[name].(map[string]any); ok {
		p["description"] = fmt.Sprint(p["description"], ".\n", text)
	}
	data, _ := json.Marshal(s)
	return data
}

// A result is a display as text.
type result struct {
	id     int
	header string // of a table
	note   string
	lines  []string
	bytes  int
}

func (r *result) unit() string {
	if r.header != "" {
		return "rows"
	}
	return "lines"
}

// unseen returns an output's display, unless its text already holds all of that.
func unseen(out ferrule.Output) *result {
	d, text := out.Display, llm.TextOf(out.Blocks)
	r := new(result)
	if d.Table != nil {
		lines := tableLines(d.Table.Columns, d.Table.Rows)
		r.header, r.lines, r.note = lines[0], lines[1:], d.Note
	} else {
		r.lines = strings.Split(strings.TrimSuffix(render.Screen{}.Display(d), "\n"), "\n")
	}
	all := strings.Join(r.lines, "\n")
	updates := func(c ferrule.Change) bool { return c.Action == "update" && strings.Contains(text, changeLine(c)) }
	if strings.Contains(text, all) || d.Diff != nil && !slices.ContainsFunc(d.Diff, func(c ferrule.Change) bool { return !updates(c) }) {
		return nil
	}
	r.bytes = len(all)
	return r
}

// results are what one session can still page through. Pages come from the one
// reading of NetBox, so rows cannot shift between them.
type results struct {
	mu   sync.Mutex
	last int
	kept []*result
}

type resultsKey struct{}

func resultsOf(call *ferrule.Call) *results {
	return ferrule.Scoped(call.Scope, resultsKey{}, func() *results { return new(results) })
}

func (rs *results) keep(r *result) (id int) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.last++
	r.id = rs.last
	kept, bytes := []*result{r}, r.bytes
	for _, older := range rs.kept {
		if bytes += older.bytes; bytes <= keptBytes && len(kept) < keptResults {
			kept = append(kept, older)
		}
	}
	rs.kept = kept
	return r.id
}

func (rs *results) find(id int) (*result, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if i := slices.IndexFunc(rs.kept, func(r *result) bool { return r.id == id }); i >= 0 {
		return rs.kept[i], nil
	}
	return nil, fmt.Errorf("result %d is not among this session's latest: run its tool again", id)
}

type pageInput struct {
	Result int `json:"result"`
	Offset int `json:"offset,omitempty" jsonschema:"Rows to skip"`
	Limit  int `json:"limit,omitempty" jsonschema:"200 by default"`
}

func pageTool() *ferrule.Tool {
	tool := ferrule.NewTool(pageName, "Read more of an earlier result.", func(ctx context.Context, in pageInput) (string, error) {
		r, err := resultsOf(ferrule.CallFrom(ctx)).find(in.Result)
		if err != nil {
			return "", err
		}
		if in.Offset < 0 || in.Offset >= len(r.lines) {
			return "", fmt.Errorf("result %d has %d %s, so the offset is from 0 to %d", r.id, len(r.lines), r.unit(), len(r.lines)-1)
		}
		if in.Limit <= 0 {
			in.Limit = maxPreviewRows
		}
		end, room := in.Offset, pageBytes
		for ; end < len(r.lines) && end-in.Offset < in.Limit && room > 0; end++ {
			room -= len(r.lines[end]) + 1
		}
		next := ", the last"
		if end < len(r.lines) {
			next = fmt.Sprintf(". Continue from offset %d", end)
		}
		status := strings.TrimSpace(fmt.Sprintf("These are %s %d to %d of %d%s. %s", r.unit(), in.Offset+1, end, len(r.lines), next, r.note))
		return strings.TrimSpace(status+"\n"+r.header) + "\n" + strings.Join(r.lines[in.Offset:end], "\n"), nil
	})
	tool.ReadOnly = true
	return tool
}
