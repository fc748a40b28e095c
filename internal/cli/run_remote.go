package cli

import (
	"context"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// runRemote runs one turn on the server that --url names.
func (a *app) runRemote(ctx context.Context, name string, input []llm.Block, flags *runFlags, out printer) (*ferrule.Result, error) {
	remote, err := a.openRemoteChat(ctx, flags.url, name, flags.model)
	if err != nil {
		return nil, err
	}
	session, err := remote.Open(ctx, flags.resume, nil)
	if err != nil {
		return nil, err
	}
	return printTurn(ctx, out, &ferrule.Agent{Name: remote.agent.Name}, session, input)
}
