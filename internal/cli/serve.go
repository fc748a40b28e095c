package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/telemetry"
	"github.com/ferrule/ferrule/server"
	"github.com/ferrule/ferrule/server/agui"
	"github.com/ferrule/ferrule/server/holodeck"
	"github.com/ferrule/ferrule/server/mcpagent"
)

const defaultPort = 8001

type serveFlags struct {
	agentFlags
	host      string
	port      int
	signIn    string
	origins   []string
	limits    server.Limits
	drain     time.Duration
	retention age

	anyPort bool             // take a free port if the default is in use
	ready   func(url string) // called once requests are answered
}

func (a *app) serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve [AGENT...]",
		Short: "Serve agents in a web chat, with a REST API",
		Long: `Serve agents in a web chat, with a REST API and a chat socket. AGENT is a YAML
file, a folder with agent.yaml or a built-in name, and defaults to ./agent.yaml.

Any address but loopback needs sign-in: set FERRULE_ACCESS_TOKEN to
"NAME:TOKEN,NAME:TOKEN", or let people use their own NetBox tokens.`,
		Example: "  ferrule serve netbox\n  ferrule serve netbox --host 0.0.0.0 --max-daily-spend 5",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.serve(cmd, args, &flags) },
	}
	flags.register(cmd)
	a.addNetBoxFlags(cmd)
	a.addChangeFlags(cmd)
	flags.registerPort(cmd)
	f := cmd.Flags()
	f.StringVar(&flags.host, "host", "127.0.0.1", "`address` to listen on")
	f.StringVar(&flags.signIn, "sign-in", "", "`kind` of token that people sign in with: token or netbox (default: whichever is set up, if one is needed)")
	f.StringSliceVar(&flags.origins, "cors-origins", nil, "`origins` of front ends served elsewhere (default CORS_ORIGINS)")
	f.IntVar(&flags.limits.MessageBytes, "max-message-bytes", 0, "most `bytes` in one message (default 1048576)")
	f.IntVar(&flags.limits.UserTurns, "max-user-turns", 0, "most `turns` in flight for one person (default 16)")
	f.IntVar(&flags.limits.Turns, "max-server-turns", 0, "most `turns` in flight for everyone (default 2000)")
	f.Float64Var(&flags.limits.DailySpend, "max-daily-spend", 0, "most US `dollars` that one person may spend in a UTC day (default no limit)")
	f.DurationVar(&flags.drain, "drain", 20*time.Second, "how long running turns get to finish on shutdown")
	f.Var(&flags.retention, "retention", "delete conversations that have not been used for this `age`, such as 90d (default: keep them)")
	return cmd
}

func (f *serveFlags) registerPort(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.port, "port", defaultPort, "`port` to listen on, also read from BACKEND_PORT; 0 takes a free one")
}

func (a *app) serve(cmd *cobra.Command, names []string, flags *serveFlags) (err error) {
	ctx := cmd.Context()
	if len(names) == 0 {
		names = []string{""}
	}
	flags.modelOptional = true
	var agents []*servedAgent
	for _, name := range names {
		agent, loadErr := a.loadServedAgent(ctx, name, &flags.agentFlags)
		if loadErr != nil {
			return loadErr
		}
		defer func() { err = errors.Join(err, agent.close()) }()
		agents = append(agents, agent)
	}

	cfg := server.Config{Origins: flags.origins, Limits: flags.limits, Version: version(), Logger: a.log}
	for _, agent := range agents {
		cfg.Agents = append(cfg.Agents, agent.Agent)
	}
	if cfg.Origins == nil { // as a list, or as the JSON array that Python servers take
		cfg.Origins = strings.FieldsFunc(strings.Trim(a.getenv("CORS_ORIGINS"), "[] "), func(r rune) bool { return strings.ContainsRune(`, "'`, r) })
	}
	if cfg.Auth, err = a.chooseSignIn(flags, agents); err != nil {
		return err
	}
	store, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	cfg.Store = store
	handler, err := server.New(cfg)
	if err != nil {
		return withCode(exitUsage, err)
	}
	holodeck.Register(handler)
	agui.Register(handler)
	mcpagent.Register(handler, cfg.Version)
	listener, err := a.listen(ctx, flags, cmd.Flags().Changed("port"))
	if err != nil {
		return errors.Join(err, handler.Shutdown(ctx))
	}

	url := "http://" + listener.Addr().String()
	if addr := listener.Addr().(*net.TCPAddr); addr.IP.IsUnspecified() {
		url = fmt.Sprint("http://localhost:", addr.Port)
	}
	fmt.Fprintf(a.stdout, "Ferrule is at %s\n", url)
	if cfg.Auth != nil {
		a.notef("People sign in with their %s.", cfg.Auth.Label)
	}
	if !server.IsLoopback(flags.host) {
		a.notef("warning: this is plain HTTP on %s. Put a TLS proxy in front, or tokens cross the network unencrypted.", listener.Addr())
	}
	for _, agent := range agents {
		if err := agent.Check(); err != nil {
			a.notef("%s has no model yet (%s).", agent.Name, strings.TrimPrefix(err.Error(), ferrule.ErrStartup.Error()+": "))
		}
	}
	choresCtx, stopChores := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer stopChores()
	for _, agent := range agents {
		chores.Go(func() { a.warmNetBox(choresCtx, agent) })
	}
	if flags.retention > 0 {
		chores.Go(func() { a.retain(choresCtx, store, flags.retention) })
	}
	if flags.ready != nil {
		flags.ready(url)
	}
	_, replica := store.(server.Cluster)
	return a.serveUntilDone(ctx, listener, handler, flags.drain, replica)
}

func (a *app) listen(ctx context.Context, flags *serveFlags, portGiven bool) (net.Listener, error) {
	port := strconv.Itoa(flags.port)
	if !portGiven {
		port, portGiven = cmp.Or(a.getenv("BACKEND_PORT"), port), a.getenv("BACKEND_PORT") != ""
	}
	var config net.ListenConfig
	listener, err := config.Listen(ctx, "tcp", net.JoinHostPort(flags.host, port))
	if err != nil && flags.anyPort && !portGiven {
		listener, err = config.Listen(ctx, "tcp", net.JoinHostPort(flags.host, "0"))
	}
	if err != nil {
		return nil, usageErrorf("%w: choose another --port or --host", err)
	}
	return listener, nil
}

// serveUntilDone serves until ctx ends, and then gives running turns time to finish.
func (a *app) serveUntilDone(ctx context.Context, listener net.Listener, handler *server.Server, drain time.Duration, replica bool) error {
	web := &http.Server{
		Handler: telemetry.Continue(handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		a.log.Info("shutting down", "drain", drain)
	}
	if replica {
		// A refused connection makes a proxy try the next replica, where a 503
		// would reach the person. Any of them can still reach the turns here.
		web.SetKeepAlivesEnabled(false)
		_ = listener.Close() // it is not used again
	}
	turnsCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drain)
	defer cancel()
	err = errors.Join(err, handler.Shutdown(turnsCtx))

	// A browser's spare connections would otherwise hold this up for seconds.
	requestsCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	if web.Shutdown(requestsCtx) != nil {
		err = errors.Join(err, web.Close())
	}
	return err
}
