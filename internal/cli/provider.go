package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/anthropic"
	"github.com/ferrule/ferrule/llm/anthropic/bedrock"
	"github.com/ferrule/ferrule/llm/anthropic/foundry"
	"github.com/ferrule/ferrule/llm/anthropic/vertex"
	"github.com/ferrule/ferrule/llm/openai"
)

const autoModel = "auto"

// model returns the model that an agent file names, without using the network.
// Missing credentials are no error here: the model's Check method reports them.
func (a *app) model(spec agentfile.Model) (llm.Model, error) {
	if strings.EqualFold(spec.Name, autoModel) && (spec.Provider == "anthropic" || spec.Tiers != nil || spec.Endpoint == "") {
		return a.ladder(spec) // a gateway may have an "auto" of its own
	}
	price, err := a.price(spec)
	if err != nil {
		return nil, err
	}
	switch provider := openai.Provider(spec.Provider); provider {
	case "anthropic":
		m := anthropic.FromEnv(spec.Name)
		m.MaxTokens, m.Effort, m.Price = spec.MaxTokens, spec.Effort, price
		if t := spec.Thinking; t != nil {
			m.Thinking = anthropic.Thinking{On: t.Enabled, Off: !t.Enabled, Budget: t.BudgetTokens}
		}
		if err := a.authenticate(m, spec); err != nil {
			return llm.Unusable(m.Info(), err), nil
		}
		return m, nil
	case openai.OpenAI, openai.Azure, openai.Ollama:
		m := openai.FromEnv(provider, spec.Name)
		m.APIKey, m.BaseURL, m.APIVersion = cmp.Or(spec.APIKey, m.APIKey), cmp.Or(spec.Endpoint, m.BaseURL), spec.APIVersion
		m.MaxTokens, m.Effort, m.Temperature, m.TopP, m.Price = spec.MaxTokens, spec.Effort, spec.Temperature, spec.TopP, price
		return m, nil
	default:
		return nil, fmt.Errorf("unknown provider %q: use anthropic, openai, azure_openai or ollama", spec.Provider)
	}
}

// tiers returns the models that "auto" would route between, if there are any.
func tiers(spec agentfile.Model) []string {
	if len(spec.Tiers) == 0 && spec.Provider == "anthropic" {
		return []string{llm.Haiku, llm.Sonnet, llm.Opus}
	}
	return spec.Tiers
}

func (a *app) ladder(spec agentfile.Model) (llm.Model, error) {
	var ladder llm.Ladder
	for _, name := range tiers(spec) {
		tier := spec.With(name)
		if strings.EqualFold(tier.Name, autoModel) {
			return nil, errors.New("auto cannot be one of its own tiers")
		}
		m, err := a.model(tier)
		if err != nil {
			return nil, err
		}
		ladder = append(ladder, m)
	}
	if ladder == nil {
		return nil, fmt.Errorf("auto has no tiers on %s: list them in model.tiers, or use anthropic/auto", spec.Provider)
	}
	return ladder, nil
}

var errSubscription = errors.New("subscription tokens (CLAUDE_CODE_OAUTH_TOKEN) are only for Anthropic's own apps, so Ferrule does not use them: " +
	"set ANTHROPIC_API_KEY with auth_provider api_key, or use bedrock, vertex, foundry or custom (a gateway)")

// authenticate leaves m with the one way of reaching Claude that was chosen.
func (a *app) authenticate(m *anthropic.Model, spec agentfile.Model) error {
	auth := spec.AuthProvider
	if auth == "" {
		if auth = a.cloudFromEnv(); auth != "" {
			spec.Endpoint, spec.APIKey = "", "" // the file's are not meant for this cloud
		}
	}
	m.BaseURL = cmp.Or(spec.Endpoint, m.BaseURL)
	switch auth {
	case "bedrock":
		cloud := bedrock.FromEnv()
		cloud.BaseURL, cloud.Token, m.Cloud = cmp.Or(spec.Endpoint, cloud.BaseURL), cmp.Or(spec.APIKey, cloud.Token), cloud
		return nil
	case "vertex":
		cloud := vertex.FromEnv()
		cloud.BaseURL, m.Cloud = cmp.Or(spec.Endpoint, cloud.BaseURL), cloud
		return nil
	case "foundry":
		cloud := foundry.FromEnv()
		cloud.BaseURL, cloud.APIKey, m.Cloud = cmp.Or(spec.Endpoint, cloud.BaseURL), cmp.Or(spec.APIKey, cloud.APIKey), cloud
		return nil
	case "oauth_token":
		return errSubscription
	case "custom":
		if m.AuthToken = cmp.Or(spec.APIKey, m.AuthToken); m.AuthToken == "" {
			return errors.New("auth_provider custom needs the gateway's token: set ANTHROPIC_AUTH_TOKEN")
		}
		if m.BaseURL == "" {
			return errors.New("auth_provider custom needs the gateway's address: set model.endpoint or ANTHROPIC_BASE_URL")
		}
	default:
		if auth == "api_key" || spec.APIKey != "" {
			m.APIKey, m.AuthToken = cmp.Or(spec.APIKey, m.APIKey), ""
		}
	}
	credential := cmp.Or(m.AuthToken, m.APIKey)
	if strings.HasPrefix(credential, "sk-ant-oat") || credential == "" && a.getenv("CLAUDE_CODE_OAUTH_TOKEN") != "" {
		return errSubscription
	}
	return nil
}

func (a *app) cloudFromEnv() string {
	for _, cloud := range []string{"bedrock", "vertex", "foundry"} {
		switch strings.ToLower(strings.TrimSpace(a.getenv("CLAUDE_CODE_USE_" + strings.ToUpper(cloud)))) {
		case "1", "true", "yes", "on":
			return cloud
		}
	}
	return ""
}

// models returns what a person can choose in place of an agent's model: auto if
// it has tiers, then the provider's own list, or the tiers where it has none.
// Each one's Check method says whether it is available.
func (a *app) models(ctx context.Context, spec agentfile.Model) []llm.Model {
	var models []llm.Model
	for _, name := range slices.Concat([]string{autoModel}, tiers(spec), []string{spec.Provider + "/" + spec.Name}, a.listedModels(ctx, spec)) {
		if name == autoModel && tiers(spec) == nil {
			continue
		}
		m, err := a.model(spec.With(name))
		if err == nil && !slices.ContainsFunc(models, func(other llm.Model) bool { return other.Info().ID == m.Info().ID }) {
			models = append(models, m)
		}
	}
	return models
}

// listedModels asks the provider's Models API, if it has one and answers soon.
func (a *app) listedModels(ctx context.Context, spec agentfile.Model) []string {
	spec.Name = "any"
	m, _ := a.model(spec) // nil is no lister
	lister, ok := m.(interface {
		Check() error
		List(context.Context) ([]llm.Info, error)
	})
	if !ok || lister.Check() != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	listed, err := lister.List(ctx)
	if err != nil {
		a.log.Debug("no model list", "provider", spec.Provider, "error", err)
	}
	var names []string
	for _, info := range listed {
		names = append(names, spec.Provider+"/"+info.ID)
	}
	return names
}
