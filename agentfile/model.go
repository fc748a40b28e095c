package agentfile

import (
	"slices"
	"strings"
)

// A Model names a model and says how to reach it.
type Model struct {
	Provider string `yaml:"provider" is:"required" enum:"anthropic,openai,azure_openai,ollama"`
	// Name is the model's ID, Azure's deployment name, or "auto" to route between tiers.
	Name string `yaml:"name" is:"required"`
	// Tiers are the models that "auto" routes between, cheapest first, as NAME or PROVIDER/NAME.
	Tiers []string `yaml:"tiers"`

	// Temperature is sent only to models that accept it.
	Temperature *float64 `yaml:"temperature" range:"0..2"`
	TopP        *float64 `yaml:"top_p" range:"0..1"`
	// MaxTokens limits each reply. Unset, it is the model's own limit.
	MaxTokens int `yaml:"max_tokens" is:"positive"`

	// Endpoint is the API's address, where it is not the provider's own.
	Endpoint string `yaml:"endpoint"`
	// APIKey replaces the provider's environment variable. Write it as ${NAME}.
	APIKey string `yaml:"api_key" is:"secret"`
	// APIVersion is Azure's api-version.
	APIVersion string `yaml:"api_version"`
	// AuthProvider says how to reach Claude. Unset, the environment decides.
	AuthProvider string `yaml:"auth_provider" enum:"api_key,oauth_token,bedrock,vertex,foundry,custom"`

	// Price prices a model that Ferrule does not know, so that budgets can hold.
	Price *Price `yaml:"price"`

	Effort   string    // from the claude or openai block
	Thinking *Thinking // from the claude block; nil keeps the model's default
}

// A Price is in US dollars per million tokens.
type Price struct {
	Input     float64 `yaml:"input" range:"0.." is:"required"`
	Output    float64 `yaml:"output" range:"0.." is:"required"`
	CacheRead float64 `yaml:"cache_read" range:"0.."`
}

// With returns the model that ref names: NAME on the same provider, or
// PROVIDER/NAME. Another provider keeps none of this one's address,
// credentials or limits.
func (m Model) With(ref string) Model {
	provider, name, ok := strings.Cut(ref, "/")
	if !ok || !slices.Contains([]string{"anthropic", "openai", "azure_openai", "ollama"}, provider) {
		provider, name = m.Provider, ref // names such as "meta/llama" hold a slash too
	}
	if provider != m.Provider {
		return Model{Provider: provider, Name: name}
	}
	if name != m.Name {
		m.Name, m.Price = name, nil
	}
	return m
}
