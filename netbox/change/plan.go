package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

// What an op does.
const (
	create = "create"
	update = "update"
	remove = "delete"
	find   = "find" // only learns the id of something that NetBox made from a template
)

// An op is what a plan does to one object. Ops are frozen: they hold ids and
// values, never a name or a query whose meaning could move after the review.
type op struct {
	Action string `json:"action"`
	key
	Label   string   `json:"label"`
	Set     state    `json:"set,omitempty"`
	Before  *object  `json:"before,omitempty"` // as reviewed; nil if it does not exist yet
	Fallout *fallout `json:"fallout,omitempty"`
	Pool    *pool    `json:"pool,omitempty"`

	add, drop state  // list items, until [server.inspect] folds them into Set
	origin    string // the step, for errors
	note      string // for the review
}

// A planner turns the steps of one set into ops.
type planner struct {
	*server
	ops       []*op
	objects   int
	names     map[string]*op // by "$name"; nil for a step that failed
	named     map[[2]string][]*object
	seen      map[key]*object
	spellings map[string][]string
}

// Propose checks a set against the catalog and live NetBox, and writes nothing.
// It reports all the problems that it finds, in an error that matches [ErrInvalid].
func (e *Editor) Propose(ctx context.Context, set *Set) (*Plan, error) {
	s, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	var steps []Step
	if err := recode(set.Steps, &steps); err != nil {
		return nil, invalidError{err}
	}
	if len(steps) == 0 {
		return nil, invalidf("the change set has no steps")
	}
	p := &planner{server: s, names: map[string]*op{}, named: map[[2]string][]*object{}, spellings: map[string][]string{}}
	if err := p.fetchTargets(ctx, steps); err != nil {
		return nil, err
	}
	var problems []string
	for i, step := range steps {
		origin := fmt.Sprint("step ", i+1)
		if line := set.Steps[i].line; line > 0 {
			origin += fmt.Sprintf(" (line %d)", line)
		}
		err := p.step(ctx, step, origin)
		if err != nil && (!errors.Is(err, ErrInvalid) || errors.Is(err, ErrTooMany)) {
			return nil, fmt.Errorf("%s: %w", origin, err)
		} else if err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				problems = append(problems, origin+": "+line)
			}
		}
	}
	if len(problems) > 0 {
		return nil, invalidf("%s", listed(problems, maxListed, "\n"))
	}
	live, err := s.read(ctx, keysOf(p.ops))
	if err != nil {
		return nil, err
	}
	ops, err := s.inspect(ctx, p.ops, live)
	if err != nil {
		return nil, err
	}
	note := ""
	if same := len(p.ops) - len(ops); same > 0 {
		note = fmt.Sprintf("%d left out: already as asked, or deleted by another step.", same)
	}
	return s.newPlan(s.newRecord(cmp.Or(set.Title, titleOf(ops)), ops), note), nil
}

