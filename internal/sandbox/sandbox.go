// Package sandbox starts a command that can write only in given folders. It has effect on Linux alone.
package sandbox

import "errors"

// ErrUnavailable means that a Linux kernel lacks Landlock, or a container blocks it.
var ErrUnavailable = errors.New("this kernel does not offer Landlock")
