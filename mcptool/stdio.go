package mcptool

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/proc"
)

const (
	maxMessage = 64 << 20
	exitGrace  = time.Second // for a server to end by itself once its input is closed
)

// A process is a running server. Reading it gives the messages that it prints.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	stderr proc.Tail // complete once exited is closed
	exited chan struct{}

	lines            *bufio.Reader
	pending          []byte
	midLine, discard bool
}

func (c *Client) start() (*process, error) {
	p := &process{cmd: proc.Command(context.Background(), c.Command, c.Args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stderr, p.cmd.Env = c.Dir, &p.stderr, childenv.Environ()
	for name, value := range c.Env {
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	// Not StdoutPipe, which would lose the last reply of a server that then exits.
	stdout, child, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer child.Close()
	p.cmd.Stdout, p.stdout, p.lines = child, stdout, bufio.NewReaderSize(stdout, 64<<10)
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	go func() {
		defer close(p.exited)
		_ = proc.Wait(p.cmd) // lastWords reports the status
	}()
	return p, nil
}

// Read skips lines that are not JSON objects. Many servers print a banner or a
// log line among their messages, and other clients let them.
func (p *process) Read(buf []byte) (int, error) {
	for len(p.pending) == 0 {
		part, err := p.lines.ReadSlice('\n')
		if len(part) == 0 {
			return 0, err
		}
		if !p.midLine {
			p.discard = part[0] != '{' || err == nil && !bytes.Contains(part, []byte(`"jsonrpc"`))
		}
		if p.midLine = err != nil; !p.discard {
			p.pending = part
		}
	}
	n := copy(buf, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

// Close ends reading, not the process.
func (p *process) Close() error { return p.stdout.Close() }

// stop ends the process and its group, and waits. A nil process has ended.
func (p *process) stop() {
	if p == nil {
		return
	}
	_ = p.stdin.Close()
	if !p.exitsWithin(exitGrace) {
		_ = proc.Kill(p.cmd)
		<-p.exited
	}
}

func (p *process) exitsWithin(wait time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(wait):
		return false
	}
}

// lastWords says how the process ended, or nothing if it is still running.
func (p *process) lastWords() string {
	if !p.exitsWithin(exitGrace / 2) {
		return ""
	}
	return strings.TrimSuffix(p.cmd.ProcessState.String()+": "+strings.TrimSpace(string(p.stderr)), ": ")
}

// hide removes the values that a server was given, which may be secrets, from what it said.
func hide(text string, env map[string]string) string {
	for name, value := range env {
		if len(value) >= 8 {
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}
	return text
}
