package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strconv"
	"sync"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/telemetry"
)

// observers are what watches the agents of one invocation.
type observers struct {
	telemetry telemetry.Telemetry

	mu        sync.Mutex
	audit     *telemetry.Audit
	auditFile *os.File
}

// exportLogs makes a.log feed telemetry too, if an agent turns that on.
func (a *app) exportLogs() {
	t := &a.observers.telemetry
	t.Version, t.Console, t.Log = version(), a.stderr, a.log
	a.log = slog.New(slog.NewMultiHandler(a.log.Handler(), t.Handler()))
}

// observe gives an agent the telemetry and audit log that are asked for.
func (a *app) observe(ctx context.Context, agent *agentfile.Agent) error {
	trace, err := a.observers.telemetry.Observer(ctx, agent.File)
	if err != nil {
		return withCode(exitUsage, err)
	}
	audit, err := a.auditObserver(agent.File)
	agent.Observe = telemetry.Join(agent.Observe, trace, audit)
	return err
}

func (a *app) auditObserver(file *agentfile.File) (ferrule.Observer, error) {
	path, o := a.getenv("FERRULE_AUDIT_LOG"), &a.observers
	if path == "" {
		return nil, nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.audit == nil {
		content, err := strconv.ParseBool(cmp.Or(a.getenv("FERRULE_AUDIT_CONTENT"), "false"))
		if err != nil {
			return nil, usageErrorf("FERRULE_AUDIT_CONTENT is %q: use true or false", a.getenv("FERRULE_AUDIT_CONTENT"))
		}
		w := a.stderr
		if path != "-" {
			if o.auditFile, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
				return nil, usageErrorf("FERRULE_AUDIT_LOG: %w", err)
			}
			w = o.auditFile
		}
		o.audit = telemetry.NewAudit(w, content, a.log)
	}
	return o.audit.Observer(file), nil
}

// close flushes telemetry, and fails if the audit log is not whole.
func (o *observers) close(ctx context.Context) (err error) {
	o.telemetry.Close(ctx)
	if o.audit != nil {
		err = o.audit.Err()
	}
	if o.auditFile != nil {
		err = errors.Join(err, o.auditFile.Close())
	}
	return err
}
