package netbox

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ferrule/ferrule/internal/atomicfile"
)

const (
	// cacheFormat is part of a cached schema's name. Raise it when the
	// catalog's types or the way that it is distilled change.
	cacheFormat = 3
	// catalogLifetime is how soon a new custom field or version is noticed.
	catalogLifetime = 5 * time.Minute
)

// Catalog returns what the server offers, with the custom fields that this
// token can see and without secrets. The schema is read once for each version
// of NetBox and its plugins; the rest is read again every few minutes.
func (c *Client) Catalog(ctx context.Context) (*Catalog, error) {
	if err := c.catalogLock.acquire(ctx); err != nil {
		return nil, err
	}
	defer c.catalogLock.release()
	if c.catalog != nil && time.Since(c.catalogRead) < catalogLifetime {
		return c.catalog, nil
	}

	var (
		wg        sync.WaitGroup
		fields    []customField
		fieldsErr error
	)
	wg.Go(func() { fields, fieldsErr = c.customFields(ctx) })
	schema, err := c.loadSchema(ctx)
	wg.Wait()
	if err != nil {
		return nil, err // before fieldsErr, since it says more about a wrong address
	}
	if fieldsErr != nil && !Forbidden(fieldsErr) {
		return nil, fieldsErr
	}

	cat := *schema
	cat.Tables = make([]*Table, len(schema.Tables))
	for i, t := range schema.Tables {
		if fieldsErr == nil {
			// A token that may not read the definitions keeps one JSON column.
			t = withCustomFields(schema, t, fields)
		}
		if !c.showSecrets {
			t = withoutSecrets(t)
		}
		cat.Tables[i] = t
	}
	c.catalog, c.catalogRead = &cat, time.Now()
	return c.catalog, nil
}

func withoutSecrets(t *Table) *Table {
	out := *t
	out.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return IsSecret(t.Path, c.Field) })
	out.Filters = slices.DeleteFunc(slices.Clone(t.Filters), func(p Param) bool {
		return secretParameter(t.Path, url.Values{p.Name: nil}) != ""
	})
	return &out
}

// loadSchema returns the distilled schema of the version that is running now.
func (c *Client) loadSchema(ctx context.Context) (*Catalog, error) {
	_, body, err := c.send(ctx, &Request{Path: "status/"})
	if err != nil {
		return nil, err
	}
	var status struct {
		Version string `json:"netbox-version"`
		Plugins map[string]string
	}
	if json.Unmarshal(body, &status) != nil || status.Version == "" {
		return nil, c.notJSON("status/")
	}
	if running := (Catalog{Version: status.Version}); !running.AtLeast(4, 1) {
		return nil, configErrorf("NetBox at %s is version %s: upgrade it to 4.1 or later", c.base, status.Version)
	}
	sum := sha256.Sum256(fmt.Append(nil, c.base, " ", status.Version, " ", status.Plugins))
	key := fmt.Sprintf("schema-v%d-%x.gob", cacheFormat, sum[:12])

	if err := c.schemaLock.acquire(ctx); err != nil {
		return nil, err
	}
	defer c.schemaLock.release()
	if c.schemaKey == key {
		return c.schema, nil
	}
	cat := c.readCache(key)
	if cat == nil {
		c.log.InfoContext(ctx, "reading NetBox's schema, once for this version", "version", status.Version)
		_, body, err := c.send(ctx, &Request{Path: "schema/", Query: url.Values{"format": {"json"}}})
		if err != nil {
			return nil, err
		}
		if cat, err = ParseSchema(body); err != nil {
			return nil, err
		}
		cat.Version, cat.Plugins = status.Version, status.Plugins
		if err := c.writeCache(key, cat); err != nil {
			c.log.WarnContext(ctx, "NetBox's schema was not cached", "error", err)
		}
	}
	c.schema, c.schemaKey = cat, key
	return cat, nil
}

// readCache returns nil if the schema must be read from the server.
func (s *server) readCache(key string) *Catalog {
	if s.cacheDir == "" {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(s.cacheDir, key))
	cat := new(Catalog)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(cat) != nil {
		return nil
	}
	return cat
}

func (s *server) writeCache(key string, cat *Catalog) error {
	if s.cacheDir == "" {
		return nil
	}
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(cat); err != nil {
		return err
	}
	if err := os.MkdirAll(s.cacheDir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(s.cacheDir, key), b.Bytes(), 0o600)
}
