package netbox

import (
	"fmt"
	"slices"

	"github.com/ferrule/ferrule/internal/suggest"
)

// TableOf finds the table for an object type such as "dcim.device". It also
// takes a table's name or path, and a plugin's model under the plugin's own
// label. The error names the nearest type.
func (c *Catalog) TableOf(objectType string) (*Table, error) {
	loose := squash(objectType)
	var types []string
	var models []*Table
	for _, t := range c.Tables {
		if loose == squash(t.ObjectType) || loose == squash(t.Name) || loose == squash(t.Path) {
			return t, nil
		}
		if c.holds(t, objectType) {
			models = append(models, t)
		}
		types = append(types, t.ObjectType)
	}
	if len(models) == 1 {
		return models[0], nil
	}
	hint := suggest.Hint(objectType, types)
	if i := slices.IndexFunc(c.Tables, func(t *Table) bool { return squash(t.App())+loose == squash(t.ObjectType) }); i >= 0 {
		hint = suggest.Hint(types[i], types[i:i+1])
	}
	return nil, fmt.Errorf("no object type %q%s", objectType, hint)
}
