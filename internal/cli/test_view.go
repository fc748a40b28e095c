package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/eval"
	"github.com/ferrule/ferrule/eval/view"
	"github.com/ferrule/ferrule/server"
)

func (a *app) testViewCommand() *cobra.Command {
	var flags serveFlags
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "view [AGENT]",
		Short: "Browse and compare an agent's saved runs",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, name := cmd.Context(), strings.Join(args, "")
			if !server.IsLoopback(flags.host) {
				return usageErrorf("--host: runs hold transcripts and this page has no sign-in, so it listens only on loopback; reach it through ssh -L")
			}
			loader, err := a.loader(name, nil)
			if err != nil {
				return err
			}
			loader.Offline = true
			file, err := loader.Read(name)
			if err != nil {
				return problemsError(err)
			}
			listener, err := a.listen(ctx, &flags, true)
			if err != nil && !cmd.Flags().Changed("port") {
				flags.port = 0
				listener, err = a.listen(ctx, &flags, true)
			}
			if err != nil {
				return err
			}
			url := "http://" + listener.Addr().String()
			fmt.Fprintf(a.stdout, "The test runs of %s are at %s\n", file.Name, url)
			if !noBrowser {
				a.openBrowser(url)
			}
			web := &http.Server{Handler: localOnly(view.Handler(file.Name, eval.StoreOf(file))), ReadHeaderTimeout: 10 * time.Second}
			defer context.AfterFunc(ctx, func() { _ = web.Close() })()
			if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&flags.host, "host", "127.0.0.1", "loopback `address` to listen on")
	cmd.Flags().IntVar(&flags.port, "port", 8501, "`port` to listen on; 0 takes a free one")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "do not open a browser")
	return cmd
}

// localOnly refuses a web page that has pointed its own name at this machine.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !server.IsLoopback(r.Host) {
			http.Error(w, "this page answers only at localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
