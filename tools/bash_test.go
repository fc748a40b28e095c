//go:build unix

package tools

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ferrule/ferrule/internal/sandbox"
	"github.com/ferrule/ferrule/llm"
)

// newShellProject turns the sandbox off where the kernel has none.
func newShellProject(t *testing.T) *project {
	t.Helper()
	p := newProject(t, nil)
	_, err := p.invoke("Bash", `{"command":"true"}`)
	p.options.NoSandbox = errors.Is(err, sandbox.ErrUnavailable)
	return p
}

func (p *project) background(command string) (taskID string) {
	p.Helper()
	out, err := p.invoke("Bash", `{"run_in_background":true,"command":"`+command+`"}`)
	if err != nil {
		p.Fatal(err)
	}
	_, id, _ := strings.Cut(strings.TrimSuffix(llm.TextOf(out.Blocks), "."), "task_id ")
	return `{"task_id":"` + id + `"}`
}

func TestBash(t *testing.T) {
	t.Setenv("NETBOX_TOKEN", "dummy")
	p := newShellProject(t)
	p.options.Env = []string{"GIVEN_TOKEN=given"}
	p.want("Bash", `{"command":"pwd; cat; echo err >&2; echo [$NETBOX_TOKEN] $GIVEN_TOKEN"}`, p.dir+"\nerr\n[] given")
	p.wantError("Bash", `{"command":"sleep 60","timeout":20}`, "timed out after 20ms")
	p.wantError("Bash", `{"command":"true","timeout":600001}`, "timeout must be")

	out, err := p.invoke("Bash", `{"command":"echo first; head -c 5000000 /dev/zero; echo last; exit 3"}`)
	text := llm.TextOf(out.Blocks)
	if err == nil || err.Error() != "exit status 3" || len(text) > maxOutput+100 ||
		!strings.HasPrefix(text, "first") || !strings.HasSuffix(text, "last") || !strings.Contains(text, "of 5000011 bytes left out") {
		t.Errorf("a long failing command gave %d bytes and %v", len(text), err)
	}
}

func TestBashSandbox(t *testing.T) {
	p := newShellProject(t)
	if !p.options.sandboxed() {
		t.Skip("no Landlock")
	}
	outside := t.TempDir()
	escape := `{"command":"touch ` + outside + `/x"}`
	p.want("Bash", `{"command":"touch a $TMPDIR/b $XDG_CACHE_HOME/c"}`, "")
	p.wantError("Bash", escape, "exit status 1")
	p.options.Writable = []string{outside}
	p.want("Bash", escape, "")
	p.options = Options{NoSandbox: true}
	p.want("Bash", escape, "")
}

func TestBackgroundJobs(t *testing.T) {
	p := newShellProject(t)
	id := p.background("echo done")
	p.want("TaskOutput", id, "Status: completed\ndone")
	p.want("TaskOutput", id, "Status: completed")
	p.want("TaskOutput", p.background("exit 2"), "Status: exit status 2")
	id = p.background("sleep 60")
	p.want("TaskOutput", `{"block":false,`+id[1:], "Status: running")
	p.want("TaskStop", id, "Status: stopped")
	p.wantError("TaskStop", `{"task_id":"other"}`, "no background command")
}

func TestJobsEndWithTheSession(t *testing.T) {
	p := newShellProject(t)
	pipe := filepath.Join(p.dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	p.wantError("Read", `{"file_path":"pipe"}`, "not a regular file")
	p.background("sleep 60 > pipe & wait")
	r, err := os.Open(pipe) // returns once the grandchild has it open
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	_ = r.SetReadDeadline(time.Now().Add(10 * time.Second))
	if err := p.call.Scope.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("the job's child still runs: %v", err)
	}
}
