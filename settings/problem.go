package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/ferrule/ferrule/internal/textfile"
)

// A Problem is a mistake in a file, or something there that is not used.
type Problem struct {
	File    string
	Line    int // zero if it concerns the whole file
	Message string
}

func (p *Problem) Error() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// A report gathers problems, so that one run names them all.
type report struct {
	errs     []error
	warnings []*Problem
}

func (r *report) fail(p *Problem) {
	if !slices.ContainsFunc(r.errs, func(err error) bool { return err.Error() == p.Error() }) {
		r.errs = append(r.errs, p)
	}
}

// warn keeps the first place at which a message applies.
func (r *report) warn(p *Problem) {
	if !slices.ContainsFunc(r.warnings, func(seen *Problem) bool { return seen.Message == p.Message }) {
		r.warnings = append(r.warnings, p)
	}
}

// read returns a file's text. A file that is not there is no problem, but one
// that cannot be read is: it may hold a deny rule.
func (r *report) read(path string) (text string, ok bool) {
	info, err := os.Stat(path)
	switch {
	case absent(err):
		return "", false
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case err == nil:
		text, err = textfile.Read(path)
	}
	if err != nil {
		r.fail(&Problem{File: path, Message: err.Error()})
	}
	return text, err == nil
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
