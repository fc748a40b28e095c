package tools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule/internal/proc"
)

// maxOutput is how many bytes of a command's output one call gives the model.
const maxOutput = 30_000

var errStopped = errors.New("stopped")

// A job is a shell command that has started.
type job struct {
	id     string
	output clip
	stop   context.CancelCauseFunc
	done   chan struct{}
	err    error // how it ended; set before done closes
}

// newJob returns a job and the context for its command. The id is random so
// that one from before a restart cannot name another job.
func newJob(ctx context.Context) (context.Context, *job) {
	ctx, stop := context.WithCancelCause(ctx)
	return ctx, &job{id: strings.ToLower(rand.Text()[:8]), stop: stop, done: make(chan struct{})}
}

// wait reaps the command and whatever it left running. A zero timeout means none.
func (j *job) wait(ctx context.Context, cmd *exec.Cmd, timeout time.Duration) {
	defer close(j.done)
	defer j.stop(nil)
	if timeout > 0 {
		defer time.AfterFunc(timeout, func() { j.stop(fmt.Errorf("timed out after %s", timeout)) }).Stop()
	}
	if j.err = proc.Wait(cmd); j.err != nil && ctx.Err() != nil {
		j.err = context.Cause(ctx)
	}
}

// end stops the job and returns when it is gone.
func (j *job) end() {
	j.stop(errStopped)
	<-j.done
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// report returns the job's state and the output since the last report.
func (j *job) report() string {
	status := "running"
	if j.ended() {
		status = "completed"
		if j.err != nil {
			status = j.err.Error()
		}
	}
	return strings.TrimSpace("Status: " + status + "\n" + j.output.take())
}

// A clip keeps the start and the end of what is written to it, in bounded memory.
type clip struct {
	mu         sync.Mutex
	head, tail []byte
	total      int
}

func (c *clip) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += len(p)
	n := min(len(p), maxOutput/2-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	if extra := len(c.tail) - maxOutput/2; extra > 0 {
		c.tail = c.tail[:copy(c.tail, c.tail[extra:])]
	}
	return len(p), nil
}

// take returns the text, saying how much is missing from its middle, and empties the clip.
func (c *clip) take() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var gap string
	if lost := c.total - len(c.head) - len(c.tail); lost > 0 {
		gap = fmt.Sprintf("\n[%d of %d bytes left out here]\n", lost, c.total)
	}
	text := string(c.head) + gap + string(c.tail)
	c.head, c.tail, c.total = nil, nil, 0
	return strings.TrimRight(strings.ToValidUTF8(text, "\uFFFD"), "\n")
}
