package permission

import (
	"fmt"
	"slices"
	"strings"
)

// An act is one thing that a call does. A call runs only if each of its acts may.
type act struct {
	kind    kind
	target  string // a path, a host, a tool's name or a command as written
	unknown bool   // the target is known only at run time
	implied bool   // deny and ask rules see it, but it needs no approval of its own

	paths   []string // read, write: the path as written and with links followed
	tree    bool     // read, write: and everything below it
	removes bool     // write: the path goes away

	command // run
}

type kind int

const (
	use kind = iota // a call that says no more about itself than its tool's name
	read
	write
	fetch
	run
)

func (a act) String() string {
	switch a.kind {
	case read:
		return "reading " + a.target
	case write:
		return "changing " + a.target
	case fetch:
		return "contacting " + a.target
	case run:
		return "running `" + a.target + "`"
	default:
		return "using " + a.target
	}
}

// A match is a rule's answer about an act that may not be fully known.
type match int

const (
	no match = iota
	maybe
	yes
)

func matchIf(ok bool) match {
	if ok {
		return yes
	}
	return no
}

// A check is one request being decided under one policy.
type check struct {
	policy Policy
	req    Request
	dirs   []string // absolute
	acts   []act
}

func newCheck(p Policy, req Request) *check {
	c := &check{policy: p, req: req, dirs: p.WorkingDirs()}
	if req.Command != "" {
		c.acts = shellActs(req.Command, c.dirs[0])
	}
	for _, path := range req.Writes {
		c.acts = append(c.acts, fileAct(write, c.dirs[0], path))
	}
	if len(c.acts) == 0 && !req.ReadOnly {
		c.acts = append(c.acts, act{kind: use, target: req.Tool})
	}
	for _, path := range req.Reads {
		c.acts = append(c.acts, fileAct(read, c.dirs[0], path))
	}
	if host := hostOf(req.URL); host != "" {
		c.acts = append(c.acts, act{kind: fetch, target: host})
	} else if req.URL != "" {
		c.acts = append(c.acts, act{kind: fetch, target: req.URL, unknown: true})
	}
	return c
}

// decide applies the steps in order; the first that has an answer gives it.
func (c *check) decide() Verdict {
	denyReason, denied := c.restricted(c.policy.Deny)
	if denied == yes {
		return Verdict{Effect: Deny, Reason: denyReason + " denies it"}
	}
	if c.policy.Mode == Plan {
		if a, ok := c.find(act.changes); ok {
			return Verdict{Effect: Deny, Reason: fmt.Sprintf("%v is not read-only, and the permission mode is plan", a)}
		}
	}
	if denied == maybe {
		return Verdict{Reason: denyReason + " may apply"}
	}
	if reason, m := c.restricted(c.policy.Ask); m != no {
		return Verdict{Reason: reason + " asks for approval"}
	}
	if a, ok := c.find(c.removesVital); ok {
		return Verdict{Reason: fmt.Sprintf("removing %s always needs approval", a.target)}
	}
	if c.policy.Mode == Bypass {
		return Verdict{Effect: Allow}
	}
	if a, ok := c.find(c.writesProtected); ok {
		return Verdict{Reason: fmt.Sprintf("%v always needs approval, because it can change what programs run", a)}
	}
	if c.req.PreApproved || slices.ContainsFunc(c.policy.Allow, c.allowsCall) {
		return Verdict{Effect: Allow}
	}
	open := slices.DeleteFunc(slices.Clone(c.acts), c.approved)
	if len(open) == 0 {
		return Verdict{Effect: Allow}
	}
	return Verdict{Reason: fmt.Sprintf("%v needs approval", open[0]), Suggest: c.suggest(open)}
}

// find returns the first act, or file of a command, that satisfies f.
func (c *check) find(f func(act) bool) (act, bool) {
	for _, a := range c.acts {
		if f(a) {
			return a, true
		}
		if i := slices.IndexFunc(a.files, f); i >= 0 {
			return a.files[i], true
		}
	}
	return act{}, false
}

func (a act) changes() bool {
	return !a.implied && (a.kind == use || a.kind == write || a.kind == run && a.class != readsFiles)
}

// restricted returns the strongest match among deny or ask rules, and the start of a sentence about it.
func (c *check) restricted(rules []Rule) (reason string, strongest match) {
	for _, r := range rules {
		if r.names(c.req.Tool) && (r.Spec == "" || c.matchesSubject(r) || r.matchesParam(c.req.Input)) {
			return fmt.Sprintf("using %s: the rule %v", c.req.Tool, r), yes
		}
		restricts := c.restriction(r)
		_, certain := c.find(func(a act) bool {
			if m := restricts(a); m > strongest {
				reason, strongest = fmt.Sprintf("%v: the rule %v", a, r), m
			}
			return strongest == yes
		})
		if certain {
			break
		}
	}
	return reason, strongest
}

