//go:build unix

package proc

import (
	"context"
	"os/exec"
	"strconv"
)

// tether makes the group of a started [Command] end if this process dies, even
// by SIGKILL. Call release once it has ended.
//
// A shell waits on a pipe that only this process holds. Linux's parent-death
// signal would reach only the leader, which is often a launcher such as npx.
func tether(cmd *exec.Cmd) (release func(), err error) {
	watcher := Command(context.Background(), "/bin/sh", "-c", `read -r _; kill -s KILL -- "-$0"`, strconv.Itoa(cmd.Process.Pid))
	watcher.Env = []string{}
	if _, err := watcher.StdinPipe(); err != nil { // watcher keeps it open until it is waited for
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = Kill(watcher)
		_ = watcher.Wait()
	}, nil
}
