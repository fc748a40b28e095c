package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/atomicfile"
	"github.com/ferrule/ferrule/internal/fspath"
	"github.com/ferrule/ferrule/permission"
)

type writeInput struct {
	FilePath string `json:"file_path" jsonschema:"absolute, or from the working directory"`
	Content  string `json:"content"`
}

func writeTool() *ferrule.Tool {
	return guarded("Write", "Create a file, with its folders, or replace one that you have read. To change part of a file, use Edit.",
		func(in writeInput) permission.Request { return writes(in.FilePath) },
		func(ctx context.Context, in writeInput) (ferrule.Output, error) {
			return change(ctx, in.FilePath, func(old file) (string, error) {
				if old.text != "" && !sessionState[seenFiles](ctx).has(old.path, old.info) {
					return "", errors.New("it holds content that you have not seen: read it first")
				}
				return in.Content, nil
			})
		})
}

type editInput struct {
	FilePath   string `json:"file_path" jsonschema:"absolute, or from the working directory"`
	OldString  string `json:"old_string" jsonschema:"the exact text, without Read's line numbers"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

func editTool() *ferrule.Tool {
	return guarded("Edit", "Replace text in a file. old_string must occur exactly once, unless replace_all is set.",
		func(in editInput) permission.Request { return writes(in.FilePath) },
		func(ctx context.Context, in editInput) (ferrule.Output, error) {
			return change(ctx, in.FilePath, in.apply)
		})
}

func (in editInput) apply(old file) (string, error) {
	from, to := in.OldString, in.NewString
	switch {
	case from == to:
		return "", errors.New("old_string and new_string are the same")
	case from == "" && old.text == "":
		return to, nil
	case from == "":
		return "", errors.New("old_string is empty, but the file is not")
	case old.info == nil:
		return "", fs.ErrNotExist
	case strings.Contains(old.text, "\x00"):
		return "", errors.New("it is binary or UTF-16, which Edit cannot change")
	}
	// Read shows no carriage returns, so the model writes none.
	crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
	if n := strings.Count(old.text, "\r\n"); n > 0 && (n == strings.Count(old.text, "\n") || !strings.Contains(old.text, from)) {
		from, to = crlf.Replace(from), crlf.Replace(to)
	}
	first, n := strings.Index(old.text, from), strings.Count(old.text, from)
	switch {
	case n == 0:
		return "", errors.New("old_string was not found: read the file and copy the text exactly, with its white space")
	case !in.ReplaceAll && first != strings.LastIndex(old.text, from):
		return "", fmt.Errorf("old_string occurs %d times: add surrounding lines, or set replace_all", max(n, 2))
	case len(old.text)+n*(len(to)-len(from)) > maxFile:
		return "", errTooLarge
	}
	return strings.ReplaceAll(old.text, from, to), nil
}

var errTooLarge = errors.New("files over 10 MB cannot be changed")

// A file is the state of a path at one moment.
type file struct {
	path string
	info fs.FileInfo // nil if it does not exist
	text string
}

func loadFile(path string) (file, error) {
	info, err := statFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file{path: path}, nil
	case err != nil:
		return file{}, err
	case info.Size() > maxFile:
		return file{}, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	data, err := os.ReadFile(path)
	return file{path: path, info: info, text: string(data)}, err
}

func saveFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil { //nolint:gosec // the umask decides, as for mkdir
		return err
	}
	return atomicfile.Write(path, data, 0o666)
}

// change replaces a file's content with what edit makes of it, in a way that [Rewind] can undo.
func change(ctx context.Context, name string, edit func(old file) (string, error)) (ferrule.Output, error) {
	path := locate(ctx, name)
	old, err := loadFile(fspath.Real(path))
	if err != nil {
		return ferrule.Output{}, err
	}
	name = shorten(workingDir(ctx), path)
	text, err := edit(old)
	if err == nil {
		err = replace(ctx, old, text)
	}
	if err != nil {
		return ferrule.Output{}, fmt.Errorf("change %s: %w", name, err)
	}
	action, verb := "update", "Changed "
	if old.info == nil {
		action, verb = "create", "Created "
	}
	out := ferrule.TextOutput(verb + name + ".")
	out.Display = &ferrule.Display{Title: name, Diff: []ferrule.Change{{Action: action, Subject: name, Patch: udiff.Unified(name, name, old.text, text)}}}
	return out, nil
}

// saving keeps parallel sessions and subagents from losing each other's edits.
var saving sync.Mutex

// replace writes text over old, unless someone else has changed the file since it was loaded.
func replace(ctx context.Context, old file, text string) error {
	switch {
	case len(text) > maxFile:
		return errTooLarge
	case old.info != nil && old.info.Mode()&0o200 == 0: // a rename would not notice
		return errors.New("the file is read-only")
	}
	if err := recordCheckpoint(ctx, old, text); err != nil {
		return err
	}
	saving.Lock()
	defer saving.Unlock()
	if now, err := loadFile(old.path); err != nil || now.text != old.text {
		return cmp.Or(err, errors.New("it was changed by someone else just now: try again"))
	}
	if err := saveFile(old.path, []byte(text)); err != nil {
		return err
	}
	seen := sessionState[seenFiles](ctx)
	if info, err := os.Stat(old.path); err == nil && (old.text == "" || seen.has(old.path, old.info)) {
		seen.add(old.path, info)
	}
	return nil
}

// seenFiles holds the version of each file that a session last read or wrote.
type seenFiles struct{ versions sync.Map }

type fileVersion struct{ size, modified int64 }

func versionOf(info fs.FileInfo) fileVersion {
	return fileVersion{info.Size(), info.ModTime().UnixNano()}
}

func (s *seenFiles) add(path string, info fs.FileInfo) {
	s.versions.Store(fspath.Real(path), versionOf(info))
}

func (s *seenFiles) has(path string, info fs.FileInfo) bool {
	version, _ := s.versions.Load(path)
	return version == versionOf(info)
}
