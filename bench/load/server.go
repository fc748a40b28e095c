package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A process is the server being measured.
type process struct {
	cmd       *exec.Cmd
	url, home string
}

func startServer(ctx context.Context, binary, apiURL string) (*process, error) {
	home, err := os.MkdirTemp("", "ferrule-load-")
	if err != nil {
		return nil, err
	}
	agent := filepath.Join(home, "agent.yaml")
	if err := os.WriteFile(agent, []byte("name: load\nmodel: {provider: anthropic, name: sonnet}\ninstructions: {inline: Answer.}\n"), 0o600); err != nil {
		return nil, err
	}
	p := &process{home: home, cmd: exec.CommandContext(ctx, binary, "serve", agent, "--port", "0", "--max-user-turns", "2000")}
	p.cmd.Env = []string{"FERRULE_HOME=" + home, "FERRULE_DATABASE_URL=" + *database, "LOG_LEVEL=warn", "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + apiURL}
	p.cmd.Stderr = os.Stderr
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("the server did not start: %w", err)
	}
	p.url = strings.TrimSpace(line[strings.LastIndex(line, " "):])
	return p, nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	_ = os.RemoveAll(p.home)
}

// memory returns a figure from the process's status, in KiB.
func (p *process) memory(field string) (kib float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err == nil {
		_, rest, _ := strings.Cut(string(status), field+":")
		_, err = fmt.Sscan(rest, &kib)
	}
	if err != nil {
		p.stop()
		log.Fatalf("read %s: %v", field, err)
	}
	return kib
}
