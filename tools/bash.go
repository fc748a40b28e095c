package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/fspath"
	"github.com/ferrule/ferrule/internal/proc"
	"github.com/ferrule/ferrule/internal/sandbox"
	"github.com/ferrule/ferrule/permission"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = 10 * time.Minute
	maxJobs        = 32 // running at once in a session
)

type bashInput struct {
	Command         string `json:"command"`
	Description     string `json:"description,omitempty" jsonschema:"what it does, in a few words for the user"`
	Timeout         int    `json:"timeout,omitempty" jsonschema:"in milliseconds, up to 600000; 120000 by default, or none in the background"`
	RunInBackground bool   `json:"run_in_background,omitempty" jsonschema:"return at once with a task_id for TaskOutput and TaskStop"`
}

func (o Options) sandboxed() bool { return runtime.GOOS == "linux" && !o.NoSandbox }

const sandboxNote = "Commands can write only in the working directories and $TMPDIR."

func (o Options) bashTool() *ferrule.Tool {
	description := "Run a Bash command with no input. Each starts in the working directory, in a new shell: " +
		"cd and variables do not carry over, and what it leaves running is ended. For a server, use run_in_background."
	if o.sandboxed() {
		description += " " + sandboxNote
	}
	return guarded("Bash", description, func(in bashInput) permission.Request { return permission.Request{Command: in.Command} }, o.bash)
}

func (o Options) bash(ctx context.Context, in bashInput) (string, error) {
	timeout, err := milliseconds(in.Timeout)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(in.Command) == "" {
		return "", errors.New("the command is empty")
	}
	sh := sessionState[shell](ctx)
	if in.RunInBackground {
		j, err := sh.start(context.WithoutCancel(ctx), o, in.Command, timeout)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Started in the background with task_id %s.", j.id), nil
	}
	j, err := sh.start(ctx, o, in.Command, cmp.Or(timeout, defaultTimeout))
	if err != nil {
		return "", err
	}
	<-j.done
	sh.forget(j)
	output := j.output.take()
	if o.sandboxed() && strings.Contains(strings.ToLower(output), "permission denied") {
		output += "\n[" + sandboxNote + "]"
	}
	return output, j.err
}

func milliseconds(n int) (time.Duration, error) {
	if n < 0 || int64(n) > maxTimeout.Milliseconds() {
		return 0, fmt.Errorf("timeout must be from 0 to %d milliseconds", maxTimeout.Milliseconds())
	}
	return time.Duration(n) * time.Millisecond, nil
}

// A shell holds a session's jobs and temporary folder.
type shell struct {
	mu   sync.Mutex
	jobs []*job
	temp string
}

// start runs script until it ends, ctx ends, a timeout that is not zero passes, or the shell is closed.
func (s *shell) start(ctx context.Context, o Options, script string, timeout time.Duration) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(slices.DeleteFunc(slices.Clone(s.jobs), (*job).ended)) >= maxJobs {
		return nil, fmt.Errorf("%d commands are running: stop one first", maxJobs)
	}
	ctx, j := newJob(ctx)
	dirs := ferrule.CallFrom(ctx).Policy.WorkingDirs()
	cmd := proc.Command(ctx, "bash", "-c", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dirs[0], &j.output, &j.output
	// The first two would make the script do other than what the policy saw.
	cmd.Env = append(childenv.Environ(childenv.From(ctx)...), "BASH_ENV=", "CDPATH=", "PWD="+dirs[0], "GIT_TERMINAL_PROMPT=0")
	var err error
	if o.sandboxed() {
		err = s.startSandboxed(cmd, o, dirs)
	} else {
		cmd.Env = append(cmd.Env, o.Env...)
		err = cmd.Start()
	}
	if err != nil {
		j.stop(err)
		return nil, err
	}
	s.jobs = append(s.jobs, j)
	go j.wait(ctx, cmd, timeout)
	return j, nil
}

func (s *shell) startSandboxed(cmd *exec.Cmd, o Options, dirs []string) (err error) {
	if s.temp == "" {
		if s.temp, err = os.MkdirTemp("", "ferrule-"); err != nil {
			return err
		}
	}
	cache := cmp.Or(o.projectCache(dirs[0]), s.temp)
	cmd.Env = slices.Concat(cmd.Env, []string{
		"TMPDIR=" + s.temp, "XDG_CACHE_HOME=" + cache, "GOCACHE=" + filepath.Join(cache, "go-build"), "npm_config_cache=" + filepath.Join(cache, "npm"),
	}, o.Env)
	writable := append(slices.Clip(dirs), s.temp, cache)
	for _, dir := range o.Writable {
		writable = append(writable, fspath.Join(dirs[0], expandHome(dir)))
	}
	err = sandbox.Start(cmd, writable)
	if errors.Is(err, sandbox.ErrUnavailable) {
		return fmt.Errorf("the command was not run: %w; the agent's owner can turn the sandbox off, with claude.bash.no_sandbox or Options.NoSandbox", err)
	}
	return err
}

// projectCache returns a lasting cache folder, or "" if there can be none. Each
// project has its own, so that a command in one cannot plant code for another.
func (o Options) projectCache(project string) string {
	dir := o.CacheDir
	if dir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(userCache, "ferrule", "bash")
	}
	dir, err := filepath.Abs(filepath.Join(dir, digest(project)[:16]))
	if err != nil || os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return dir
}

func (s *shell) forget(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = slices.DeleteFunc(s.jobs, func(other *job) bool { return other == j })
}

func (s *shell) find(id string) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.jobs, func(j *job) bool { return j.id == id }); i >= 0 {
		return s.jobs[i], nil
	}
	return nil, fmt.Errorf("no background command has the task_id %q: they end when the session is closed", id)
}

// Close ends every job. The session's scope calls it.
func (s *shell) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		j.end()
	}
	return os.RemoveAll(s.temp)
}

type taskOutputInput struct {
	TaskID  string `json:"task_id"`
	Block   *bool  `json:"block,omitempty" jsonschema:"wait for it to end; true by default"`
	Timeout int    `json:"timeout,omitempty" jsonschema:"how long to wait, in milliseconds; 30000 by default"`
}

func taskOutputTool() *ferrule.Tool {
	return readOnly(ferrule.NewTool("TaskOutput", "Get a background command's status, and its output since you last asked.",
		func(ctx context.Context, in taskOutputInput) (string, error) {
			timeout, timeoutErr := milliseconds(in.Timeout)
			j, err := sessionState[shell](ctx).find(in.TaskID)
			if err = errors.Join(err, timeoutErr); err != nil {
				return "", err
			}
			if in.Block == nil || *in.Block {
				select {
				case <-j.done:
				case <-time.After(cmp.Or(timeout, 30*time.Second)):
				case <-ctx.Done():
					return "", ctx.Err()
				}
			}
			return j.report(), nil
		}))
}

type taskStopInput struct {
	TaskID string `json:"task_id"`
}

// TaskStop needs no approval: it can end only what the session was allowed to start.
func taskStopTool() *ferrule.Tool {
	return readOnly(ferrule.NewTool("TaskStop", "Stop a background command and everything that it started.",
		func(ctx context.Context, in taskStopInput) (string, error) {
			j, err := sessionState[shell](ctx).find(in.TaskID)
			if err != nil {
				return "", err
			}
			j.end()
			return j.report(), nil
		}))
}
