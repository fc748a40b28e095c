package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/goccy/go-yaml"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/textfile"
	"github.com/ferrule/ferrule/llm"
)

// price returns the agent file's price for a model, or else the one in the
// user's prices.yaml, or else nil.
func (a *app) price(spec agentfile.Model) (*llm.Price, error) {
	if p := spec.Price; p != nil {
		return &llm.Price{Input: p.Input, Output: p.Output, CacheRead: cmp.Or(p.CacheRead, p.Input)}, nil
	}
	dir, err := a.configDir()
	if err != nil {
		return nil, nil // someone with no home has no prices
	}
	path := filepath.Join(dir, "prices.yaml")
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}

	var prices map[string]struct {
		Input, Output *float64
		CacheRead     float64 `yaml:"cache_read"`
		LongPrompt    int     `yaml:"long_prompt"`
		LongFactor    float64 `yaml:"long_factor"`
	}
	if err := yaml.UnmarshalWithOptions([]byte(text), &prices, yaml.Strict()); err != nil {
		return nil, fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
	}
	info, _ := llm.Lookup(spec.Name) // which resolves names such as "sonnet"
	for _, name := range []string{spec.Provider + "/" + info.ID, spec.Name, info.ID} {
		p, ok := prices[name]
		switch {
		case !ok:
		case p.Input == nil || p.Output == nil || min(*p.Input, *p.Output, p.CacheRead) < 0:
			return nil, fmt.Errorf("%s: %s needs input and output, in dollars per million tokens", path, name)
		default:
			return &llm.Price{
				Input: *p.Input, Output: *p.Output, CacheRead: cmp.Or(p.CacheRead, *p.Input),
				LongPrompt: p.LongPrompt, LongFactor: max(p.LongFactor, 1),
			}, nil
		}
	}
	return nil, nil
}
