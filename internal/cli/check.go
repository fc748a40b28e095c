package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/eval"
	"github.com/ferrule/ferrule/internal/render"
)

func (a *app) checkCommand() *cobra.Command {
	var (
		flags   agentFlags
		offline bool
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "check [AGENT]",
		Short: "Report every problem with an agent",
		Long: `Report every problem with an agent, each with its file, line, field and remedy.
The exit code is 2 if there is an error, and 0 if there are only warnings.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := strings.Join(args, "")
			flags.tests = new(eval.Suite).Load
			loader, err := a.loader(name, &flags)
			if err != nil {
				return err
			}
			loader.Offline = offline
			problems := loader.Check(cmd.Context(), name)
			if asJSON {
				err = json.NewEncoder(a.stdout).Encode(append(agentfile.Problems{}, problems...))
			} else {
				_, err = fmt.Fprintln(a.stdout, render.Clean(checkReport(problems, offline)))
			}
			if problems.Errors() > 0 {
				return exitUsage
			}
			return err
		},
	}
	flags.register(cmd)
	a.addNetBoxFlags(cmd)
	cmd.Flags().BoolVar(&offline, "offline", false, "read only the files: skip credentials, unset variables, programs, servers and retired models")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the problems as a JSON array")
	return cmd
}

func checkReport(problems agentfile.Problems, offline bool) string {
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	}
	report := "ok: no problems"
	if errs := problems.Errors(); len(problems) > 0 {
		report = fmt.Sprintf("%s\n%s, %s", problems, count(errs, "error"), count(len(problems)-errs, "warning"))
	}
	if offline {
		report += " (offline: credentials, variables, programs and servers were not checked)"
	}
	return report
}
