package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/tui"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/server/api"
	"github.com/ferrule/ferrule/server/client"
)

// A remoteChat is a [tui.Backend] for an agent on a server.
type remoteChat struct {
	client *client.Client
	agent  api.Agent
	model  string
}

// openRemoteChat finds an agent on a server. The empty name is its first, and
// the empty model the agent's own.
func (a *app) openRemoteChat(ctx context.Context, url, name, model string) (*remoteChat, error) {
	r := &remoteChat{client: &client.Client{URL: url, Token: a.getenv("FERRULE_TOKEN")}}
	info, err := r.client.Info(ctx)
	if err != nil {
		return nil, err
	}
	if len(info.Agents) == 0 {
		return nil, usageErrorf("%s asks you to sign in: set FERRULE_TOKEN to a valid %s", url, info.SignIn)
	}
	var names []string
	for _, agent := range info.Agents {
		if names = append(names, agent.Name); name == "" || name == agent.Name {
			r.agent = agent
			r.model, err = r.findModel(cmp.Or(model, agent.Model))
			return r, withCode(exitUsage, err)
		}
	}
	return nil, usageErrorf("%s has no agent %q: it has %s", url, name, strings.Join(names, ", "))
}

func (r *remoteChat) findModel(name string) (string, error) {
	info, _ := llm.Lookup(name) // which resolves names such as "sonnet"
	switch i := slices.IndexFunc(r.agent.Models, func(m api.Model) bool { return m.ID == info.ID }); {
	case i < 0:
		return "", fmt.Errorf("the server does not offer the model %q", name)
	case !r.agent.Models[i].Available:
		return "", fmt.Errorf("the server is not set up to use %s", info.ID)
	}
	return info.ID, nil
}

func (r *remoteChat) Open(ctx context.Context, id string, approve ferrule.Approver) (tui.Conversation, error) {
	return r.client.Open(ctx, &client.Options{Agent: r.agent.Name, Resume: id, Model: r.model, Approve: approve})
}

func (r *remoteChat) Sessions(ctx context.Context) ([]ferrule.SessionInfo, error) {
	return r.client.Sessions(ctx, r.agent.Name)
}

func (r *remoteChat) Models(context.Context) []llm.Info {
	var infos []llm.Info
	for _, m := range r.agent.Models {
		if m.Available {
			infos = append(infos, llm.Info{ID: m.ID})
		}
	}
	return infos
}

func (r *remoteChat) SetModel(c tui.Conversation, name string) (string, error) {
	id, err := r.findModel(name)
	if err != nil {
		return "", err
	}
	r.model = id
	c.(*client.Session).SetModel(id)
	return id, nil
}
