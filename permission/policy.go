// Package permission decides whether a tool call may run.
//
// A tool describes a call as a [Request]: the files, shell command or address
// that it would touch. A [Policy] answers with a [Verdict]. Shell commands are
// parsed and paths are followed through links before any [Rule] is applied,
// and what cannot be worked out is asked about, never assumed harmless.
package permission

import (
	"encoding/json"
	"fmt"
	"slices"
)

// A Policy holds the rules for an agent. The zero Policy allows read-only
// calls in the process's working directory and asks about the rest.
// Its methods are safe for concurrent use.
type Policy struct {
	Mode Mode

	// Deny beats Ask, and Ask beats both Allow and the mode.
	Allow, Ask, Deny []Rule

	// Dirs are the working directories. Relative paths start from the first.
	// Empty means the process's working directory.
	Dirs []string
}

// A Request is what one call would do, as its tool describes it.
type Request struct {
	Tool     string
	Input    json.RawMessage
	ReadOnly bool // the call changes nothing; for a Command, parsing decides instead

	Command       string   // a Bash script that it runs
	Reads, Writes []string // files and folders, absolute or from the working directory
	URL           string   // an address that it contacts
	Subject       string   // the name in Agent(name) or Skill(name)

	PreApproved bool // a PreToolUse hook allowed it, which counts as an allow rule
}

// An Effect is the outcome of a check.
type Effect int

// The effects. The zero value lets nothing through unseen.
const (
	Ask Effect = iota
	Allow
	Deny
)

// String returns "ask", "allow" or "deny".
func (e Effect) String() string {
	switch e {
	case Allow:
		return "allow"
	case Deny:
		return "deny"
	default:
		return "ask"
	}
}

// A Verdict is a policy's answer to a request.
type Verdict struct {
	Effect Effect
	Reason string // why the call is denied or needs approval, for the model and the person

	// Suggest holds allow rules that would let this call through next time,
	// for an "always allow" choice. It is empty when no allow rule could.
	Suggest []Rule
}

// Check decides a request. It reads the file system to follow links and expand
// wildcards, and runs nothing.
func (p Policy) Check(r Request) Verdict {
	if err := p.Validate(); err != nil {
		return Verdict{Effect: Deny, Reason: err.Error()}
	}
	p.Mode, _ = ParseMode(string(p.Mode)) // Validate has checked it
	v := newCheck(p, r).decide()
	if v.Effect == Ask && p.Mode == DontAsk {
		return Verdict{Effect: Deny, Reason: v.Reason + ", and the permission mode is dontAsk"}
	}
	return v
}

// Validate reports an unknown mode, a malformed rule, or an allow rule of a form
// that may only deny or ask. [Policy.Check] denies every call under such a policy,
// so call Validate at start-up to say so early.
func (p Policy) Validate() error {
	if _, err := ParseMode(string(p.Mode)); err != nil {
		return err
	}
	for _, r := range slices.Concat(p.Allow, p.Ask, p.Deny) {
		if _, err := ParseRule(r.String()); err != nil {
			return err
		}
	}
	for _, r := range p.Allow {
		if r.tooWide() {
			return fmt.Errorf("allow rule %q: name the tool or MCP server; only deny and ask rules may have a wildcard there", r)
		}
		if r.Spec != "" && r.kind() == use && !r.takesSubject() {
			return fmt.Errorf("allow rule %q: only deny and ask rules may match a parameter", r)
		}
	}
	return nil
}

// Hides reports whether a deny rule covers every call of the tool,
// so that the model should not be offered it.
func (p Policy) Hides(tool string) bool {
	return slices.ContainsFunc(p.Deny, func(r Rule) bool { return r.Spec == "" && r.names(tool) })
}

// Unreadable returns a test for the files that deny and ask rules keep from
// being read, for tools that walk a folder. The test takes a clean absolute
// path, does not follow links in it, and is safe for concurrent use.
func (p Policy) Unreadable() func(path string) bool {
	cwd := p.WorkingDirs()[0]
	var patterns []pathPattern
	for _, r := range slices.Concat(p.Deny, p.Ask) {
		if r.kind() == read && (r.Spec != "" || r.Tool == "Read") {
			patterns = append(patterns, r.pathPattern(cwd, true))
		}
	}
	return func(path string) bool {
		return slices.ContainsFunc(patterns, func(pp pathPattern) bool { return pp.matches(path) })
	}
}
