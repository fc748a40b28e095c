package cli

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/suggest"
)

//go:embed init_templates
var initTemplates embed.FS

// A project is what "ferrule init" is asked for.
type project struct {
	template, name, description, author, model string
}

func (a *app) initCommand() *cobra.Command {
	var (
		p     project
		force bool
	)
	cmd := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Start an agent from a template",
		Long: `Start an agent in FOLDER, or in the current folder, from a template:

  conversational    an assistant with no tools
  research          answers from a folder of documents, with sources
  customer-support  answers from a help page and a table of orders`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := cmp.Or(strings.Join(args, ""), p.name, ".")
			abs, err := filepath.Abs(dir)
			if err != nil {
				return err
			}
			p.name = cmp.Or(p.name, filepath.Base(abs))
			files, err := p.files()
			if err != nil {
				return err
			}
			return a.writeProject(dir, files, force)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&p.template, "template", "t", "conversational", "conversational, research or customer-support")
	flags.StringVar(&p.name, "name", "", "the agent's name, and its folder if none is given (default: the folder's name)")
	flags.StringVar(&p.description, "description", "", "what the agent is for")
	flags.StringVar(&p.author, "author", "", "who looks after it")
	flags.StringVar(&p.model, "model", "sonnet", "its `model`: NAME or PROVIDER/NAME")
	flags.BoolVar(&force, "force", false, "replace files that exist")
	_ = cmd.RegisterFlagCompletionFunc("template", cobra.FixedCompletions(templateNames(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func templateNames() []string { return []string{"conversational", "research", "customer-support"} }

// files returns the project's files by their paths.
func (p project) files() (map[string][]byte, error) {
	if !slices.Contains(templateNames(), p.template) {
		return nil, usageErrorf("--template %q is not one of %s%s", p.template, strings.Join(templateNames(), ", "), suggest.Hint(p.template, templateNames()))
	}
	files := map[string][]byte{"agent.schema.json": agentfile.Schema()}
	root := "init_templates/" + p.template
	err := fs.WalkDir(initTemplates, root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(path, root+"/")], err = initTemplates.ReadFile(path)
		}
		return err
	})

	model := agentfile.Model{Provider: "anthropic"}.With(p.model)
	head := "# yaml-language-server: $schema=agent.schema.json\n"
	for _, pair := range [][2]string{{"name", p.name}, {"description", p.description}, {"author", p.author}} {
		if pair[1] != "" {
			head += pair[0] + ": " + yamlText(pair[1]) + "\n"
		}
	}
	head += fmt.Sprintf("\nmodel:\n  provider: %s\n  name: %s\n", model.Provider, yamlText(model.Name))
	variables := map[string]string{
		"anthropic":    "ANTHROPIC_API_KEY=\n",
		"openai":       "OPENAI_API_KEY=\n",
		"azure_openai": "AZURE_OPENAI_API_KEY=\nAZURE_OPENAI_ENDPOINT=\n",
	}[model.Provider]
	if model.Provider == "azure_openai" {
		head += "  endpoint: ${AZURE_OPENAI_ENDPOINT}\n"
	}
	files["agent.yaml"] = append([]byte(head+"\n"), files["agent.yaml"]...)
	files[".gitignore"] = []byte(".env\nresults/\n")
	if variables != "" {
		files[".env"] = []byte("# Keep this file out of version control. A variable that is already set wins.\n" + variables)
	}
	return files, err
}

// yamlText quotes text unless it is plainly a name.
func yamlText(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == "" && text >= "a" && text != "null" {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

// writeProject writes all of the files or, if one is in the way, none.
func (a *app) writeProject(dir string, files map[string][]byte, force bool) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		old, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case name == ".env": // it holds the person's keys, which nothing replaces
			delete(files, name)
		case name == ".gitignore" && err == nil:
			if slices.Contains(strings.Fields(string(old)), ".env") {
				delete(files, name)
			} else {
				files[name] = slices.Concat(bytes.TrimRight(old, "\n"), []byte("\n"), files[name])
			}
		case !force:
			return usageErrorf("%s exists; name another folder, or use --force to replace it", path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if name == ".env" {
			mode = 0o600
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, files[name], mode)); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, "wrote", path)
	}
	next := "Next:"
	if files[".env"] != nil {
		next = fmt.Sprintf("Put your key in %s, unless it is already in your environment. Then:", filepath.Join(dir, ".env"))
	}
	if strings.Contains(dir, " ") {
		dir = `"` + dir + `"`
	}
	if dir != "." {
		next += "\n  cd " + dir
	}
	a.notef("\n%s\n  ferrule check\n  ferrule chat", next)
	return nil
}
