package mcptool_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func gone(pid string) func() bool {
	return func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	}
}

func TestCloseLeavesNoProcess(t *testing.T) {
	c := closing(t, selfClient("server"))
	server, child := text(t, c, "pid", none{}), text(t, c, "spawn", none{})
	if gone(child)() {
		t.Fatal("the server's child did not start")
	}
	_ = c.Close()
	eventually(t, "the server has ended", gone(server))
	eventually(t, "its child has ended", gone(child))
}

func TestBeingKilledLeavesNoProcess(t *testing.T) {
	host := exec.CommandContext(t.Context(), os.Args[0])
	host.Env = append(os.Environ(), "MCPTOOL_ROLE=host")
	out, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	var child string
	if _, err := fmt.Fscan(out, &child); err != nil || gone(child)() {
		t.Fatalf("the server's child did not start: %v", err)
	}
	_ = host.Process.Kill()
	_ = host.Wait()
	eventually(t, "the server's child has ended", gone(child))
}
