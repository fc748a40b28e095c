package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule/internal/document"
)

// A listing is what a source holds now.
type listing struct {
	files   []sourceFile
	folder  bool
	ignored []string // files of other formats
}

type sourceFile struct {
	source string // as hits cite it
	name   string // whose ending gives the format
	stamp  string
	read   func() ([]byte, error)
}

func (c *Config) list(ctx context.Context) (*listing, error) {
	root := c.Source
	if scheme, rest, ok := strings.Cut(root, "://"); ok {
		switch strings.ToLower(scheme) {
		case "http", "https":
			file, err := download(ctx, root, c.Header)
			return &listing{files: []sourceFile{file}}, err
		case "file":
			root = rest
		default:
			return nil, fmt.Errorf("%s:// sources are not supported: use a folder or an HTTP(S) URL", scheme)
		}
	}
	info, err := os.Stat(root)
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", root, withoutPath(err))
	}
	if !info.IsDir() {
		return &listing{files: []sourceFile{localFile(root, filepath.Base(root), info)}}, nil
	}
	l := &listing{folder: true}
	if err := l.walk(ctx, root, "", []fs.FileInfo{info}, c.Records != nil); err != nil {
		return nil, fmt.Errorf("source %s: %w", root, withoutPath(err))
	}
	return l, ctx.Err()
}

// walk lists a folder in order of name. It follows links, except to a folder that
// it is already in, and passes over hidden files and Office's lock files.
func (l *listing) walk(ctx context.Context, dir, prefix string, parents []fs.FileInfo, records bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil || ctx.Err() != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return strings.HasPrefix(e.Name(), ".") || strings.HasPrefix(e.Name(), "~$")
	})
	for _, entry := range statAll(dir, entries) {
		name, full, info, err := entry.name, entry.full, entry.info, entry.err
		source := prefix + strings.ToValidUTF8(name, "?")
		switch {
		case err != nil:
		case info.IsDir():
			if !slices.ContainsFunc(parents, func(p fs.FileInfo) bool { return os.SameFile(p, info) }) {
				err = l.walk(ctx, full, source+"/", append(parents, info), records)
			}
		case document.Supported(name) && (!records || document.HasRecords(name)):
			l.files = append(l.files, localFile(full, source, info))
		default:
			// A picture is no loss, but a document that is left out is a gap to report.
			if err = document.NeedsSaving(name); err == nil {
				l.ignored = append(l.ignored, source)
			}
		}
		if err != nil {
			l.files = append(l.files, sourceFile{source: source, read: func() ([]byte, error) { return nil, withoutPath(err) }})
		}
	}
	return nil
}

type statted struct {
	name, full string
	info       fs.FileInfo
	err        error
}

// statAll shares a large folder among the cores: with an unchanged index, this
// is most of an agent's start.
func statAll(dir string, entries []fs.DirEntry) []statted {
	all := make([]statted, len(entries))
	workers := min(runtime.GOMAXPROCS(0), 1+len(entries)/64)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for i := w; i < len(all); i += workers {
				s := &all[i]
				s.name, s.full = entries[i].Name(), filepath.Join(dir, entries[i].Name())
				s.info, s.err = os.Stat(s.full)
			}
		})
	}
	wg.Wait()
	return all
}

func localFile(full, source string, info fs.FileInfo) sourceFile {
	f := sourceFile{source: source, name: source}
	// Tools that copy files set the time of modification back, but not the time of
	// change. File times are coarse, though: a file that changed a moment ago could
	// change again without a trace, so it gets no stamp and is read next time too.
	if changed := changeTime(info); time.Since(changed) > 2*time.Second {
		f.stamp = fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
	}
	f.read = func() ([]byte, error) {
		switch {
		case !info.Mode().IsRegular():
			return nil, errors.New("it is not a regular file")
		case info.Size() > document.MaxSize:
			return nil, document.ErrTooLarge
		}
		data, err := os.ReadFile(full)
		return data, withoutPath(err)
	}
	return f
}

// withoutPath drops the path or URL from an error. The caller names it better,
// and a URL may hold a secret.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

func download(ctx context.Context, address string, header http.Header) (sourceFile, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return sourceFile{}, fmt.Errorf("source URL: %w", withoutPath(err))
	}
	if header != nil {
		req.Header = header.Clone()
	}
	cited := (&url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path}).String()
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return sourceFile{}, fmt.Errorf("source %s: %w", cited, withoutPath(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return sourceFile{}, fmt.Errorf("source %s: the server answered %s", cited, resp.Status)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, document.MaxSize+1)) // reading it refuses the extra byte
	if err != nil {
		return sourceFile{}, fmt.Errorf("source %s: %w", cited, err)
	}
	name := path.Base(resp.Request.URL.Path)
	media, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if !document.Supported(name) || media == "text/html" {
		name += document.Extension(media)
	}
	return sourceFile{source: cited, name: name, read: func() ([]byte, error) { return data, nil }}, nil
}
