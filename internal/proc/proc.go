// Package proc runs a command in a process group of its own, so that its children end with it.
package proc

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

// Command is [exec.CommandContext] for a process that leads a new group and has
// no controlling terminal. When ctx ends, the whole group is killed.
// The caller sets Env, usually from package childenv.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = newGroup()
	cmd.Cancel = func() error { return Kill(cmd) }
	cmd.WaitDelay = 250 * time.Millisecond // a child left behind may hold the output pipes open
	return cmd
}

// Run starts a [Command] and calls [Wait].
func Run(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	return Wait(cmd)
}

// Wait waits for a started [Command], then kills whatever it left running. If
// this process dies meanwhile, even by SIGKILL, the group ends too.
func Wait(cmd *exec.Cmd) error {
	if release, err := tether(cmd); err == nil { // a system without the means still runs the command
		defer release()
	}
	err := cmd.Wait()
	_ = Kill(cmd) // usually nothing is left
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
