package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/internal/tui"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/tools"
)

func (a *app) chatCommand() *cobra.Command {
	var (
		flags  agentFlags
		url    string
		latest bool
	)
	chat := &tui.Chat{Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr}
	cmd := &cobra.Command{
		Use:   "chat [AGENT]",
		Short: "Talk to an agent in the terminal",
		Long: "Talk to an agent in the terminal. AGENT is a YAML file, a folder with agent.yaml or a\n" +
			"built-in name, and defaults to ./agent.yaml. With piped input, each line is one turn.",
		Example: "  ferrule chat\n  ferrule chat netbox --model ollama/qwen3\n  ferrule chat --continue",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			chat.Screen, chat.Attended = a.screen(), isTerminal(a.stdin)
			chat.Interactive = chat.Attended && isTerminal(a.stdout) && a.getenv("TERM") != "dumb"
			name := append(args, "")[0]
			if url != "" {
				remote, err := a.openRemoteChat(ctx, url, name, flags.model)
				if err != nil {
					return err
				}
				chat.Backend, chat.Agent, chat.Model = remote, remote.agent.Name, remote.model
				chat.Commands = append(chat.Commands, saveCommand(new(agentfile.File)))
				return runChat(ctx, chat, latest)
			}
			local, err := a.openLocalChat(ctx, name, &flags)
			if err != nil {
				return err
			}
			defer local.close()
			chat.Backend, chat.Agent, chat.Model = local, local.agent.Name, local.agent.Model.Info().ID
			chat.PastPrompts = func() []string { return local.pastPrompts(ctx) }
			chat.Commands = append(chat.Commands, saveCommand(local.agent.File))
			return runChat(ctx, chat, latest)
		},
	}
	flags.register(cmd)
	a.addNetBoxFlags(cmd)
	a.addChangeFlags(cmd)
	cmd.Flags().StringVar(&chat.Resume, "resume", "", "go on with the session that has this `ID`")
	cmd.Flags().BoolVarP(&latest, "continue", "c", false, "go on with the agent's latest session")
	cmd.Flags().StringVar(&url, "url", "", "talk to an agent of the Ferrule server at this `address`, signed in by FERRULE_TOKEN")
	cmd.MarkFlagsMutuallyExclusive("resume", "continue")
	for _, serversOwn := range []string{"allowed-tools", "disallowed-tools", "permission-mode", "setting-sources", "writable", "no-sandbox", "snapshot", "sample", "max-read"} {
		cmd.MarkFlagsMutuallyExclusive("url", serversOwn)
	}
	return cmd
}

func runChat(ctx context.Context, chat *tui.Chat, latest bool) error {
	if latest {
		sessions, err := chat.Backend.Sessions(ctx)
		if err != nil {
			return err
		}
		if len(sessions) == 0 {
			return usageErrorf("%s has no session to continue", chat.Agent)
		}
		chat.Resume = sessions[0].ID
	}
	err := chat.Run(ctx)
	if errors.Is(err, tui.ErrFailed) {
		return exitFailed // the chat has said why
	}
	return err
}

// A localChat is a [tui.Backend] for an agent in this process.
type localChat struct {
	app   *app
	agent *agentfile.Agent
	store sessionStore
	model llm.Model
}

func (a *app) openLocalChat(ctx context.Context, name string, flags *agentFlags) (*localChat, error) {
	agent, err := a.loadAgent(ctx, name, flags)
	if err != nil {
		return nil, err
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return nil, errors.Join(err, agent.Close())
	}
	agent.Store = store
	return &localChat{app: a, agent: agent, store: store, model: agent.Model}, nil
}

func (l *localChat) close() {
	if err := errors.Join(l.agent.Close(), l.store.Close()); err != nil {
		l.app.notef("warning: %v", err)
	}
}

// A localConversation is a session that can read its own displays.
type localConversation struct {
	*ferrule.Session
	store ferrule.Store
}

func (c localConversation) Display(ctx context.Context, id string) (*ferrule.Display, error) {
	return ferrule.ReadDisplay(ctx, c.store, ferrule.Principal{}, c.ID(), id, 0, 0)
}

func (c localConversation) RewindFiles(ctx context.Context, prompt int64, opts *tools.RewindOptions) ([]string, error) {
	return tools.Rewind(ctx, c.Session, prompt, opts)
}

func (l *localChat) Open(ctx context.Context, id string, approve ferrule.Approver) (tui.Conversation, error) {
	if err := checkResumable(ctx, l.agent.Agent, id); err != nil {
		return nil, err
	}
	session, err := l.agent.Open(ctx, &ferrule.SessionOptions{Resume: id, Approve: approve})
	if err != nil {
		return nil, err
	}
	session.SetModel(l.model)
	return localConversation{session, l.store}, nil
}

func (l *localChat) Sessions(ctx context.Context) ([]ferrule.SessionInfo, error) {
	return l.store.List(ctx, ferrule.Query{Agent: l.agent.Name, Limit: 50})
}

func (l *localChat) Models(ctx context.Context) []llm.Info {
	var infos []llm.Info
	for _, m := range l.app.models(ctx, l.agent.File.Model) {
		infos = append(infos, m.Info())
	}
	return infos
}

func (l *localChat) SetModel(c tui.Conversation, name string) (string, error) {
	spec := l.agent.File.Model
	for _, tier := range tiers(spec) { // the menu shows a tier on another provider by its ID alone
		if spec.With(tier).Name == name {
			name = tier
		}
	}
	model, err := l.app.model(spec.With(name))
	if err != nil {
		return "", err
	}
	trial := *l.agent.Agent
	trial.Model = model
	if err := trial.Check(); err != nil {
		return "", fmt.Errorf("the model stays %s: %w", l.model.Info().ID, err)
	}
	l.model = model
	c.(localConversation).SetModel(model)
	return model.Info().ID, nil
}

// pastPrompts reads what was asked in the last few sessions. Keeping no other
// copy means that deleting a session forgets it.
func (l *localChat) pastPrompts(ctx context.Context) []string {
	sessions, _ := l.Sessions(ctx) // the chat works without them
	var prompts []string
	for _, s := range slices.Backward(sessions[:min(len(sessions), 10)]) {
		entries, _ := ferrule.ReadTranscript(ctx, l.store, ferrule.Principal{}, s.ID)
		for _, e := range entries {
			if e.Kind == ferrule.KindPrompt && e.Parent == "" {
				prompts = append(prompts, render.Clean(llm.TextOf(e.Blocks)))
			}
		}
	}
	return slices.Compact(prompts)
}
