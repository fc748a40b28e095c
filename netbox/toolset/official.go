package toolset

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/rest"
)

// These four tools take the arguments of NetBox Labs' MCP server and answer in
// its shape, so that prompts and programs written for it keep working.

const (
	officialCategory = "generic REST"
	officialLimit    = 5

	typeSchema   = `"object_type":{"type":"string","description":"Such as dcim.device, ipam.ipaddress or circuits.circuit"}`
	fieldsSchema = `"fields":{"type":["array","null"],"items":{"type":"string"},"description":"Name only what you need: whole objects are large"}`
	limitSchema  = `"limit":{"type":"integer","minimum":1,"maximum":100,"default":5}`
	briefSchema  = `"brief":{"type":"boolean"}`
)

// officialInput holds the arguments of all four.
type officialInput struct {
	ObjectType  string      `json:"object_type"`
	ObjectTypes []string    `json:"object_types"`
	ObjectID    json.Number `json:"object_id"`
	Query       string
	Filters     map[string]any
	Fields      []string
	Brief       bool
	Limit       int
	Offset      int
	Ordering    any
}

func (s *Toolset) officialTools() []*ferrule.Tool {
	tool := func(name, description, properties, required string, run func(context.Context, *officialInput) (ferrule.Output, error)) *ferrule.Tool {
		return &ferrule.Tool{
			Name: name, Description: description, ReadOnly: true, Deferred: true, Category: officialCategory,
			// A filter put beside "filters" must not be dropped in silence.
			Schema: json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`),
			Run: func(ctx context.Context, call *ferrule.Call) (ferrule.Output, error) {
				in := new(officialInput)
				if err := decode(call.Input, in); err != nil {
					return ferrule.Output{}, err
				}
				return run(ctx, in)
			},
		}
	}
	return []*ferrule.Tool{
		tool("netbox_get_objects",
			`Get a page of objects of one type as JSON: {count, next, previous, results}. Filters are NetBox's own, such as {"site": "slug", "name__ic": "sw", "id": [1, 2]}; a wrong one is refused with the right spelling. To join, count or compare, use netbox_sql.`,
			typeSchema+`,"filters":{"type":"object"},`+fieldsSchema+","+briefSchema+","+limitSchema+
				`,"offset":{"type":"integer","minimum":0},"ordering":{"type":["string","array","null"],"items":{"type":"string"},"description":"Such as name or -id"}`,
			`"object_type"`, s.getObjects),
		tool("netbox_get_object_by_id", "Get one object as JSON.",
			typeSchema+`,"object_id":{"type":"integer"},`+fieldsSchema+","+briefSchema,
			`"object_type","object_id"`, s.getObject),
		tool("netbox_get_changelogs",
			"Get a page of raw changelog records as JSON, newest first. Filters include user, action, changed_object_type, changed_object_id, time_after, time_before, q, limit and offset. netbox_history gives just the differences.",
			`"filters":{"type":"object"}`, "", s.getChangelogs),
		tool("netbox_search_objects", "Search as netbox_search does, and get JSON: a list of objects for each type.",
			`"query":{"type":"string"},"object_types":{"type":["array","null"],"items":{"type":"string"}},`+fieldsSchema+","+limitSchema,
			`"query"`, s.searchObjects),
	}
}

// args merges the arguments with the filters, which may hold some of the same.
func (in *officialInput) args(limit int) map[string]any {
	args := map[string]any{"limit": limit}
	maps.Copy(args, in.Filters)
	if in.Limit > 0 {
		args["limit"] = in.Limit
	}
	if in.Offset > 0 {
		args["offset"] = in.Offset
	}
	if len(in.Fields) > 0 {
		args["fields"] = in.Fields
	}
	if in.Brief {
		args["brief"] = true
	}
	if in.Ordering != nil {
		args["ordering"] = in.Ordering
	}
	return args
}

func (s *Toolset) getObjects(ctx context.Context, in *officialInput) (ferrule.Output, error) {
	return s.readJSON(ctx, rest.List, in.ObjectType, in.args(officialLimit))
}

func (s *Toolset) getChangelogs(ctx context.Context, in *officialInput) (ferrule.Output, error) {
	const netboxDefault = 50
	return s.readJSON(ctx, rest.List, changesTable, in.args(netboxDefault))
}

func (s *Toolset) getObject(ctx context.Context, in *officialInput) (ferrule.Output, error) {
	args := in.args(1)
	args["id"] = in.ObjectID
	return s.readJSON(ctx, rest.Detail, in.ObjectType, args)
}

func (s *Toolset) readJSON(ctx context.Context, endpoint func(*netbox.Catalog, *netbox.Table) *rest.Endpoint, objectType string, args map[string]any) (ferrule.Output, error) {
	r, err := s.read(ctx, args, func(cat *netbox.Catalog) (*rest.Endpoint, error) {
		t, err := cat.TableOf(objectType)
		if err != nil {
			return nil, err
		}
		return endpoint(cat, t), nil
	})
	if err != nil {
		return ferrule.Output{}, err
	}
	if r.Single {
		return jsonOutput(r.Items[0], r.Display())
	}
	orNull := func(link string) any {
		if link == "" {
			return nil
		}
		return link
	}
	return jsonOutput(struct {
		Count    int   `json:"count"`
		Next     any   `json:"next"`
		Previous any   `json:"previous"`
		Results  []any `json:"results"`
	}{r.Total, orNull(r.Next), orNull(r.Previous), r.Items}, r.Display())
}

func (s *Toolset) searchObjects(ctx context.Context, in *officialInput) (ferrule.Output, error) {
	found, err := s.search(ctx, search{text: in.Query, types: in.ObjectTypes, limit: cmp.Or(in.Limit, officialLimit), fields: in.Fields})
	if err != nil {
		return ferrule.Output{}, err
	}
	byType := map[string][]netbox.Object{}
	for _, m := range found.matches {
		if m.err == nil {
			byType[m.table.ObjectType] = append([]netbox.Object{}, m.objects...)
		}
	}
	out, err := jsonOutput(byType, found.display())
	if err == nil && !found.complete() {
		// The shape has no place for totals and failures, so they follow it.
		out.Blocks = append(out.Blocks, llm.Text(out.Display.Note))
	}
	return out, err
}

func jsonOutput(v any, d *ferrule.Display) (ferrule.Output, error) {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return ferrule.Output{}, err
	}
	return ferrule.Output{Blocks: []llm.Block{llm.Text(text.String())}, Display: d}, nil
}
