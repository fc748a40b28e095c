package replay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ferrule/ferrule/eval/replay"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func TestRecordAndPlay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "recording.json")
	ask := func(m llm.Model, track, text string) string {
		reply, err := m.Generate(replay.WithTrack(t.Context(), track), &llm.Request{Messages: []llm.Message{llm.UserText(text)}}, func(llm.Delta) {})
		if err != nil {
			return err.Error()
		}
		return reply.Message.Text()
	}
	reopen := func(r *replay.Recording, dir string, secrets ...string) *replay.Recording {
		if err := r.Save(path); err != nil {
			t.Fatal(err)
		}
		r, err := replay.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		r.Hide(dir, secrets)
		return r
	}
	model := llmtest.Script(llmtest.Say("see /old/a, dummy-secret"), llmtest.Say("stale"), llmtest.Say("fresh"))
	r := reopen(new(replay.Recording), "/old", "dummy-secret")
	ask(r.Record(model), "one", "read /old/a")
	ask(r.Record(model), "two", "hello")
	r = reopen(r, "/old")
	ask(r.Record(model), "two", "hello")

	player := reopen(r, "/new").Play(model)
	for _, step := range [][3]string{
		{"one", "read /new/b", `+   "text": "read ${AGENT_DIR}/b"`},
		{"one", "read /new/a", "see /new/a, [REDACTED]"},
		{"two", "hello", "fresh"},
		{"two", "hello", "no further request"},
	} {
		if got := ask(player, step[0], step[1]); !strings.Contains(got, step[2]) {
			t.Errorf("%s: got %s, want %s", step[1], got, step[2])
		}
	}
	if saved, _ := os.ReadFile(path); strings.Contains(string(saved), "dummy-secret") || strings.Contains(string(saved), "/old") {
		t.Errorf("the recording holds a secret or a path: %s", saved)
	}
}
