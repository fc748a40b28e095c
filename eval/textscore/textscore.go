// Package textscore measures how close a text is to a reference, from 0 to 1.
// BLEU, ROUGE-L and METEOR give the numbers of sacrebleu, rouge-score and NLTK.
package textscore

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// BLEU is sentence BLEU with the 13a tokeniser, exponential smoothing and
// effective order. Letter case matters.
func BLEU(text, reference string) float64 {
	got, want := tokenize13a(text), tokenize13a(reference)
	orders := min(len(got), 4)
	logSum, smoothing := 0.0, 1.0
	for n := 1; n <= orders; n++ {
		matches := float64(overlap(ngrams(got, n), ngrams(want, n)))
		if matches == 0 {
			if n == 1 {
				return 0
			}
			smoothing /= 2
			matches = smoothing
		}
		logSum += math.Log(matches / float64(len(got)-n+1))
	}
	if orders == 0 {
		return 0
	}
	brevity := min(0, 1-float64(len(want))/float64(len(got)))
	return math.Exp(brevity + logSum/float64(orders))
}

// ROUGEL is the F-measure of the longest common subsequence of words. As in
// rouge-score, a word is a run of ASCII letters and digits.
func ROUGEL(text, reference string) float64 {
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	}
	got, want := words(text), words(reference)
	longest := make([]int, len(want)+1) // one row of the usual table
	for _, word := range got {
		diagonal := 0
		for j, other := range want {
			above := longest[j+1]
			if word == other {
				longest[j+1] = diagonal + 1
			} else {
				longest[j+1] = max(above, longest[j])
			}
			diagonal = above
		}
	}
	return fMeasure(longest[len(want)], len(got), len(want))
}

// F1 is SQuAD's token F1: it ignores order, case, punctuation and English articles.
func F1(text, reference string) float64 {
	words := func(s string) []string {
		return slices.DeleteFunc(strings.Fields(StripPunctuation(strings.ToLower(s))), func(w string) bool {
			return w == "a" || w == "an" || w == "the"
		})
	}
	got, want := words(text), words(reference)
	return fMeasure(overlap(got, want), len(got), len(want))
}

// StripPunctuation removes ASCII punctuation and symbols.
func StripPunctuation(s string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			return -1
		}
		return r
	}, s)
}

// METEOR aligns words by their form and then by their Porter stem. NLTK goes on
// to WordNet's synonyms, which this does not.
func METEOR(text, reference string) float64 {
	got, want := tokenizeTreebank(text), tokenizeTreebank(reference)
	partner := slices.Repeat([]int{-1}, len(got)) // the place in want of each word of got
	taken := make([]bool, len(want))
	for _, form := range []func(string) string{strings.ToLower, stem} {
		free := map[string][]int{}
		for j, word := range want {
			if !taken[j] {
				key := form(word)
				free[key] = append(free[key], j)
			}
		}
		for i, word := range slices.Backward(got) {
			if partner[i] >= 0 {
				continue
			}
			key := form(word)
			if last := len(free[key]) - 1; last >= 0 {
				partner[i], free[key] = free[key][last], free[key][:last]
				taken[partner[i]] = true
			}
		}
	}
	var matches, chunks float64
	for i, j := range partner {
		if j < 0 {
			continue
		}
		if matches++; i == 0 || j == 0 || partner[i-1] != j-1 {
			chunks++
		}
	}
	if matches == 0 {
		return 0
	}
	precision, recall := matches/float64(len(got)), matches/float64(len(want))
	fragmentation := chunks / matches
	return precision * recall / (0.9*precision + 0.1*recall) * (1 - 0.5*fragmentation*fragmentation*fragmentation)
}

func ngrams(words []string, n int) []string {
	var grams []string
	for i := n; i <= len(words); i++ {
		grams = append(grams, strings.Join(words[i-n:i], " "))
	}
	return grams
}

// overlap is the size of the intersection of two multisets.
func overlap(a, b []string) (shared int) {
	left := make(map[string]int, len(b))
	for _, s := range b {
		left[s]++
	}
	for _, s := range a {
		if left[s] > 0 {
			left[s]--
			shared++
		}
	}
	return shared
}

func fMeasure(shared, got, want int) float64 {
	if shared == 0 {
		return 0
	}
	return 2 * float64(shared) / float64(got+want)
}
