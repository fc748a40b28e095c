package cli

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agents"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
)

// addCompletions teaches shells the values of the arguments and flags that
// several commands share. It goes by their names, so a new command needs nothing.
func (a *app) addCompletions(cmd *cobra.Command) {
	words := func(choices ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"model":           completeModels,
		"resume":          a.completeSessions,
		"permission-mode": words("default", "acceptEdits", "dontAsk", "plan", "bypassPermissions"),
		"setting-sources": words("user", "project", "local", "all"),
		"output-format":   words("text", "json", "stream-json"),
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // a command's own wins
		}
	}
	if _, args, _ := strings.Cut(cmd.Use, " "); cmd.ValidArgsFunction == nil && strings.HasPrefix(strings.TrimPrefix(args, "["), "AGENT") {
		cmd.ValidArgsFunction = completeAgents
	}
	for _, sub := range cmd.Commands() {
		a.addCompletions(sub)
	}
}

// completeAgents offers the built-in agents that match, or else files.
func completeAgents(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	files, _ := fs.Glob(agents.Files, "*/agent.yaml") // the pattern is well formed
	var names []string
	for _, file := range files {
		if name := path.Dir(file); len(args) == 0 && strings.HasPrefix(name, typed) {
			names = append(names, name)
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}

func completeModels(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	names := []string{autoModel, "haiku", "sonnet", "opus"}
	for _, info := range llm.Claude() {
		names = append(names, info.ID)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeSessions(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	store, err := a.openStore(cmd.Context())
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer store.Close()
	sessions, _ := store.List(cmd.Context(), ferrule.Query{Limit: 50}) // then there is nothing to offer
	var ids []string
	for _, s := range sessions {
		if !slices.Contains(args, s.ID) {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, render.Line(s.Title, 60)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
