package textscore

import (
	"strings"
	"unicode/utf8"
)

// stem is Porter's 1980 algorithm with NLTK's amendments, on which METEOR's numbers depend.
func stem(word string) string {
	w := strings.ToLower(word)
	switch w {
	case "skies":
		return "sky"
	case "dying", "lying", "tying":
		return w[:1] + "ie"
	case "innings", "outings", "cannings":
		return w[:len(w)-1]
	case "sky", "news", "inning", "outing", "canning", "howe", "proceed", "exceed", "succeed":
		return w
	}
	if utf8.RuneCountInString(w) <= 2 {
		return w
	}
	w = stripInflection(w)
	if s, ok := strings.CutSuffix(w, "y"); ok && len(shape(s)) > 1 && strings.HasSuffix(shape(s), "c") {
		w = s + "i"
	}

	if s, ok := strings.CutSuffix(w, "alli"); ok && measure(s) > 0 {
		w = s + "al"
	}
	if s, ok := strings.CutSuffix(w, "logi"); ok && measure(s+"l") > 0 {
		w = s + "log"
	}
	w = replaceSuffix(w, 0, "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e ousli>ous ization>ize "+
		"ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble fulli>ful")
	w = replaceSuffix(w, 0, "icate>ic ative alize>al iciti>ic ical>ic ful ness")
	if s, ok := strings.CutSuffix(w, "ion"); ok && measure(s) > 1 && strings.ContainsAny(s[len(s)-1:], "st") {
		w = s
	} else {
		w = replaceSuffix(w, 1, "al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize")
	}

	if s, ok := strings.CutSuffix(w, "e"); ok && (measure(s) > 1 || measure(s) == 1 && !endsShort(s)) {
		w = s
	}
	if strings.HasSuffix(w, "ll") && measure(w[:len(w)-1]) > 1 {
		w = w[:len(w)-1]
	}
	return w
}

// stripInflection removes a plural, then -ed or -ing.
func stripInflection(w string) string {
	if len(w) == 4 && (w[1:] == "ies" || w[1:] == "ied") {
		return w[:3]
	}
	w = replaceSuffix(w, -1, "sses>ss ies>i ss>ss s")
	switch {
	case strings.HasSuffix(w, "ied"):
		return w[:len(w)-2]
	case strings.HasSuffix(w, "eed"):
		return replaceSuffix(w, 0, "eed>ee")
	}
	s := replaceSuffix(w, -1, "ed ing")
	switch n := len(s); {
	case s == w || !strings.Contains(shape(s), "v"):
		return w
	case strings.HasSuffix(s, "at"), strings.HasSuffix(s, "bl"), strings.HasSuffix(s, "iz"):
		return s + "e"
	case n > 1 && s[n-1] == s[n-2] && strings.HasSuffix(shape(s), "c"):
		if strings.ContainsAny(s[n-1:], "lsz") {
			return s
		}
		return s[:n-1]
	case measure(s) == 1 && endsShort(s):
		return s + "e"
	}
	return s
}

// replaceSuffix applies the first of the rules, each OLD or OLD>NEW, that fits
// the word, provided that what comes before it measures more than least.
func replaceSuffix(w string, least int, rules string) string {
	for rule := range strings.FieldsSeq(rules) {
		old, replacement, _ := strings.Cut(rule, ">")
		if s, ok := strings.CutSuffix(w, old); ok {
			if measure(s) > least {
				return s + replacement
			}
			break
		}
	}
	return w
}

// shape spells a word as c for each consonant and v for each vowel.
func shape(w string) string {
	var kinds []byte
	for i, r := range w {
		if strings.ContainsRune("aeiou", r) || r == 'y' && i > 0 && kinds[len(kinds)-1] == 'c' {
			kinds = append(kinds, 'v')
		} else {
			kinds = append(kinds, 'c')
		}
	}
	return string(kinds)
}

func measure(w string) int { return strings.Count(shape(w), "vc") }

func endsShort(w string) bool {
	return shape(w) == "vc" || strings.HasSuffix(shape(w), "cvc") && !strings.ContainsAny(w[len(w)-1:], "wxy")
}
