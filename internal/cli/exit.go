package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/ferrule/ferrule"
)

// An exitCode, as an error or wrapped in one by withCode, sets how the process
// ends. By itself it prints nothing.
type exitCode int

const (
	exitFindings    exitCode = 1 // a test failed or an audit found something
	exitUsage       exitCode = 2 // usage or configuration
	exitFailed      exitCode = 3 // the run failed
	exitNoMetric    exitCode = 4 // a metric could not be computed
	exitInterrupted exitCode = 130
)

func (exitCode) Error() string { return "" }

func withCode(code exitCode, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w%w", code, err)
}

func usageErrorf(format string, args ...any) error {
	return withCode(exitUsage, fmt.Errorf(format, args...))
}

// exit reports how a command ended and returns its exit code.
func (a *app) exit(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	code, chosen := errors.AsType[exitCode](err)
	switch {
	case !a.started:
		code, err = exitUsage, fmt.Errorf("%w\nRun \"ferrule --help\" for usage", err)
	case ctx.Err() != nil, errors.Is(err, ferrule.ErrInterrupted):
		code, err = exitInterrupted, ferrule.ErrInterrupted
	case chosen:
	case errors.Is(err, ferrule.ErrStartup), errors.Is(err, ferrule.ErrNotFound):
		code = exitUsage
	default:
		code = exitFailed
	}
	if err.Error() != "" {
		a.notef("ferrule: %v", err)
	}
	return int(code)
}
