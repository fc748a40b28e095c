package proc

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func newGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Kill ends a [Command] and its descendants. It returns [os.ErrProcessDone] if the
// command has ended: Windows cannot find the children of a process that is gone.
func Kill(cmd *exec.Cmd) error {
	if cmd.Process == nil {
		return os.ErrProcessDone
	}
	var err error
	// Holding the handle keeps the id from passing to another process.
	if cmd.Process.WithHandle(func(uintptr) {
		err = exec.CommandContext(context.Background(), "taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}) != nil {
		return os.ErrProcessDone
	}
	if err != nil {
		return cmd.Process.Kill()
	}
	return nil
}
