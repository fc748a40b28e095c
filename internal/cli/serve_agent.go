package cli

import (
	"context"
	"net/url"
	"strings"
	"unicode"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/netbox/query"
	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/server/api"
)

// A servedAgent is an agent file as the server takes it.
type servedAgent struct {
	*server.Agent
	netbox *query.DB // nil unless it has exactly one NetBox
	close  func() error
}

// connectClaude is what the chat says when Claude is the model and there is no key.
const connectClaude = "Make an API key at [platform.claude.com](https://platform.claude.com), " +
	"put `ANTHROPIC_API_KEY=sk-ant-…` in your environment or in a file named `.env`, and start Ferrule again. " +
	"For a model on your own machine, start it with `--model ollama/qwen3`."

func (a *app) loadServedAgent(ctx context.Context, name string, flags *agentFlags) (*servedAgent, error) {
	a.netbox.toolsets = nil
	agent, err := a.loadAgent(ctx, name, flags)
	if err != nil {
		return nil, err
	}
	s := &servedAgent{close: agent.Close, Agent: &server.Agent{
		Agent: agent.Agent, Models: a.models(ctx, agent.File.Model), Actions: servedActions(agent.File.Actions),
		Turns: agent.File.Claude.MaxConcurrentSessions,
	}}
	if err := agent.Check(); err != nil && strings.Contains(err.Error(), "ANTHROPIC_API_KEY") && a.getenv("ANTHROPIC_API_KEY") == "" {
		s.Setup = connectClaude
	}
	if sets := a.netbox.toolsets; len(sets) == 1 {
		s.netbox, _ = sets[0].DB(ferrule.Principal{}) // only a person's own token can be wrong
		s.ActionTools, s.Note = []*ferrule.Tool{sets[0].TablesTool()}, a.sourceNote(s.netbox)
	}
	return s, nil
}

// warmNetBox reads a live NetBox's schema, so that the first question need not
// wait for it and a wrong address shows at once.
func (a *app) warmNetBox(ctx context.Context, agent *servedAgent) {
	if agent.netbox == nil || agent.netbox.Client() == nil || a.getenv("NETBOX_TOKEN") == "" {
		return
	}
	if _, err := agent.netbox.Catalog(ctx); err != nil && ctx.Err() == nil {
		a.log.Warn("NetBox cannot be read", "agent", agent.Name, "error", err)
	}
}

func (a *app) sourceNote(db *query.DB) string {
	switch {
	case a.netbox.sample:
		return "Sample network"
	case db.Snapshot() != nil:
		return "Snapshot of " + db.Snapshot().Taken.UTC().Format("2006-01-02 15:04 MST")
	}
	return "Live · " + hostOf(db.URL())
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return u.Host
}

func servedActions(actions []agentfile.Action) []api.Action {
	slug := func(label string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
	}
	var served []api.Action
	for _, a := range actions {
		served = append(served, api.Action{
			Name: slug(a.Label), Title: a.Label, Description: a.Description, Group: a.Group, Question: a.Question,
			Tool: a.Tool, Input: a.Input, Edit: a.Edit, Browse: slug(a.Browse),
		})
	}
	return served
}
