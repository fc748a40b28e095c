//go:build !linux

package sandbox

import "os/exec"

// Start starts cmd. This system has no sandbox, so the command can write anywhere.
func Start(cmd *exec.Cmd, _ []string) error { return cmd.Start() }
