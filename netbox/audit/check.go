// Package audit finds mistakes in NetBox. A check is a commented SQL file, and
// each row that it returns is a finding.
package audit

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
	"github.com/ferrule/ferrule/internal/textfile"
)

//go:embed checks/*.sql
var builtin embed.FS

// A Check is one SELECT that should return no rows.
type Check struct {
	Name  string // of its file, without .sql
	Title string // its first line of comment, or else its name
	About string // the rest of its opening comment
	SQL   string
}

// Builtin returns the checks that come with Ferrule, sorted by name.
func Builtin() []Check {
	files, _ := builtin.ReadDir("checks") // embedded, so neither read can fail
	checks := make([]Check, len(files))
	for i, f := range files {
		text, _ := builtin.ReadFile("checks/" + f.Name())
		checks[i] = parse(f.Name(), string(text))
	}
	return checks
}

// Load returns the built-in checks and those in dirs, sorted by name. A file
// replaces an earlier check of the same name.
func Load(dirs ...string) ([]Check, error) {
	checks := Builtin()
	for _, dir := range dirs {
		files, err := os.ReadDir(dir)
		if err != nil {
			return nil, fmt.Errorf("read checks: %w", err)
		}
		files = slices.DeleteFunc(files, func(f os.DirEntry) bool {
			return f.IsDir() || strings.HasPrefix(f.Name(), ".") || !strings.EqualFold(filepath.Ext(f.Name()), ".sql")
		})
		if len(files) == 0 {
			return nil, fmt.Errorf("read checks: %s has no .sql files", dir)
		}
		for _, f := range files {
			text, err := textfile.Read(filepath.Join(dir, f.Name()))
			if err != nil {
				return nil, fmt.Errorf("read checks: %w", err)
			}
			check := parse(f.Name(), text)
			checks = append(slices.DeleteFunc(checks, func(c Check) bool { return sameName(c.Name, check.Name) }), check)
		}
	}
	slices.SortFunc(checks, func(a, b Check) int { return strings.Compare(a.Name, b.Name) })
	return checks, nil
}

func parse(file, text string) Check {
	c := Check{Name: strings.TrimSuffix(file, filepath.Ext(file)), SQL: text}
	var comment []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), "--")
		if !ok {
			break
		}
		if strings.Trim(rest, "-= \t") != "" {
			comment = append(comment, strings.TrimSpace(rest))
		}
	}
	c.Title = c.Name
	if len(comment) > 0 {
		c.Title, c.About = comment[0], strings.Join(comment[1:], " ")
	}
	return c
}

func sameName(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", "_"), strings.ReplaceAll(b, "-", "_"))
}

// Choose returns the checks that only names, or all if it is empty, without
// those that skip names. An unknown name is an error, and so is choosing none.
func Choose(checks []Check, only, skip []string) ([]Check, error) {
	has := func(names []string, name string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return sameName(n, name) })
	}
	var known []string
	var chosen []Check
	for _, c := range checks {
		known = append(known, c.Name)
		if (len(only) == 0 || has(only, c.Name)) && !has(skip, c.Name) {
			chosen = append(chosen, c)
		}
	}
	for _, name := range slices.Concat(only, skip) {
		if has(known, name) {
			continue
		}
		if hint := suggest.Hint(name, known); hint != "" {
			return nil, fmt.Errorf("no check %q%s", name, hint)
		}
		return nil, fmt.Errorf("no check %q: there are %s", name, strings.Join(known, ", "))
	}
	if len(chosen) == 0 {
		return nil, errors.New("every check is skipped")
	}
	return chosen, nil
}
