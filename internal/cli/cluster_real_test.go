//go:build real && unix

package cli

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

const clusterToken = "0123456789abcdef"

// A cluster is three replicas behind nginx, on a PostgreSQL of their own.
type cluster struct {
	*testing.T
	dir, database, url string
	env                []string
	ports              [3]string
	replicas           [3]*exec.Cmd
}

func startCluster(t *testing.T, agent, claude string) *cluster {
	c := &cluster{T: t, dir: t.TempDir()}
	t.Cleanup(func() { c.postgres("down") })
	c.database = strings.NewReplacer("export FERRULE_TEST_POSTGRES=", "", `\`, "", "\n", "").Replace(c.postgres("up"))
	c.env = []string{
		"FERRULE_HOME=" + c.dir, "FERRULE_ACCESS_TOKEN=alice:" + clusterToken, "LOG_LEVEL=error",
		"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + claude,
	}
	c.must(os.WriteFile(filepath.Join(c.dir, "agent.yaml"), []byte(agent), 0o600))
	var ready []func()
	for i := range c.ports { // together, on an empty database
		c.ports[i] = c.freePort()
		ready = append(ready, c.start(i))
	}
	for _, wait := range ready {
		wait()
	}
	c.startNginx()
	return c
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) postgres(command string) string {
	cmd := exec.Command("../../scripts/postgres", command, fmt.Sprint("cluster-", os.Getpid()))
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	c.must(err)
	return string(out)
}

func (c *cluster) freePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func (c *cluster) ferrule(args ...string) *exec.Cmd {
	cmd := exec.Command("ferrule", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.dir, c.env, os.Stderr
	return cmd
}

// start starts a replica, and returns a function that waits until it serves.
func (c *cluster) start(i int) (wait func()) {
	cmd := c.ferrule("serve", "--port", c.ports[i], "--database-url", c.database, "--max-user-turns", "1000", "--drain", "5s")
	stdout, err := cmd.StdoutPipe()
	c.must(err)
	c.must(cmd.Start())
	c.replicas[i] = cmd
	c.Cleanup(func() { end(cmd, syscall.SIGKILL) })
	return func() {
		_, err := bufio.NewReader(stdout).ReadString('\n')
		c.must(err)
	}
}

func end(cmd *exec.Cmd, signal os.Signal) {
	_ = cmd.Process.Signal(signal) // it may have ended already
	_ = cmd.Wait()
}

// startNginx runs the configuration that the manual gives.
func (c *cluster) startNginx() {
	manual, err := os.ReadFile("../../docs/deployment.md")
	c.must(err)
	_, site, _ := strings.Cut(string(manual), "```nginx")
	site, _, _ = strings.Cut(site, "```")
	address := "127.0.0.1:" + c.freePort()
	site = strings.Replace(regexp.MustCompile(`ssl_.*`).ReplaceAllString(site, ""), "443 ssl", address, 1)
	n := -1
	site = regexp.MustCompile(`server [\w.]+:\d+`).ReplaceAllStringFunc(site, func(string) string {
		n++
		return "server 127.0.0.1:" + c.ports[n]
	})
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		site += fmt.Sprintf("%s_temp_path %s/%[1]s;\n", kind, c.dir)
	}
	config := "daemon off; master_process off; pid nginx.pid; error_log stderr emerg; events { worker_connections 4096; } http { access_log off; " + site + "}"
	if os.Geteuid() == 0 {
		config += "user root;" // its default group may not exist
	}
	path := filepath.Join(c.dir, "nginx.conf")
	c.must(os.WriteFile(path, []byte(config), 0o600))
	nginx := exec.Command("nginx", "-p", c.dir, "-c", path, "-e", "stderr")
	nginx.Stderr = os.Stderr
	c.must(nginx.Start())
	c.Cleanup(func() { end(nginx, syscall.SIGKILL) })

	c.url = "http://" + address
	for range 200 {
		if resp, err := http.Get(c.url + "/ready"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return
		}
		<-time.After(50 * time.Millisecond)
	}
	c.Fatal("nginx does not answer")
}
