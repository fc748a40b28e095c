//go:build real

package textscore

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"testing"
)

func TestRealReferenceLibraries(t *testing.T) {
	python := exec.CommandContext(t.Context(), os.Getenv("FERRULE_SCORE_PYTHON"), "testdata/reference.py")
	python.Stderr = os.Stderr
	out, err := python.Output()
	if err != nil {
		t.Fatalf("FERRULE_SCORE_PYTHON must be a Python with sacrebleu, rouge-score and nltk: %v", err)
	}
	var pairs []struct {
		Text, Reference     string
		BLEU, ROUGE, METEOR float64
	}
	if err := json.Unmarshal(out, &pairs); err != nil || len(pairs) != 500 {
		t.Fatalf("%d pairs: %v", len(pairs), err)
	}
	for _, p := range pairs {
		for name, scores := range map[string][2]float64{
			"BLEU": {BLEU(p.Text, p.Reference), p.BLEU}, "ROUGE": {ROUGEL(p.Text, p.Reference), p.ROUGE}, "METEOR": {METEOR(p.Text, p.Reference), p.METEOR},
		} {
			if !(math.Abs(scores[0]-scores[1]) <= 1e-6) {
				t.Errorf("%s(%q, %q) = %v, want %v", name, p.Text, p.Reference, scores[0], scores[1])
			}
		}
	}
}
