package toolset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/rest"
)

// maxCellBytes bounds one value in a page of rows.
const maxCellBytes = 1000

// apiTools returns the tools that go beyond SQL without a model of the network:
// search, history, the official server's four, and one for each operation.
func (s *Toolset) apiTools(cat *netbox.Catalog) []*ferrule.Tool {
	tools := append([]*ferrule.Tool{s.searchTool(), s.historyTool()}, s.officialTools()...)
	for _, e := range rest.Endpoints(cat) {
		tools = append(tools, &ferrule.Tool{
			Name: ToolName(e), Description: e.Description(), Schema: e.Schema(),
			ReadOnly: true, Deferred: true, Category: e.Category(),
			Run: func(ctx context.Context, call *ferrule.Call) (ferrule.Output, error) {
				var args map[string]any
				if err := decode(call.Input, &args); err != nil {
					return ferrule.Output{}, err
				}
				result, err := s.read(ctx, args, func(*netbox.Catalog) (*rest.Endpoint, error) { return e, nil })
				if err != nil {
					return ferrule.Output{}, err
				}
				return whole(result.Display()), nil
			},
		})
	}
	return tools
}

// ToolName returns the name of the tool that is generated for an endpoint.
func ToolName(e *rest.Endpoint) string { return fmt.Sprintf("%.128s", "netbox_"+e.Name()) }

// read calls the endpoint that choose picks, as the caller.
func (s *Toolset) read(ctx context.Context, args map[string]any, choose func(*netbox.Catalog) (*rest.Endpoint, error)) (*rest.Result, error) {
	db, cat, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	if db.Client() == nil {
		return nil, errors.New("this tool needs live NetBox, and this is a snapshot: use netbox_sql, netbox_search or netbox_history")
	}
	e, err := choose(cat)
	if err != nil {
		return nil, err
	}
	return e.Read(ctx, db.Client(), args)
}

// decode keeps numbers as they were written, since ids outgrow a float.
func decode(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec.Decode(v)
}

// whole gives the model every row of a short table, after the note that sums it up.
func whole(d *ferrule.Display) ferrule.Output {
	text := d.Note
	if len(d.Table.Rows) > 0 {
		text += "\n" + strings.Join(tableLines(d.Table.Columns, d.Table.Rows), "\n")
	}
	return ferrule.Output{Blocks: []llm.Block{llm.Text(text)}, Display: d}
}

// tableLines returns a header, then a line for each row.
func tableLines(columns []string, rows [][]any) []string {
	lines := []string{rowLine(columns, maxCellBytes)}
	for _, row := range rows {
		lines = append(lines, rowLine(row, maxCellBytes))
	}
	return lines
}

func rowLine[T any](row []T, cellBytes int) string {
	cells := make([]string, len(row))
	for i, v := range row {
		cells[i] = cell(v, cellBytes)
	}
	return strings.Join(cells, "|")
}
