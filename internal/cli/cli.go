// Package cli is the ferrule command. It wires providers, tool kinds and stores
// together, and is the only code that prints or reads the environment unasked.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/internal/render"
)

// An app is one invocation of the command.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer // results, and everything else
	getenv         func(string) string
	log            *slog.Logger
	observers      observers

	netbox  netboxFlags
	dotenv  dotenvState
	started bool // the command line was understood

	databaseURL string
	forceIngest bool // agents rebuild their knowledge indexes as they start
}

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // a closed terminal, unless nohup says otherwise
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}
	err := a.rootCommand().ExecuteContext(ctx)
	return a.exit(ctx, errors.Join(err, a.observers.close(ctx)))
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "ferrule",
		Short:         "Claude agents in one binary, and exact answers about a NetBox network",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateFlagGroups(); err != nil {
				return err
			}
			a.started = true
			return a.setUp()
		},
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	for _, command := range []func() *cobra.Command{
		a.runCommand,
		a.netboxCommand,
		a.initCommand,
		a.checkCommand,
		a.testCommand,
		a.chatCommand,
		a.serveCommand,
		a.demoCommand,
		a.sessionsCommand,
		a.indexCommand,
		a.searchCommand,
	} {
		root.AddCommand(command())
	}
	a.addIngestFlag(root)
	a.addDatabaseFlag(root)
	a.addVersion(root)
	a.addCompletions(root)
	return root
}

func (a *app) setUp() error {
	a.readDotenvs()
	var level slog.Level
	if name := strings.ToUpper(a.getenv("LOG_LEVEL")); name != "" {
		// The other two spellings are Python's.
		name = strings.NewReplacer("WARNING", "WARN", "CRITICAL", "ERROR").Replace(name)
		if err := level.UnmarshalText([]byte(name)); err != nil {
			return usageErrorf("LOG_LEVEL is %q: use debug, info, warn or error", a.getenv("LOG_LEVEL"))
		}
	}
	a.log = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))
	a.exportLogs()
	return nil
}

// notef tells the person something that is not a result.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, render.Clean(fmt.Sprintf(format, args...)))
}

// screen describes stdout.
func (a *app) screen() render.Screen {
	file, ok := a.stdout.(*os.File)
	if !ok || !isTerminal(file) {
		return render.Screen{}
	}
	width, _, _ := term.GetSize(file.Fd()) // zero, on failure, means no limit
	return render.Screen{Width: width, Links: a.getenv("NO_COLOR") == "" && a.getenv("TERM") != "dumb"}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}
