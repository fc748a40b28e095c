// Package toolset gives an agent its tools for NetBox.
package toolset

import (
	"context"
	"sync"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/netbox"
	"github.com/ferrule/ferrule/netbox/query"
)

// Credential is the key of a person's own NetBox token in [ferrule.Principal].
const Credential = "netbox"

// maxPeople bounds the views kept. One that is dropped costs a few requests.
const maxPeople = 1000

// A Toolset offers SQL, and tools for what tables cannot say, and tells the model
// about the main tables. It is safe for concurrent use.
type Toolset struct {
	db *query.DB

	mu    sync.Mutex
	views map[string]*view // by token
}

// A view is NetBox as one token sees it.
type view struct {
	db      *query.DB
	catalog *netbox.Catalog // that tools were made from
	tools   []*ferrule.Tool
}

// New returns the tools for db. A person with a [Credential] reads live NetBox
// with that, and anyone else with db's own token.
func New(db *query.DB) *Toolset { return &Toolset{db: db} }

func (s *Toolset) view(p ferrule.Principal) (*view, error) {
	token := p.Credentials[Credential]
	s.mu.Lock()
	defer s.mu.Unlock()
	if v := s.views[token]; v != nil {
		return v, nil
	}
	v := &view{db: s.db}
	if token != "" {
		var err error
		if v.db, err = s.db.WithToken(token); err != nil {
			return nil, err
		}
	}
	if s.views == nil || len(s.views) == maxPeople {
		s.views = map[string]*view{}
	}
	s.views[token] = v
	return v, nil
}

// DB returns NetBox as p may see it.
func (s *Toolset) DB(p ferrule.Principal) (*query.DB, error) {
	v, err := s.view(p)
	if err != nil {
		return nil, err
	}
	return v.db, nil
}

// Tools implements [ferrule.Toolset]. It fails if NetBox cannot be read.
func (s *Toolset) Tools(ctx context.Context, p ferrule.Principal) ([]*ferrule.Tool, error) {
	v, err := s.view(p)
	if err != nil {
		return nil, err
	}
	cat, err := v.db.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	tools, current := v.tools, v.catalog == cat
	s.mu.Unlock()
	if current {
		return tools, nil
	}

	sql := s.sqlTool()
	if sql.Guide, err = guide(ctx, v.db, cat); err != nil {
		return nil, err
	}
	tools = []*ferrule.Tool{sql, s.describeTool(), s.traceTool(), s.impactTool(), s.freeTool(), s.drawTool(), s.auditTool()}
	tools = append(tools, s.apiTools(cat)...)
	s.mu.Lock()
	defer s.mu.Unlock()
	v.catalog, v.tools = cat, tools
	return tools, nil
}
