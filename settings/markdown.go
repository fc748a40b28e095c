package settings

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule/internal/fspath"
)

// A page is a Markdown file with optional YAML front matter.
type page struct {
	path string
	keys object
	body string
}

func (r *report) readPage(path string, known ...string) (page, bool) {
	text, ok := r.read(path)
	if !ok {
		return page{}, false
	}
	return r.parsePage(path, text, known), true
}

// parsePage reads each key of the front matter on its own, which gives each its
// line, and lets one be plain text that YAML would refuse.
func (r *report) parsePage(path, text string, known []string) page {
	p := page{path: path, keys: object{}, body: strings.TrimSpace(text)}
	lines := strings.Split(text, "\n")
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	first := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if first < 0 || !isFence(lines[first]) {
		return p
	}
	length := slices.IndexFunc(lines[first+1:], isFence)
	if length < 0 {
		r.fail(&Problem{path, first + 1, "the front matter has no closing ---"})
		return p
	}
	end := first + 1 + length
	p.body = strings.TrimSpace(strings.Join(lines[end+1:], "\n"))

	for start := first + 1; start < end; {
		next := start + 1
		for next < end && (lines[next] == "" || strings.ContainsAny(lines[next][:1], " \t-#]}")) {
			next++
		}
		key, data, err := parseEntry(strings.Join(lines[start:next], "\n"))
		v := value{gjson.Parse(data), key, &document{report: r, path: path, firstLine: start + 1}}
		switch _, twice := p.keys[key]; {
		case err != nil:
			r.fail(&Problem{path, start + 1, err.Error()})
		case twice:
			v.errorf("the key is there twice, and one would be lost")
		case key != "":
			p.keys.add(key, v, known)
		}
		start = next
	}
	return p
}

// parseEntry returns a top-level key and its value as JSON. People write
// "description: Use when: ...", "argument-hint: [a] [b]" and "paths: **/*.go",
// and Claude Code takes them as the text that they look like.
func parseEntry(source string) (key, data string, err error) {
	var entry map[string]any
	if err = yaml.Unmarshal([]byte(source), &entry); err == nil && len(entry) == 0 {
		return "", "", nil // only comments
	}
	key, raw, isEntry := strings.Cut(source, ":")
	key, raw = strings.Trim(key, `"' `), strings.TrimSpace(raw)
	if !isEntry || key == "" || strings.Contains(key, "\n") || len(entry) > 1 {
		return "", "", errors.New(`want "key: value", with each key at the start of its line`)
	}
	_, isText := entry[key].(string)
	switch prose := key == "description" || key == "argument-hint" || key == "when_to_use"; {
	case prose && !isText, err != nil && raw != "" && !strings.Contains(raw, "\n") && !strings.ContainsAny(raw[:1], `["'-`):
		entry = map[string]any{key: raw}
	case err != nil:
		return "", "", errors.New(key + ": " + yaml.FormatError(err, false, false))
	}
	encoded, err := json.Marshal(entry[key])
	return key, string(encoded), err
}

// walk returns the files under dir whose names end in suffix, in order. It
// follows links, which is how people share rules between projects.
func (r *report) walk(dir, suffix string) []string {
	var (
		files []string
		visit func(dir string)
		seen  = map[string]bool{}
	)
	visit = func(dir string) {
		for _, name := range r.list(dir) {
			path := filepath.Join(dir, name)
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				if strings.HasSuffix(strings.ToLower(name), suffix) {
					files = append(files, path)
				}
			} else if target := fspath.Real(path); !seen[target] {
				seen[target] = true
				visit(path)
			}
		}
	}
	seen[fspath.Real(dir)] = true
	visit(dir)
	return files
}

// list returns the names in a folder that are not hidden.
func (r *report) list(dir string) []string {
	entries, err := os.ReadDir(dir)
	if err != nil && !absent(err) {
		r.fail(&Problem{File: dir, Message: err.Error()})
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// scanProse returns Markdown without its block comments, and the names after
// each "@" that is outside code.
func scanProse(text string) (kept string, mentions []string) {
	var (
		out       strings.Builder
		fence     string
		inComment bool
	)
	for rest := text; rest != ""; {
		line, after, _ := strings.Cut(rest, "\n")
		trimmed := strings.TrimSpace(line)
		inComment = inComment || fence == "" && strings.HasPrefix(trimmed, "<!--") && strings.Contains(rest, "-->")
		rest = after
		if inComment {
			_, tail, closed := strings.Cut(line, "-->")
			if inComment, line, trimmed = !closed, tail, strings.TrimSpace(tail); trimmed == "" {
				continue
			}
		}
		out.WriteString(line + "\n")
		switch {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
		default:
			mentions = append(mentions, mentionsIn(line)...)
		}
	}
	return strings.TrimSpace(out.String()), mentions
}

func mentionsIn(line string) []string {
	var names []string
	for i, part := range strings.Split(line, "`") {
		for word := range strings.FieldsSeq(strings.ReplaceAll(part, `\ `, "\x00")) {
			if name, ok := strings.CutPrefix(strings.TrimLeft(word, "(*"), "@"); ok && i%2 == 0 {
				name, _, _ = strings.Cut(strings.TrimRight(name, ".,;:!?)*"), "#")
				names = append(names, strings.ReplaceAll(name, "\x00", " "))
			}
		}
	}
	return names
}