// restriction returns how a deny or ask rule applies to acts.
func (c *check) restriction(r Rule) func(act) match {
	kind := r.kind()
	if kind == use || r.Spec == "" && !r.governsFiles() {
		return func(act) match { return no }
	}
	var pattern pathPattern
	if kind == read || kind == write {
		pattern = r.pathPattern(c.dirs[0], true)
	}
	return func(a act) match {
		switch {
		case a.kind == run && a.unknown && kind != fetch:
			return maybe
		case a.kind != kind && (kind != read || a.kind != write): // what may not be read may not be changed
			return no
		case a.unknown:
			return max(maybe, matchIf(r.Spec == ""))
		case kind == run:
			return a.restrictedBy(r.Spec)
		case kind == fetch:
			return matchIf(r.matchesHost(a.target))
		default:
			return pattern.touches(a)
		}
	}
}

// governsFiles reports whether the rule is about files whichever tool touches them.
func (r Rule) governsFiles() bool { return r.Tool == "Read" || r.Tool == "Edit" }

func (c *check) matchesSubject(r Rule) bool {
	return c.req.Subject != "" && matchCommand(r.Spec, c.req.Subject)
}

// allowsCall reports whether an allow rule approves the call as a whole.
func (c *check) allowsCall(r Rule) bool {
	if !r.names(c.req.Tool) {
		return false
	}
	if r.Spec == "" && (r.kind() == read || r.kind() == write) {
		return all(c.acts, c.inWorkingDirs)
	}
	return r.Spec == "" || c.matchesSubject(r) ||
		r.kind() == run && isExact(r.Spec) && wildcard(r.Spec, strings.TrimSpace(c.req.Command))
}

// approved reports whether the mode or an allow rule lets one act through.
func (c *check) approved(a act) bool {
	switch {
	case a.implied:
		return true
	case a.unknown:
		return false
	case slices.ContainsFunc(c.policy.Allow, func(r Rule) bool { return c.allows(r, a) }):
		return true
	case a.kind == read, a.kind == write && c.policy.Mode == AcceptEdits:
		return c.inWorkingDirs(a)
	case a.class == readsFiles, a.class == editsFiles && c.policy.Mode == AcceptEdits:
		return all(a.files, c.approved)
	}
	return false
}

func (c *check) allows(r Rule, a act) bool {
	if r.kind() != a.kind || !r.governsFiles() && !r.names(c.req.Tool) {
		return false
	}
	switch a.kind {
	case read, write:
		if r.Spec == "" {
			return c.inWorkingDirs(a)
		}
		return all(a.paths, r.pathPattern(c.dirs[0], false).matches)
	case fetch:
		return r.matchesHost(a.target)
	case run:
		return a.allowedBy(r.Spec)
	default:
		return false
	}
}

// suggest returns the narrowest allow rules that approve the open acts.
func (c *check) suggest(open []act) []Rule {
	var rules []Rule
	for _, a := range open {
		switch {
		case c.req.Command != "":
			rules = append(rules, Rule{Tool: "Bash", Spec: strings.ReplaceAll(strings.TrimSpace(c.req.Command), "*", `\*`)})
		case a.kind == read || a.kind == write:
			rules = append(rules, exactPathRule(a))
		case a.kind == fetch:
			rules = append(rules, Rule{Tool: "WebFetch", Spec: "domain:" + a.target})
		default:
			rules = append(rules, Rule{Tool: c.req.Tool, Spec: strings.ReplaceAll(c.req.Subject, "*", `\*`)})
		}
	}
	// Some calls have no rule of their own, such as a command that ends in ":*" or a bad URL.
	trial := *c
	rules = slices.Compact(rules)
	trial.policy = Policy{Allow: rules}
	for _, r := range rules {
		if parsed, err := ParseRule(r.String()); err != nil || parsed != r || c.req.Command != "" && r.Spec == "" {
			return nil
		}
	}
	if trial.policy.Validate() != nil || !slices.ContainsFunc(trial.policy.Allow, trial.allowsCall) && !all(open, trial.approved) {
		return nil
	}
	return trial.policy.Allow
}

func all[T any](items []T, f func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !f(item) })
}
