// Package suggest finds the name that a misspelling was probably meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the choice closest to word, ignoring case, or "" if none is
// close enough to be a likely intention. Ties go to the earlier choice.
func Nearest(word string, choices []string) string {
	word = strings.ToLower(word)
	best, bestCost := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		lower := strings.ToLower(choice)
		cost := levenshtein.ComputeDistance(word, lower)
		if cost >= max(len(word), len(lower)) {
			continue // nothing in common, however short
		}
		// A part of a name ("role" for "role_id") is as likely as two slips.
		if min(len(word), len(lower)) >= 3 && (strings.Contains(lower, word) || strings.Contains(word, lower)) {
			cost = min(cost, 2)
		}
		if cost < bestCost {
			best, bestCost = choice, cost
		}
	}
	return best
}

// Hint returns `; did you mean "x"?` for the nearest choice, or "" if there is
// none. It is made to end an error message.
func Hint(word string, choices []string) string {
	if near := Nearest(word, choices); near != "" {
		return `; did you mean "` + near + `"?`
	}
	return ""
}
