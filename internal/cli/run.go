package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// maxPrompt is above what the largest context window holds.
const maxPrompt = 8 << 20

type runFlags struct {
	agentFlags
	format  string
	url     string
	resume  string
	fork    bool
	verbose bool
}

func (a *app) runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run AGENT PROMPT",
		Short: "Ask an agent one question",
		Long: `Ask an agent one question. AGENT is a YAML file, a folder with agent.yaml, or a
built-in name. A PROMPT of "-" is read from standard input.

With --resume and no PROMPT, finish a turn that failed or was killed.
Nobody is asked for approval, so a call that needs it is denied.`,
		Example: `  ferrule run netbox "Which sites have no active router?"
  git diff | ferrule run code - --output-format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 2 || len(args) == 1 && flags.resume != "" {
				return nil
			}
			return errors.New(`run takes an agent and one prompt in quotes, as in: ferrule run netbox "How many sites are there?"`)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), args[0], args[1:], &flags) },
	}
	flags.register(cmd)
	a.addNetBoxFlags(cmd)
	a.addChangeFlags(cmd)
	cmd.Flags().StringVar(&flags.format, "output-format", "text", "text, json or stream-json")
	cmd.Flags().StringVar(&flags.resume, "resume", "", "go on with the session that has this `ID`")
	cmd.Flags().BoolVar(&flags.fork, "fork-session", false, "with --resume, go on in a copy")
	cmd.Flags().BoolVarP(&flags.verbose, "verbose", "v", false, "show each tool call, retry and cost")
	cmd.Flags().StringVar(&flags.url, "url", "", "ask an agent of the Ferrule server at this `address`, signed in by FERRULE_TOKEN")
	for _, serversOwn := range []string{"allowed-tools", "disallowed-tools", "permission-mode", "setting-sources", "writable", "no-sandbox", "fork-session", "sample", "snapshot", "max-read"} {
		cmd.MarkFlagsMutuallyExclusive("url", serversOwn)
	}
	return cmd
}

func (a *app) run(ctx context.Context, name string, prompt []string, flags *runFlags) error {
	out, err := a.newPrinter(flags.format, flags.verbose)
	if err != nil {
		return err
	}
	result, err := a.runAndPrint(ctx, name, prompt, flags, out)
	if result == nil { // a script that asked for JSON gets it even if nothing started
		result = &ferrule.Result{Failure: ferrule.ErrStartup, Error: err.Error()}
	}
	return errors.Join(err, out.finish(result))
}

func (a *app) runAndPrint(ctx context.Context, name string, prompt []string, flags *runFlags, out printer) (*ferrule.Result, error) {
	if flags.fork && flags.resume == "" {
		return nil, usageErrorf("--fork-session needs --resume")
	}
	input, err := a.readPrompt(prompt)
	if err != nil {
		return nil, err
	}
	if flags.url != "" {
		return a.runRemote(ctx, name, input, flags, out)
	}
	agent, err := a.loadAgent(ctx, name, &flags.agentFlags)
	if err != nil {
		return nil, err
	}
	defer agent.Close()
	if err := agent.Check(); err != nil {
		return nil, err
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	agent.Store = store
	if !flags.fork {
		if err := checkResumable(ctx, agent.Agent, flags.resume); err != nil {
			return nil, err
		}
	}
	session, err := agent.Open(ctx, &ferrule.SessionOptions{Resume: flags.resume, Fork: flags.fork})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return printTurn(ctx, out, agent.Agent, session, input)
}

// printTurn sends input and prints the turn's events, all but the last.
func printTurn(ctx context.Context, out printer, agent *ferrule.Agent, session conversation, input []llm.Block) (*ferrule.Result, error) {
	if err := out.start(ctx, agent, session); err != nil {
		return nil, err
	}
	for e, err := range session.Send(ctx, input...) {
		if e.Kind == ferrule.KindDone || err != nil {
			return e.Result, err
		}
		if err := out.event(e); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the turn ended with no result")
}

func (a *app) readPrompt(args []string) ([]llm.Block, error) {
	if len(args) == 0 {
		return nil, nil
	}
	prompt := args[0]
	if prompt == "-" {
		text, err := io.ReadAll(io.LimitReader(a.stdin, maxPrompt+1))
		if err != nil {
			return nil, err
		}
		prompt = string(text)
	}
	switch {
	case len(prompt) > maxPrompt:
		return nil, usageErrorf("the prompt is over %d MiB, which no model can read", maxPrompt>>20)
	case strings.TrimSpace(prompt) == "":
		return nil, usageErrorf("the prompt is empty")
	}
	return []llm.Block{llm.Text(prompt)}, nil
}

// checkResumable refuses another agent's session, whose unfinished calls would
// run with this one's tools and rules. The empty ID is a new session.
func checkResumable(ctx context.Context, agent *ferrule.Agent, id string) error {
	if id == "" {
		return nil
	}
	origin, err := ferrule.ReadOrigin(ctx, agent.Store, ferrule.Principal{}, id)
	if err == nil && origin.Agent != agent.Name {
		return usageErrorf("session %s belongs to the agent %s, not %s", id, origin.Agent, agent.Name)
	}
	return err
}
