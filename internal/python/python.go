// Package python runs people's Python code in a child process that stays up
// between calls.
package python

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/ferrule/ferrule/internal/proc"
)

//go:embed bridge.py
var bridge string

const maxReply = 64 << 20

// Program returns the interpreter for a project: that of a virtual environment
// in its folder, or else the name to look for on PATH.
func Program(dir string) string {
	inside, name := "bin/python", "python3"
	if runtime.GOOS == "windows" {
		inside, name = "Scripts/python.exe", "python"
	}
	for _, venv := range []string{".venv", "venv"} {
		if path, err := exec.LookPath(filepath.Join(dir, venv, inside)); err == nil {
			return path
		}
	}
	return name
}

// A Worker answers requests with a Python script. Fill it in, then share it.
//
// It starts on first use, and again after its process has died. Calls share the
// one process, and so its modules' state; those that overlap run on threads.
type Worker struct {
	Program string   // see [Program]
	Dir     string   // the working directory, from which modules are imported too
	Env     []string // see package childenv

	// Script defines handle(request), whose result is the reply. It is given
	// wait(value), which awaits the result of an async function and returns any
	// other as it is.
	Script string

	mu      sync.Mutex
	current *process
	all     map[*process]bool
	lastID  int
	closed  bool
}

type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr proc.Tail
	exited chan struct{}
	err    error // why it exited

	writing sync.Mutex
	calls   map[int]chan reply // guarded by the worker
}

type reply struct {
	ID     int
	Result json.RawMessage
	Error  string
}

// Call sends request to the script as JSON, and unmarshals its reply into
// result. An exception is an error with its type, message and line.
//
// Python cannot stop a thread. So when ctx ends, new calls go to a new process,
// and the old one is killed as soon as no other call is waiting for it.
func (w *Worker) Call(ctx context.Context, request, result any) error {
	p, id, replied, err := w.begin()
	if err != nil {
		return err
	}
	abandoned := false
	defer func() { w.end(p, id, abandoned) }()
	line, err := json.Marshal(map[string]any{"id": id, "request": request})
	if err != nil {
		return err
	}
	go p.send(line) // it ends with the process, at the latest

	var r reply
	select {
	case r = <-replied:
	case <-p.exited:
		if len(replied) == 0 {
			return p.err
		}
		r = <-replied
	case <-ctx.Done():
		abandoned = true
		return context.Cause(ctx)
	}
	if r.Error != "" {
		return errors.New(r.Error)
	}
	return json.Unmarshal(r.Result, result)
}

// Close ends the worker's processes and their children.
func (w *Worker) Close() error {
	w.mu.Lock()
	all := w.all
	w.all, w.closed = nil, true
	w.mu.Unlock()
	for p := range all {
		_ = p.stdin.Close() // it then exits by itself, which flushes the files that it has open
		select {
		case <-p.exited:
		case <-time.After(time.Second):
			_ = proc.Kill(p.cmd)
			<-p.exited
		}
	}
	return nil
}

func (w *Worker) begin() (p *process, id int, replied chan reply, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, 0, nil, errors.New("the Python process has been closed")
	}
	if w.current == nil {
		if w.current, err = w.start(); err != nil {
			return nil, 0, nil, fmt.Errorf("start Python: %w", err)
		}
	}
	w.lastID++
	replied = make(chan reply, 1)
	w.current.calls[w.lastID] = replied
	return w.current, w.lastID, replied, nil
}

func (w *Worker) end(p *process, id int, abandoned bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(p.calls, id)
	if abandoned && w.current == p {
		w.current = nil
	}
	if w.current != p && len(p.calls) == 0 && w.all[p] {
		_ = proc.Kill(p.cmd) // it may have just exited
	}
}

func (w *Worker) start() (*process, error) {
	p := &process{exited: make(chan struct{}), calls: map[int]chan reply{}}
	p.cmd = proc.Command(context.Background(), w.Program, "-X", "utf8", "-c", bridge)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr = w.Dir, append([]string{}, w.Env...), &p.stderr
	stdout, child := io.Pipe()
	p.cmd.Stdout = child
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	if w.all == nil {
		w.all = map[*process]bool{}
	}
	w.all[p] = true
	go func() { _ = child.CloseWithError(proc.Wait(p.cmd)) }()
	go w.listen(p, stdout)
	script, _ := json.Marshal(w.Script) // a string always marshals
	p.send(script)
	return p, nil
}

// listen hands out a process's replies until it exits.
func (w *Worker) listen(p *process, stdout *io.PipeReader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxReply)
	for lines.Scan() {
		var r reply
		if json.Unmarshal(lines.Bytes(), &r) != nil {
			continue // printed while the interpreter started
		}
		w.mu.Lock()
		if replied := p.calls[r.ID]; replied != nil {
			replied <- r
		}
		w.mu.Unlock()
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.err = fmt.Errorf("the result is over the limit of %d MiB", maxReply>>20)
		_ = proc.Kill(p.cmd)
		_, _ = io.Copy(io.Discard, stdout)
	} else {
		p.err = fmt.Errorf("the Python process ended (%s): %s", p.cmd.ProcessState, p.stderr.String())
	}
	w.mu.Lock()
	if delete(w.all, p); w.current == p {
		w.current = nil
	}
	w.mu.Unlock()
	close(p.exited)
}

func (p *process) send(line []byte) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_, _ = p.stdin.Write(append(line, '\n')) // if it has died, its exit says why
}
