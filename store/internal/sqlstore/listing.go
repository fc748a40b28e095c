package sqlstore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// titleOf returns a title from the first prompt among the entries, or "".
func titleOf(entries []ferrule.Event) string {
	const maxRunes = 80
	for _, e := range entries {
		if e.Kind != ferrule.KindPrompt || e.Parent != "" {
			continue
		}
		title := strings.Join(strings.Fields(fmt.Sprintf("%.*s", 10*maxRunes, llm.TextOf(e.Blocks))), " ")
		if runes := []rune(title); len(runes) > maxRunes {
			title = string(runes[:maxRunes-1]) + "…"
		}
		return cmp.Or(title, "Untitled")
	}
	return ""
}

// costOf returns what the entries add to a session's cost.
func costOf(entries []ferrule.Event) float64 {
	cost := 0.0
	for _, e := range entries {
		if e.Spend != nil {
			cost += e.Spend.Cost
		}
	}
	return cost
}

// saidIn returns the text of a prompt or a final answer, in lower case, for search.
func saidIn(e ferrule.Event) string {
	switch {
	case e.Kind == ferrule.KindPrompt && e.Parent == "":
		return strings.ToLower(llm.TextOf(e.Blocks))
	case e.Result != nil:
		return strings.ToLower(e.Result.Text)
	}
	return ""
}

// decodePages decodes a log that read returns a page at a time, so that a slow
// consumer holds no connection. Pages start small because many readers want
// only the first entry.
func decodePages(after int64, read func(after int64, limit int) ([][]byte, error)) iter.Seq2[ferrule.Event, error] {
	return func(yield func(ferrule.Event, error) bool) {
		for after, limit := after, 4; ; limit = min(limit*8, 1024) {
			page, err := read(after, limit)
			if err != nil {
				yield(ferrule.Event{}, err)
				return
			}
			for _, data := range page {
				after++
				var e ferrule.Event
				if err := json.Unmarshal(data, &e); err != nil {
					yield(e, fmt.Errorf("entry %d: %w", after, err))
					return
				}
				if !yield(e, nil) {
					return
				}
			}
			if len(page) < limit {
				return
			}
		}
	}
}
