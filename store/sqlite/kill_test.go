package sqlite

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
)

// TestKilledProcessResumes kills a process again and again, each time a little
// later, as it works through one long session. The process reports each entry
// that it is shown and each call that it runs.
func TestKilledProcessResumes(t *testing.T) {
	if path := os.Getenv("FERRULE_TEST_VICTIM"); path != "" {
		workUntilKilled(t, path)
	}
	path := filepath.Join(t.TempDir(), "sessions.db")
	store := mustOpen(t, path)
	if _, err := (&ferrule.Agent{Store: store}).Open(t.Context(), &ferrule.SessionOptions{ID: "s"}); err != nil {
		t.Fatal(err)
	}
	var reports []string
	for lines := 1; lines <= 20; lines++ {
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestKilledProcessResumes")
		victim.Env = []string{"FERRULE_TEST_VICTIM=" + path}
		stdout, err := victim.StdoutPipe()
		if err != nil || victim.Start() != nil {
			t.Fatal(err)
		}
		for n, scanner := 1, bufio.NewScanner(stdout); scanner.Scan(); n++ {
			if reports = append(reports, scanner.Text()); n == lines {
				_ = victim.Process.Kill()
			}
		}
		_ = victim.Wait() // it was killed
	}

	entries, err := ferrule.ReadTranscript(t.Context(), store, ferrule.Principal{}, "s")
	if err != nil {
		t.Fatal(err)
	}
	var unclaimed []string
	for _, e := range entries {
		if unclaimed = append(unclaimed, fmt.Sprint("saw ", e.Seq, " ", e.Kind)); e.Kind == ferrule.KindToolStart {
			unclaimed = append(unclaimed, "ran "+e.Call.ID)
		}
	}
	for _, report := range reports {
		i := slices.Index(unclaimed, report)
		if i < 0 {
			t.Fatalf("%q is not in the log, or happened twice", report)
		}
		unclaimed = slices.Delete(unclaimed, i, i+1)
	}
	ran := slices.DeleteFunc(reports, func(report string) bool { return !strings.HasPrefix(report, "ran ") })
	if len(ran) < 20 || len(slices.Compact(slices.Sorted(slices.Values(ran)))) != len(ran) {
		t.Errorf("calls: %q", ran)
	}
}

func workUntilKilled(t *testing.T, path string) {
	agent := &ferrule.Agent{
		Model: &llmtest.Model{About: llm.Info{ID: "tireless"}, Respond: func(*llm.Request) llmtest.Reply { return llmtest.Call("act", nil) }},
		Tools: []*ferrule.Tool{ferrule.NewTool("act", "", func(ctx context.Context, _ struct{}) (int, error) {
			return fmt.Println("ran", ferrule.CallFrom(ctx).ID)
		})},
		Policy: permission.Policy{Mode: permission.Bypass}, Store: mustOpen(t, path),
	}
	session, err := agent.Open(t.Context(), &ferrule.SessionOptions{Resume: "s"})
	if err != nil {
		t.Fatal(err)
	}
	var input []llm.Block
	if entries, _ := session.Transcript(t.Context()); len(entries) == 1 {
		input = []llm.Block{llm.Text("Work.")}
	}
	for e, err := range session.Send(t.Context(), input...) {
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println("saw", e.Seq, e.Kind)
	}
}