// titleOf names an untitled set by what it does, so that it can be told from
// others in the journal and in NetBox's changelog.
func titleOf(ops []*op) string {
	var parts []string
	for _, o := range ops {
		if part := o.Action + " " + o.Table; o.Action != find && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	title := cmp.Or(listed(parts, 3, ", "), "change NetBox")
	return strings.ToUpper(title[:1]) + title[1:]
}

// ErrTooMany matches the error for a set over [Editor.MaxObjects].
var ErrTooMany error = invalidError{errors.New("too many objects")}

func (p *planner) count(n int) error {
	limit := cmp.Or(p.MaxObjects, DefaultMaxObjects)
	if p.objects += n; p.objects > limit {
		return fmt.Errorf("%w: the set reaches %d, and the limit is %d", ErrTooMany, p.objects, limit)
	}
	return nil
}

// fetchTargets saves a request for each name in a long set.
func (p *planner) fetchTargets(ctx context.Context, steps []Step) error {
	names, total := map[*netbox.Table][]string{}, 0
	for _, step := range steps {
		targets := asList(step.Target)
		total += max(len(targets)+len(step.IDs), 1)
		if t, err := p.table(cmp.Or(step.Update, step.Delete)); err == nil {
			for _, target := range targets {
				if name, ok := target.(string); ok && !strings.HasPrefix(name, "$") {
					names[t] = append(names[t], strings.TrimSpace(name))
				}
			}
		}
	}
	if err := p.count(total); err != nil {
		return err
	}
	p.objects, p.seen = 0, map[key]*object{}
	for t, names := range names {
		if err := p.fetchNames(ctx, t, names); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) add(o *op) *op {
	if o.ID == 0 {
		o.ID = -int64(len(p.ops) + 1)
	}
	p.ops = append(p.ops, o)
	return o
}

func (p *planner) step(ctx context.Context, step Step, origin string) error {
	name := "$" + strings.TrimPrefix(step.As, "$")
	if _, taken := p.names[name]; taken {
		return invalidf("an earlier step already has as: %s", step.As)
	}
	var made *op
	if step.As != "" {
		defer func() { p.names[name] = made }()
	}
	action, err := step.action()
	if err != nil {
		return err
	}
	t, err := p.table(cmp.Or(step.Create, step.Update, step.Delete, step.Allocate))
	if err != nil {
		return err
	}
	if !slices.Contains(t.Methods, methods[action]) {
		return invalidf("NetBox cannot %s %s", action, t.Name)
	}
	fs := fieldsOf(t)
	o := op{Action: action, key: key{Table: t.Name}, origin: origin}
	var errs [4]error
	o.Set, errs[0] = p.values(ctx, fs, step.Set)
	o.add, errs[1] = p.listValues(ctx, fs, step.Add)
	o.drop, errs[2] = p.listValues(ctx, fs, step.Remove)
	var targets []ref
	if action != create {
		targets, errs[3] = p.targets(ctx, t, step)
	}
	for _, err := range errs {
		if err != nil && !errors.Is(err, ErrInvalid) {
			return err
		}
	}
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if action == create {
		made, err = p.create(ctx, fs, &o, step)
		return err
	}
	for _, target := range targets {
		if action == remove && target.id < 0 {
			return invalidf("%s is created by this set, so leave it out instead", target.label)
		}
		each := o
		each.ID, each.Label = target.id, target.label
		p.add(&each)
	}
	return p.count(len(targets))
}

var methods = map[string]string{create: "POST", update: "PATCH", remove: "DELETE"}

// action refuses keys that the step would not use, since ignoring one could
// widen what it does.
func (s Step) action() (string, error) {
	given := func(conditions ...bool) int {
		return len(slices.DeleteFunc(conditions, func(c bool) bool { return !c }))
	}
	selectors := given(s.Target != nil, s.IDs != nil, s.SQL != "")
	lists := len(s.Add) + len(s.Remove)
	switch {
	case given(s.Create != "", s.Update != "", s.Delete != "", s.Allocate != "") != 1:
		return "", invalidf("give a table in exactly one of create, update, delete and allocate")
	case s.Allocate == "" && (s.From != nil || s.Length != 0):
		return "", invalidf("from and length belong to allocate")
	case s.Create != "" || s.Allocate != "":
		if selectors+lists > 0 {
			return "", invalidf("a new object takes set, and no target, ids, sql, add or remove")
		}
		return create, nil
	case selectors != 1:
		return "", invalidf("choose the objects with exactly one of target, ids and sql")
	case s.As != "":
		return "", invalidf("as belongs to create and allocate")
	case s.Delete != "" && len(s.Set)+lists > 0:
		return "", invalidf("a delete takes no set, add or remove")
	case s.Delete != "":
		return remove, nil
	case len(s.Set)+lists == 0:
		return "", invalidf("an update needs set, add or remove")
	}
	return update, nil
}

func (p *planner) listValues(ctx context.Context, fs fields, given map[string]any) (state, error) {
	for name := range given {
		if f, ok := fs.get(name); ok && f.Kind != netbox.KindList {
			return nil, invalidf("%s is not a list, so it belongs under set", name)
		}
	}
	return p.values(ctx, fs, given)
}

func (p *planner) create(ctx context.Context, fs fields, o *op, step Step) (*op, error) {
	if step.Allocate != "" {
		if err := p.allocate(ctx, o, step); err != nil {
			return nil, err
		}
	}
	var missing []string
	for _, in := range fs.table.Inputs {
		if _, ok := o.Set[in.Name]; in.Required && !ok {
			missing = append(missing, in.Name)
		}
	}
	if missing != nil {
		return nil, invalidf("creating %s needs %s", fs.table.Name, strings.Join(missing, ", "))
	}
	for _, name := range slices.Concat(nameFields, []string{"label"}) {
		if v := o.Set[name]; name != "slug" {
			o.Label = cmp.Or(o.Label, v.String())
		}
	}
	o.Label = cmp.Or(o.Label, "of "+o.origin)
	return p.add(o), p.count(1)
}

func (p *planner) targets(ctx context.Context, t *netbox.Table, step Step) (targets []ref, err error) {
	ids := step.IDs
	if step.SQL != "" {
		if ids, err = p.selectIDs(ctx, t, step.SQL); err != nil {
			return nil, err
		}
	}
	for _, id := range ids {
		if id <= 0 {
			return nil, invalidf("%d is not an id", id)
		}
		targets = append(targets, ref{id: id}) // inspect reads them all at once
	}
	for _, raw := range asList(step.Target) {
		target, err := p.object(ctx, t, raw)
		if err != nil {
			return nil, fmt.Errorf("target: %w", err)
		}
		targets = append(targets, target)
	}
	if len(targets) == 0 {
		return nil, invalidf("it chooses no %s", t.Name)
	}
	seen := map[int64]bool{}
	return slices.DeleteFunc(targets, func(r ref) bool {
		twice := seen[r.id]
		seen[r.id] = true
		return twice
	}), nil
}

func (p *planner) selectIDs(ctx context.Context, t *netbox.Table, sql string) (ids []int64, _ error) {
	result, err := p.DB.Query(ctx, sql, &query.Options{Links: true})
	if _, ok := errors.AsType[*query.StatementError](err); ok {
		return nil, invalidf("sql: %w", err)
	} else if err != nil {
		return nil, err
	}
	if len(result.Columns) != 1 {
		return nil, invalidf("sql: select one column, the id of %s", t.Name)
	}
	for i, row := range result.Rows {
		id, ok := row[0].(int64)
		if !ok {
			return nil, invalidf("sql: row %d is not an id", i+1)
		}
		// Every table has an id 7, so only its link shows which one was selected.
		if i < len(result.Links) && len(result.Links[i]) > 0 {
			if link := result.Links[i][0]; link != "" && link != t.Link(p.client.URL(), id) {
				return nil, invalidf("sql: it selects the ids of another table, not of %s", t.Name)
			}
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func keysOf(ops []*op) []key {
	keys := make([]key, len(ops))
	for i, o := range ops {
		keys[i] = o.key
	}
	return keys
}
