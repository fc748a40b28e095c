//go:build unix

package proc

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// A pipe reaches its end only when every process that inherited it is gone.
func TestNoChildSurvives(t *testing.T) {
	for name, script := range map[string]string{
		"cancelled":   "sleep 60 & echo; wait",
		"left behind": "sleep 60 & echo",
	} {
		t.Run(name, func(t *testing.T) {
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			cmd := Command(ctx, "sh", "-c", script)
			cmd.Stdout = w
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			_ = w.Close()
			_ = r.SetReadDeadline(time.Now().Add(10 * time.Second))
			if _, err := r.Read(make([]byte, 1)); err != nil {
				t.Fatal(err)
			}
			if name == "cancelled" {
				cancel()
			}
			if err := Wait(cmd); (err != nil) != (name == "cancelled") {
				t.Errorf("Wait = %v", err)
			}
			if _, err := io.ReadAll(r); err != nil {
				t.Errorf("a child still holds the pipe: %v", err)
			}
		})
	}
}

func TestNoChildSurvivesOurDeath(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		// The pause lets Wait tether the command before the test hears of it.
		cmd := Command(t.Context(), "sh", "-c", "sleep 0.5; echo; sleep 60")
		cmd.Stdout = os.Stdout
		t.Fatal(Run(cmd))
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env, parent.Stdout = append(os.Environ(), "BE_THE_PARENT=1"), w
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	_ = w.Close()
	_ = r.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := r.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	_, _ = parent.Process.Kill(), parent.Wait()
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("a child still holds the pipe: %v", err)
	}
}
