package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/rest"
	"github.com/ferrule/ferrule/netbox/toolset"
)

func (a *app) netboxToolsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tools [WORD...]",
		Short: "List the agent's tools and how much of NetBox's API they cover",
		Long:  "List the agent's tools and how much of NetBox's API they cover.\nWith words, search the tools as the model does. With a tool's name, show its definition.",
		Example: `  ferrule netbox tools power feeds
  ferrule netbox tools netbox_dcim_devices_list
  ferrule netbox tools netbox_search --call '{"query": "10.0.64"}'`,
	}
	format := addFormatFlag(cmd)
	input := cmd.Flags().String("call", "", "run the named tool with these `JSON` arguments")
	a.addNetBoxFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		db, err := a.openNetBox()
		if err != nil {
			return err
		}
		tools, err := toolset.New(db).Tools(cmd.Context(), ferrule.Principal{})
		if err != nil {
			return netboxError(err)
		}
		cat, err := db.Catalog(cmd.Context())
		if err != nil {
			return netboxError(err)
		}
		var names []string
		for _, t := range tools {
			names = append(names, t.Name)
		}
		words := strings.Join(args, " ")
		switch i := slices.Index(names, words); {
		case cmd.Flags().Changed("call") && i < 0:
			return usageErrorf("--call needs a tool's name, not %q%s", words, suggest.Hint(words, names))
		case cmd.Flags().Changed("call"):
			return a.callTool(cmd, tools[i], *input, *format)
		case i >= 0:
			_, err := fmt.Fprintln(a.stdout, render.Clean(tools[i].Description+"\n"+string(tools[i].Schema)))
			return err
		case words != "":
			return a.printTable(toolList(ferrule.SearchTools(tools, words), cat), *format)
		}
		list := toolList(tools, cat)
		list.Note = coverage(names, cat)
		return a.printTable(list, *format)
	}
	return cmd
}

func (a *app) callTool(cmd *cobra.Command, tool *ferrule.Tool, input string, format tableFormat) error {
	if !tool.ReadOnly {
		return usageErrorf("--call runs only tools that read, and %s can write", tool.Name)
	}
	out, err := tool.Invoke(cmd.Context(), ferrule.Call{Input: []byte(input)})
	switch {
	case err != nil:
		return netboxError(err)
	case out.Display != nil && out.Display.Table != nil:
		return a.printTable(out.Display, format)
	case format != "table":
		return usageErrorf("%s does not give a table, so --format does not apply", tool.Name)
	case out.Display != nil:
		_, err = fmt.Fprint(a.stdout, a.screen().Display(out.Display))
	default:
		_, err = fmt.Fprintln(a.stdout, render.Clean(llm.TextOf(out.Blocks)))
	}
	return err
}

func toolList(tools []*ferrule.Tool, cat *netbox.Catalog) *ferrule.Display {
	paths := map[string]string{}
	for _, e := range rest.Endpoints(cat) {
		paths[toolset.ToolName(e)] = "/api/" + e.Path
	}
	table := &ferrule.Table{Columns: []string{"tool", "category", "reads"}}
	for _, t := range tools {
		category := "always offered"
		if t.Deferred {
			category = t.Category
		}
		summary, _, _ := strings.Cut(t.Description, ". ")
		table.Rows = append(table.Rows, []any{t.Name, category, cmp.Or(paths[t.Name], render.Line(strings.TrimSuffix(summary, "."), 60))})
	}
	return &ferrule.Display{Table: table}
}

// coverage says how many of the schema's read operations have a tool.
func coverage(tools []string, cat *netbox.Catalog) string {
	endpoints := rest.Endpoints(cat)
	if len(endpoints) == 0 {
		return "The tools generated from NetBox's schema need live NetBox, and this is a snapshot."
	}
	var covered int
	for _, e := range endpoints {
		if slices.Contains(tools, toolset.ToolName(e)) {
			covered++
		}
	}
	return fmt.Sprintf("They cover %d of the %d read operations in NetBox %s, not counting the schema itself and users' tokens, which are never read.",
		covered, len(endpoints), cat.Version)
}
