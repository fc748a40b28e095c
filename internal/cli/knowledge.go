package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/knowledge"
)

func (a *app) indexCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "index [AGENT]",
		Short: "Build or update an agent's knowledge indexes",
		Long: `Bring the index of each vectorstore and hierarchical_document tool up to date.
Only what changed is read and embedded, and an interrupted run resumes.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, tools, err := a.readSearchTools(strings.Join(args, ""))
			if err != nil {
				return err
			}
			var errs []error // one tool's failure does not hold up the others
			for _, tool := range tools {
				errs = append(errs, a.withIndex(cmd.Context(), file, tool, func(ix *toolIndex) error {
					return a.index(cmd.Context(), ix, force)
				}))
			}
			return errors.Join(errs...)
		},
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "read, summarise and embed everything again")
	return cmd
}

// addIngestFlag gives the commands that run an agent HoloDeck's name for index --force.
func (a *app) addIngestFlag(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if slices.Contains([]string{"run", "chat", "serve", "test"}, cmd.Name()) && cmd.Flag("force-ingest") == nil {
			cmd.PersistentFlags().BoolVarP(&a.forceIngest, "force-ingest", "f", false, "rebuild the knowledge indexes first")
		}
	}
}

func (a *app) index(ctx context.Context, ix *toolIndex, force bool) error {
	start := time.Now()
	report, err := a.updateIndex(ctx, ix, knowledge.UpdateOptions{Force: force})
	if err != nil {
		return err
	}
	if len(report.Ignored) > 0 {
		var endings []string
		for _, name := range report.Ignored {
			endings = append(endings, cmp.Or(strings.ToLower(path.Ext(name)), "no ending"))
		}
		slices.Sort(endings)
		a.notef("%s: passed over %s of other formats: %s", ix.name, render.Count(len(endings), "file"), strings.Join(slices.Compact(endings), ", "))
	}
	line := fmt.Sprintf("%s: %s from %s, ", ix.name, render.Count(report.Chunks, "chunk"), render.Count(report.Files, "file"))
	if report.Changed+report.Removed == 0 {
		line += "up to date"
	} else {
		line += fmt.Sprintf("%d read and %d removed in %s", report.Changed, report.Removed, time.Since(start).Round(time.Millisecond))
	}
	if n := len(report.Problems); n > 0 {
		line += fmt.Sprintf("; %s not fully indexed", render.Count(n, "file"))
	}
	if u := report.Usage; u.Prompt() > 0 {
		line += fmt.Sprintf("; summaries took %d tokens in (%.0f%% cached), %d out", u.Prompt(), 100*u.CacheHitRate(), u.Output)
	}
	_, err = fmt.Fprintln(a.stdout, line)
	return err
}

func (a *app) searchCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "search AGENT TOOL QUERY",
		Short:   "Try a search of an agent's knowledge",
		Example: `  ferrule search . runbooks "how do I drain xe-0/0/1?"`,
		Args:    cobra.MinimumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, query := args[1], strings.Join(args[2:], " ")
			switch {
			case format != "text" && format != "json":
				return usageErrorf("--format is %q: use text or json", format)
			case strings.TrimSpace(query) == "":
				return usageErrorf("the query is empty")
			}
			file, tools, err := a.readSearchTools(args[0])
			if err != nil {
				return err
			}
			var names []string
			for _, tool := range tools {
				names = append(names, tool.Name)
			}
			i := slices.Index(names, name)
			if i < 0 {
				i = slices.Index(names, strings.TrimSuffix(name, searchSuffix))
			}
			if i < 0 {
				return usageErrorf("%s has no search tool %q: it has %s", file.Path, name, strings.Join(names, ", "))
			}
			return a.withIndex(cmd.Context(), file, tools[i], func(ix *toolIndex) error {
				return a.search(cmd.Context(), ix, query, format == "json")
			})
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "`format` of the hits: text or json")
	return cmd
}

func (a *app) search(ctx context.Context, ix *toolIndex, query string, asJSON bool) error {
	if err := a.refreshIndex(ctx, ix); err != nil {
		return err
	}
	hits, err := ix.Search(ctx, query)
	if err != nil {
		return err
	}
	if asJSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(append([]knowledge.Hit{}, hits...))
	}
	_, err = fmt.Fprintln(a.stdout, render.Clean(ix.Format(hits)))
	return err
}

// readSearchTools starts none of the agent's other tools, and needs no key for its model.
func (a *app) readSearchTools(name string) (file *agentfile.File, tools []*agentfile.Tool, err error) {
	if file, err = a.readAgent(name, nil); err != nil {
		return nil, nil, err
	}
	for _, warning := range file.Warnings {
		a.notef("%s", warning)
	}
	for i := range file.Tools {
		if file.Tools[i].Search != nil {
			tools = append(tools, &file.Tools[i])
		}
	}
	if tools == nil {
		err = usageErrorf("%s has no tool of type vectorstore or hierarchical_document", file.Path)
	}
	return file, tools, err
}

func (a *app) withIndex(ctx context.Context, file *agentfile.File, tool *agentfile.Tool, f func(*toolIndex) error) error {
	if warning := databaseWarning(tool.Search); warning != "" {
		a.notef("%s: warning: %s", tool.Name, warning)
	}
	ix, err := a.openIndex(ctx, file, tool)
	if err == nil {
		err = errors.Join(f(ix), ix.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", tool.Name, err)
	}
	return nil
}

// refreshIndex readies an index for searching. If another process is updating
// it, the old one serves meanwhile.
func (a *app) refreshIndex(ctx context.Context, ix *toolIndex) error {
	_, err := a.updateIndex(ctx, ix, knowledge.UpdateOptions{Force: a.forceIngest, NoWait: !a.forceIngest})
	if errors.Is(err, knowledge.ErrBusy) {
		a.notef("%s: another process is updating the index; until it ends, searches see the last one", ix.name)
		return nil
	}
	return err
}

// updateIndex shows progress, and then what the person should know of the result.
func (a *app) updateIndex(ctx context.Context, ix *toolIndex, opts knowledge.UpdateOptions) (*knowledge.Report, error) {
	terminal := isTerminal(a.stderr)
	shown, next := false, time.Now().Add(300*time.Millisecond)
	opts.Progress = func(p knowledge.Progress) {
		if time.Now().Before(next) {
			return
		}
		line := fmt.Sprintf("%s: read %d of %d files, stored %d of %d new chunks", ix.name, p.FilesRead, p.Files, p.ChunksStored, p.Chunks)
		if terminal {
			fmt.Fprint(a.stderr, "\r\x1b[K", line)
			shown, next = true, time.Now().Add(100*time.Millisecond)
		} else {
			a.notef("%s", line)
			next = time.Now().Add(5 * time.Second)
		}
	}
	report, err := ix.Update(ctx, &opts)
	if shown {
		fmt.Fprint(a.stderr, "\r\x1b[K")
	}
	if errors.Is(err, knowledge.ErrSummary) {
		err = fmt.Errorf("%w; to index without summaries, set contextual_embeddings: false", err)
	}
	if err != nil {
		return nil, err
	}
	for _, problem := range report.Problems {
		a.notef("%s: warning: %s", ix.name, problem)
	}
	if report.Files == 0 {
		a.notef("%s: warning: the source has no files of a format that can be read", ix.name)
	}
	if asked := ix.entry.EmbeddingDimensions; asked != 0 && report.Dimensions != 0 && asked != report.Dimensions {
		a.notef("%s: warning: embedding_dimensions has no effect: the model gives %d", ix.name, report.Dimensions)
	}
	return report, nil
}
