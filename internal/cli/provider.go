package cli

import (
	"cmp"
	"fmt"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
)

// model connects to the model that an agent file names. It does no I/O.
func (a *app) model(spec agentfile.Model) (llm.Model, error) {
	if spec.Provider != "anthropic" {
		return nil, fmt.Errorf("the provider %s is not supported", spec.Provider)
	}
	m := anthropic.FromEnv(spec.Name)
	m.APIKey, m.BaseURL = cmp.Or(spec.APIKey, m.APIKey), cmp.Or(spec.Endpoint, m.BaseURL)
	m.MaxTokens, m.Effort = spec.MaxTokens, spec.Effort
	return m, nil
}
