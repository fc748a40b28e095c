package settings

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/httpclient"
	"github.com/ferrule/ferrule/internal/proc"
)

// A CommandHook is a program that reads an event as JSON and answers with its
// exit code and output, as Claude Code's hooks do. Its Run method suits
// [ferrule.Hook.Run].
type CommandHook struct {
	// Command is a shell command or, if Args is not nil, a program to run with no shell.
	Command string
	Args    []string

	ProjectDir string   // where it runs, and $CLAUDE_PROJECT_DIR; empty means the working directory
	Env        []string // "NAME=value" entries, added to an environment without credentials
}

// Run runs the command. When ctx ends, so do the command and its children.
func (h CommandHook) Run(ctx context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	input, err := hookInput(ctx, in)
	if err != nil {
		return ferrule.HookOutput{}, err
	}
	dir := cmp.Or(h.ProjectDir, in.Dir)
	argv := []string{"bash", "-c", h.Command}
	if h.Args != nil {
		argv = append([]string{h.Command}, h.Args...)
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "${CLAUDE_PROJECT_DIR}", dir)
		}
	} else if _, err := exec.LookPath("bash"); err != nil {
		argv[0] = "sh"
	}
	var stdout, stderr capture
	cmd := proc.Command(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(childenv.Environ(h.Env...), "CLAUDE_PROJECT_DIR="+dir, "PWD="+dir)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	// Not proc.Run: a hook may mean to leave something running, such as a sound.
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}

	said := clip(strings.TrimSpace(stderr.text.String()))
	out, badReply := parseReply(in.Event, stdout.text.Bytes())
	switch {
	case cmd.ProcessState.ExitCode() == 2:
		return block(in.Event, cmp.Or(said, out.Reason, "a hook refused it")), nil
	case err == nil:
		return failed(in.Event, out, badReply)
	case badReply == nil && isJSON(stdout.text.Bytes()) && (in.Event != ferrule.PreToolUse || out.Block || out.Permission == ferrule.HookDeny):
		return out, nil
	default:
		// The command is left out: it may hold a secret, and the model reads this.
		return failed(in.Event, out, errors.New(strings.TrimSuffix(err.Error()+": "+said, ": ")))
	}
}

// failed returns out, or else err as the event should hear it. Hooks that add
// context to a prompt often end with a failing grep, and must not reject it.
func failed(event ferrule.HookEvent, out ferrule.HookOutput, err error) (ferrule.HookOutput, error) {
	switch {
	case err == nil:
		return out, nil
	case event == ferrule.UserPromptSubmit:
		return ferrule.HookOutput{Notice: fmt.Sprintf("a %s hook failed: %v", event, err)}, nil
	}
	return ferrule.HookOutput{}, err
}

// maxReply bounds what is kept of a hook's output. JSON that it cuts is malformed, and so a failure.
const maxReply = 16 << 20

type capture struct{ text bytes.Buffer }

func (c *capture) Write(data []byte) (int, error) {
	c.text.Write(data[:min(len(data), maxReply-c.text.Len())])
	return len(data), nil
}

// An HTTPHook is an address that is posted an event as JSON, and answers with
// what a [CommandHook] would print. Its Run method suits [ferrule.Hook.Run].
type HTTPHook struct {
	URL     string
	Headers map[string]string
}

// Run posts the event. Any status but 2xx is a failure, a redirect included.
func (h HTTPHook) Run(ctx context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
	reply, err := h.post(ctx, in)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // a webhook's address is often its secret
	}
	var out ferrule.HookOutput
	if err == nil {
		out, err = parseReply(in.Event, reply)
	}
	return failed(in.Event, out, err)
}

func (h HTTPHook) post(ctx context.Context, in *ferrule.HookInput) ([]byte, error) {
	input, err := hookInput(ctx, in)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(input))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range h.Headers {
		req.Header.Set(name, value)
	}
	client := *httpclient.Shared()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxReply))
}
