package cli

import (
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/childenv"
)

func (a *app) demoCommand() *cobra.Command {
	var (
		flags  = serveFlags{host: "127.0.0.1", anyPort: true, drain: time.Second}
		noOpen bool
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Open the web chat on a sample network",
		Long: `Open the web chat on a small, made-up network that is built in. With no API key
the SQL console and the saved queries still work.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.netbox.sample = true
			// Its own name keeps these conversations apart from those about a real network.
			flags.adjust = func(file *agentfile.File) { file.Name = "demo" }
			if !noOpen && isTerminal(a.stdout) {
				flags.ready = a.openBrowser
			}
			return a.serve(cmd, []string{"netbox"}, &flags)
		},
	}
	flags.registerPort(cmd)
	cmd.Flags().StringVar(&flags.model, "model", "", "use this `model`: NAME, PROVIDER/NAME or auto")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "do not open a browser")
	return cmd
}

// openBrowser does its best. The address has been printed in any case.
func (a *app) openBrowser(url string) {
	var cmd *exec.Cmd
	switch {
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", url)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	case a.getenv("DISPLAY") != "" || a.getenv("WAYLAND_DISPLAY") != "":
		cmd = exec.Command("xdg-open", url)
	default:
		return
	}
	cmd.Env = childenv.Environ()
	go func() {
		if err := cmd.Run(); err != nil {
			a.log.Debug("no browser opened", "error", err)
		}
	}()
}
