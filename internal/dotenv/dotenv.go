// Package dotenv reads .env files in the dialect of python-dotenv, which
// HoloDeck projects use. Unlike in a shell, "$" is special only in ${NAME}, so
// a password that holds one stays whole.
package dotenv

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/ferrule/ferrule/internal/textfile"
)

var (
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\A(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=` +
			`(?:[ \t]*"((?:\\(?s:.)|[^"\\])*)"[ \t]*(?:#.*)?|[ \t]*'([^']*)'[ \t]*(?:#.*)?|[ \t]+#.*|[ \t]*([^'"\s].*)?)(?:\n|\z)`)
	})
	comment   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s+#.*`) })
	reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+(:-[^}]*)?\}`) })
)

// Read returns the variables in a file. A ${NAME} in a value that is not in
// single quotes comes from env, or else from a line above. Lines that cannot
// be read are named in the error, and the rest are still returned.
func Read(path string, env func(string) (string, bool)) (map[string]string, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text, env)
}

func parse(path, text string, env func(string) (string, bool)) (map[string]string, error) {
	vars := map[string]string{}
	expand := func(ref string) string {
		name, fallback, _ := strings.Cut(ref[2:len(ref)-1], ":-")
		value, _ := env(name)
		return cmp.Or(value, vars[name], fallback)
	}
	var errs []error
	for line := 1; text != ""; {
		text = strings.TrimLeft(text, " \t\u00a0")
		m := assignment().FindStringSubmatch(text)
		if m == nil {
			var skipped string
			if skipped, text, _ = strings.Cut(text, "\n"); skipped != "" && skipped[0] != '#' {
				// The line is not quoted, because it may hold a secret.
				errs = append(errs, fmt.Errorf("%s:%d: expected NAME=value, with any quotes closed", path, line))
			}
			line++
			continue
		}
		name, double, single, plain := m[1], m[2], m[3], m[4]
		value := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\\`, `\`).Replace(double) +
			strings.TrimSpace(comment().ReplaceAllString(plain, ""))
		vars[name] = single + reference().ReplaceAllStringFunc(value, expand)
		text, line = text[len(m[0]):], line+strings.Count(m[0], "\n")
	}
	return vars, errors.Join(errs...)
}
