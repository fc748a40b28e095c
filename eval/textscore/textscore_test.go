package textscore

import (
	"math"
	"testing"
)

func TestScores(t *testing.T) {
	const text, reference = "the routers are down.", "the router is down."
	for name, scores := range map[string][2]float64{
		"BLEU":   {BLEU(text, reference), math.Pow(3.0/5*1.0/4*0.5/3*0.25/2, 0.25)},
		"ROUGE":  {ROUGEL(text, reference), 0.5},
		"METEOR": {METEOR(text, reference), 0.8 * (1 - 0.5/8)}, // four of five words, in two chunks
		"F1":     {F1(text, reference), 1.0 / 3},
	} {
		if math.Abs(scores[0]-scores[1]) > 1e-9 {
			t.Errorf("%s = %v, want %v", name, scores[0], scores[1])
		}
	}
}

func FuzzScoresStayInRange(f *testing.F) {
	f.Add("", "a")
	f.Add("ied ing 'tis \xff", "Ünïcode... (eed)")
	f.Fuzz(func(t *testing.T, text, reference string) {
		for _, score := range []func(string, string) float64{BLEU, ROUGEL, METEOR, F1} {
			if got := score(text, reference); !(got >= 0 && got <= 1) {
				t.Errorf("the score is %v", got)
			}
		}
	})
}
