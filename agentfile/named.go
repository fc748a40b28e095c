package agentfile

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/ferrule/ferrule/internal/suggest"
)

// readNamedFiles reads the instructions, schema and prompts that a file names.
func (l *Loader) readNamedFiles(f *File) {
	l.readInstructions(f)
	l.readResponseFormat(f)
	for name, sub := range f.Claude.Agents {
		sub.Prompt = l.textOrFile(f, "claude.agents."+name, "prompt", sub.Prompt, "prompt_file", sub.PromptFile)
		f.Claude.Agents[name] = sub
	}
	for i, tool := range f.Tools {
		if p := tool.Prompt; p != nil {
			p.Template = l.textOrFile(f, item("tools", i), "template", p.Template, "file", p.File)
		}
	}
}

// textOrFile returns the text that one of two keys gives: itself, or in a file.
func (l *Loader) textOrFile(f *File, field, textKey, text, fileKey, file string) string {
	r := f.report
	switch blank := strings.TrimSpace(text) == ""; {
	case !r.usable(child(field, textKey)) || !r.usable(child(field, fileKey)):
	case blank && file == "":
		r.errorf(child(field, textKey), "is missing; give %s or %s", textKey, fileKey)
	case !blank && file != "":
		r.errorf(child(field, fileKey), "cannot stand beside %s; keep one", textKey)
	case blank:
		var err error
		if text, err = l.readText(f, file); err != nil {
			f.unreadable(child(field, fileKey), f.Resolve(file), err)
		} else if strings.TrimSpace(text) == "" {
			r.errorf(child(field, fileKey), "%s is empty; write the text in it", file)
		}
	}
	return text
}

// unreadable reports why a file could not be read.
func (f *File) unreadable(field, path string, err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		f.report.errorf(field, "%v", err)
		return
	}
	var siblings []string
	entries, _ := os.ReadDir(filepath.Dir(path)) // with none, there is no hint
	for _, entry := range entries {
		siblings = append(siblings, entry.Name())
	}
	remedy := suggest.Hint(filepath.Base(path), siblings)
	if remedy == "" {
		remedy = "; create it, or give its path from the agent's folder"
	}
	if rel, err := filepath.Rel(f.Dir, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	f.report.errorf(field, "%s does not exist%s", path, remedy)
}

func (f *File) mustExist(field, path string) {
	if _, err := os.Stat(path); err != nil && path != "" && !strings.Contains(path, "://") {
		f.unreadable(field, path, err)
	}
}

func (l *Loader) readInstructions(f *File) {
	in := &f.Instructions
	in.Text = l.textOrFile(f, "instructions", "inline", in.Inline, "file", in.File)
	if rest, ok := strings.CutPrefix(in.Text, "---\n"); ok && in.File != "" {
		if front, body, ok := strings.Cut("\n"+rest+"\n", "\n---\n"); ok {
			n, err := parseYAML(filepath.Join(filepath.Dir(f.Path), in.File), front, f.report)
			if err != nil {
				f.report.problems = append(f.report.problems, asProblems(in.File, err)...)
			} else if n.kind == mapping || n.kind == null { // otherwise it is prose between two rules
				in.Text, in.Front = body, frontMatter(n)
			}
		}
	}
	in.Text = strings.TrimSpace(in.Text)
	sum := sha256.Sum256([]byte(in.Text))
	in.Hash = hex.EncodeToString(sum[:])
	if in.Front.Version == "" {
		in.Front.Version = "auto-" + in.Hash[:8]
	}
}

func frontMatter(n *node) FrontMatter {
	front := FrontMatter{Version: n.textOf("version"), Author: n.textOf("author"), Description: n.textOf("description")}
	if tag := n.textOf("tags"); tag != "" {
		front.Tags = []string{tag}
	}
	for _, tag := range n.get("tags").elements() {
		front.Tags = append(front.Tags, tag.text)
	}
	_ = json.Unmarshal(n.appendJSON(nil, asWritten), &front.Extra) // it was just written as JSON
	for _, key := range []string{"version", "author", "description", "tags"} {
		delete(front.Extra, key)
	}
	return front
}

func asWritten(n *node) string { return n.text }

// readResponseFormat replaces a path with the schema in that file, JSON or YAML.
func (l *Loader) readResponseFormat(f *File) {
	var path string
	if json.Unmarshal(f.ResponseFormat, &path) != nil {
		return
	}
	f.ResponseFormat = nil
	text, err := l.readText(f, path)
	if err != nil {
		f.unreadable("response_format", f.Resolve(path), err)
		return
	}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		err = json.Unmarshal([]byte(text), &f.ResponseFormat)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + strings.Count(text[:max(0, syntax.Offset-1)], "\n")
			f.report.errorf("response_format", "%s is not valid JSON at line %d: %v", path, line, err)
		}
	} else if n, err := parseYAML(path, text, f.report); err != nil {
		f.report.errorf("response_format", "%v", err)
	} else {
		retypeSchema(n)
		f.ResponseFormat = n.appendJSON(nil, asWritten)
	}
}

func (d *decoder) readTestCases() {
	const field = "test_cases_file"
	f := d.file
	if f.TestCasesFile == "" || !d.usable(field) {
		return
	}
	if len(f.TestCases) > 0 {
		d.errorf(field, "cannot stand beside test_cases; keep one")
		return
	}
	path := f.TestCasesFile
	if rel, err := filepath.Rel(f.Dir, path); err == nil {
		path = filepath.Join(filepath.Dir(f.Path), rel) // as short as the agent's own path
	}
	n, err := readYAML(path, d.report)
	if syntax, ok := errors.AsType[Problems](err); ok {
		d.problems = append(d.problems, syntax...)
		return
	} else if err != nil {
		f.unreadable(field, f.TestCasesFile, err)
		return
	}
	if n.kind == mapping {
		n = n.get("test_cases")
	}
	if n == nil || n.kind != list {
		d.errorf(field, "%s must hold a list of cases, alone or under test_cases", path)
		return
	}
	d.decode(n, reflect.ValueOf(&f.TestCases).Elem(), "test_cases", key{})
}

// readBuiltinTests reads the cases that a built-in agent keeps apart, so that
// only the commands that need them pay for parsing them.
func (l *Loader) readBuiltinTests(d *decoder) {
	const name = "tests.yaml"
	if !d.file.Builtin || l.Tests == nil {
		return
	}
	text, err := l.readText(d.file, name)
	if err != nil {
		return // it has none
	}
	n, err := parseYAML(filepath.Join(filepath.Dir(d.file.Path), name), text, d.report)
	if err != nil {
		d.problems = append(d.problems, asProblems(name, err)...)
		return
	}
	d.decode(n, reflect.ValueOf(&d.file.TestCases).Elem(), "test_cases", key{})
}
