package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/atomicfile"
	"github.com/ferrule/ferrule/internal/document"
	"github.com/ferrule/ferrule/internal/httpclient"
	"github.com/ferrule/ferrule/llm"
)

// attach returns the blocks that put a file before a turn's input.
func (s *Suite) attach(ctx context.Context, spec agentfile.Attachment) ([]llm.Block, File, error) {
	file := File{Name: filepath.Base(spec.Path)}
	var data []byte
	var err error
	if spec.URL != "" {
		address, parseErr := url.Parse(spec.URL)
		if parseErr != nil {
			return nil, File{Name: "a download"}, errors.New("its url is not valid")
		}
		file.Name = address.Host + address.Path // a query may hold a signature
		data, err = s.download(ctx, spec)
	} else {
		if rel, err := filepath.Rel(s.agent.File.Dir, spec.Path); err == nil {
			file.Name = filepath.ToSlash(rel)
		}
		data, err = os.ReadFile(spec.Path)
	}
	if err != nil {
		return nil, file, err
	}
	heading := "File: " + file.Name + "\n"
	if spec.Description != "" {
		heading += spec.Description + "\n"
	}
	if kind := http.DetectContentType(data); slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind) {
		return []llm.Block{llm.Text(heading), llm.Image(kind, data)}, file, nil
	} else if spec.Type == "image" {
		return nil, file, errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}

	name := file.Name
	if !document.Supported(name) {
		name += map[string]string{"pdf": ".pdf", "excel": ".xlsx", "word": ".docx", "powerpoint": ".pptx", "csv": ".csv"}[spec.Type]
	}
	ctx, cancel := within(ctx, time.Duration(s.agent.File.Execution.FileTimeout)*time.Second)
	defer cancel()
	doc, err := document.Read(ctx, name, data, document.Selection{Pages: spec.Pages, Sheet: spec.Sheet, Range: spec.Range})
	if err != nil {
		return nil, file, cmp.Or(context.Cause(ctx), err)
	}
	file.Text, file.Warning = doc.Markdown(), doc.Warning
	if doc.Warning != "" {
		heading += "(" + doc.Warning + ")\n"
	}
	return []llm.Block{llm.Text(heading + file.Text + "\n\n")}, file, nil
}

func (s *Suite) download(ctx context.Context, spec agentfile.Attachment) ([]byte, error) {
	execution := s.agent.File.Execution
	dir := cmp.Or(execution.CacheDir, s.CacheDir)
	keep := dir != "" && *cmp.Or(spec.Cache, &execution.CacheEnabled)
	cached := filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(spec.URL))))
	if keep {
		if data, err := os.ReadFile(cached); err == nil {
			return data, nil
		}
	}
	ctx, cancel := within(ctx, time.Duration(execution.DownloadTimeout)*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, spec.URL, nil)
	if err != nil {
		return nil, err
	}
	resp, err := httpclient.Shared().Do(req)
	if err != nil {
		return nil, errors.Unwrap(err) // without the address
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", resp.Status)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, document.MaxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > document.MaxSize:
		return nil, document.ErrTooLarge
	case keep && os.MkdirAll(dir, 0o700) == nil:
		_ = atomicfile.Write(cached, data, 0o600) // at worst it is fetched again
	}
	return data, nil
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
}
