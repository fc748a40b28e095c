package agentfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Problem is something wrong with an agent, and where it is.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Field   string `json:"field,omitempty"` // such as tools[2].file
	Message string `json:"message"`         // the cause, then the remedy
	Warning bool   `json:"warning,omitempty"`
}

// String returns "file:line: field: message", with "warning:" before the field of one.
func (p Problem) String() string {
	s := p.File
	if p.Line > 0 {
		s += fmt.Sprint(":", p.Line)
	}
	if p.Warning {
		s += ": warning"
	}
	if p.Field != "" {
		s += ": " + p.Field
	}
	return s + ": " + p.Message
}

// Problems is the error that loading returns: all of them, in the order of the file.
type Problems []Problem

// Error returns one problem a line.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Errors counts the problems that are not warnings.
func (ps Problems) Errors() int {
	n := 0
	for _, p := range ps {
		if !p.Warning {
			n++
		}
	}
	return n
}

// Problem returns an error placed at a field such as "test_cases[3].input", or
// at the nearest one above it that the file has.
func (f *File) Problem(field, format string, args ...any) Problem {
	return f.report.problem(field, fmt.Sprintf(format, args...))
}

// Has reports whether the file gives a field, such as "model.name", rather than
// leaving it to its default.
func (f *File) Has(field string) bool { return f.report.has(field) }

type position struct {
	file string
	line int
}

// A report collects problems by field.
type report struct {
	positions map[string]position
	problems  Problems

	// unusable holds the fields whose value is wrong or unknown. Nothing more
	// is said of them or their parts: it would only follow from that.
	unusable map[string]bool
}

func newReport(file string) *report {
	return &report{positions: map[string]position{"": {file: file}}, unusable: map[string]bool{}}
}

func (r *report) errorf(field, format string, args ...any) {
	if r.usable(field) {
		r.problems = append(r.problems, r.problem(field, fmt.Sprintf(format, args...)))
		r.unusable[field] = true
	}
}

func (r *report) warnf(field, format string, args ...any) {
	p := r.problem(field, fmt.Sprintf(format, args...))
	p.Warning = true
	if r.usable(field) {
		r.problems = append(r.problems, p)
	}
}

func (r *report) problem(field, message string) Problem {
	at := field
	for !r.has(at) {
		at = parent(at)
	}
	return Problem{File: r.positions[at].file, Line: r.positions[at].line, Field: field, Message: message}
}

// has reports whether the file gives the field.
func (r *report) has(field string) bool {
	_, ok := r.positions[field]
	return ok
}

func (r *report) usable(field string) bool {
	for ; field != ""; field = parent(field) {
		if r.unusable[field] {
			return false
		}
	}
	return true
}

// sound reports whether the field and all of its parts are usable.
func (r *report) sound(field string) bool {
	for bad := range r.unusable {
		if strings.HasPrefix(bad, field+".") || strings.HasPrefix(bad, field+"[") {
			return false
		}
	}
	return r.usable(field)
}

// forget withdraws the problems under a field whose value has been replaced.
func (r *report) forget(field string) {
	r.problems = slices.DeleteFunc(r.problems, func(p Problem) bool {
		if parent(p.Field) != field {
			return false
		}
		delete(r.unusable, p.Field)
		return true
	})
}

func (r *report) sorted() Problems {
	ps := slices.Clone(r.problems)
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Field, b.Field))
	})
	return ps
}

func parent(field string) string { return field[:max(0, strings.LastIndexAny(field, ".["))] }

func child(field, key string) string {
	if field == "" || key == "" {
		return field + key
	}
	return field + "." + key
}

func item(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }
