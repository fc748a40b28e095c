package anthropic

import (
	"cmp"
	"context"
	"errors"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/internal/wire"
)

// List returns the models that m's credentials can use, newest first. The
// clouds have no Models API, and for them it returns [errors.ErrUnsupported].
func (m *Model) List(ctx context.Context) ([]llm.Info, error) {
	if m.Cloud != nil {
		return nil, errors.ErrUnsupported
	}
	req, err := m.newRequest(ctx, "/v1/models?limit=1000", nil)
	if err != nil {
		return nil, err
	}
	listed, err := wire.List(m.Client, req, refine)
	if err != nil {
		return nil, err
	}
	models := make([]llm.Info, len(listed))
	for i, entry := range listed {
		info := (&Model{Name: entry.Get("id").Str}).Info()
		info.Name = cmp.Or(entry.Get("display_name").Str, info.Name)
		info.Context = cmp.Or(int(entry.Get("max_input_tokens").Int()), info.Context)
		info.MaxOutput = cmp.Or(int(entry.Get("max_tokens").Int()), info.MaxOutput)
		models[i] = info
	}
	return models, nil
}
