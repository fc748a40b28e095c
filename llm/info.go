package llm

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Info describes a model. A zero limit or a nil price is unknown.
type Info struct {
	ID        string
	Name      string // for people
	Provider  string
	Context   int // the context window, in tokens
	MaxOutput int // in tokens
	Price     *Price

	Thinking ThinkingStyle
	Effort   bool // whether a request may set the effort

	// Patience is how long a healthy stream may be silent, where that is
	// longer than usual: a local model says nothing while it reads the prompt.
	Patience time.Duration
}

// A ThinkingStyle says which thinking settings a Claude model accepts.
type ThinkingStyle int

// The thinking styles.
const (
	ThinkingUnknown   ThinkingStyle = iota // send no setting
	ThinkingBudget                         // off unless given a budget of tokens
	ThinkingOptIn                          // off unless adaptive thinking is asked for
	ThinkingOptOut                         // adaptive unless disabled
	ThinkingPermanent                      // adaptive, and disabling it is an error
)

// PricesDate is the day on which the built-in prices were last checked.
const PricesDate = "2027-01-02"

// Claude returns the Claude models that Ferrule knows, newest first within each line.
func Claude() []Info {
	model := func(id, name string, thinking ThinkingStyle, price Price) Info {
		return Info{
			ID: "claude-" + id, Name: "Claude " + name, Provider: "anthropic",
			Context: 1_000_000, MaxOutput: 128_000, Price: &price, Thinking: thinking, Effort: true,
		}
	}
	haiku45 := model("haiku-4-5", "Haiku 4.5", ThinkingBudget, Price{Input: 1, Output: 5, CacheRead: 0.10})
	haiku45.Context, haiku45.MaxOutput, haiku45.Effort = 200_000, 64_000, false
	sonnet46 := model("sonnet-4-6", "Sonnet 4.6", ThinkingOptIn, Price{Input: 3, Output: 15, CacheRead: 0.30})
	sonnet46.MaxOutput = 64_000
	olderOpus := Price{Input: 5, Output: 25, CacheRead: 0.50}
	return []Info{
		model("haiku-5-5", "Haiku 5.5", ThinkingPermanent, Price{Input: 0.10, Output: 0.50, CacheRead: 0.01, LongPrompt: 100_000, LongFactor: 5}),
		haiku45,
		model("sonnet-5-5", "Sonnet 5.5", ThinkingPermanent, Price{Input: 2, Output: 10, CacheRead: 0.20}),
		model("sonnet-5", "Sonnet 5", ThinkingOptOut, Price{Input: 2, Output: 10, CacheRead: 0.20}),
		sonnet46,
		model("opus-5-6", "Opus 5.6", ThinkingPermanent, Price{Input: 4, Output: 20, CacheRead: 0.20}),
		model("opus-5-5", "Opus 5.5", ThinkingPermanent, Price{Input: 4, Output: 20, CacheRead: 0.20}),
		model("opus-5", "Opus 5", ThinkingOptOut, olderOpus),
		model("opus-4-8", "Opus 4.8", ThinkingOptIn, olderOpus),
		model("opus-4-7", "Opus 4.7", ThinkingOptIn, olderOpus),
		model("opus-4-6", "Opus 4.6", ThinkingOptIn, olderOpus),
		model("fable-5-2", "Fable 5.2", ThinkingPermanent, Price{Input: 8, Output: 40, CacheRead: 0.20}),
		model("fable-5-1", "Fable 5.1", ThinkingPermanent, Price{Input: 10, Output: 50, CacheRead: 0.25}),
		model("fable-5", "Fable 5", ThinkingPermanent, Price{Input: 10, Output: 50, CacheRead: 1}),
	}
}

// The current model of each line, which [Lookup] also knows as "haiku",
// "sonnet" and "opus".
const (
	Haiku  = "claude-haiku-5-5"
	Sonnet = "claude-sonnet-5-5"
	Opus   = "claude-opus-5-5"
)

// Lookup describes a Claude model by its ID or the name of its line. For one
// that it does not know, it returns false and an Info with only the ID, so
// that a model newer than this table still runs.
func Lookup(id string) (Info, bool) {
	switch strings.ToLower(id) {
	case "haiku":
		id = Haiku
	case "sonnet":
		id = Sonnet
	case "opus":
		id = Opus
	}
	// Mythos models are twins of Fable, and Haiku 4.5 also has a dated name.
	known := strings.TrimSuffix(strings.Replace(id, "mythos", "fable", 1), "-20251001")
	models := Claude()
	i := slices.IndexFunc(models, func(m Info) bool { return m.ID == known })
	if i < 0 {
		return Info{ID: id, Name: id, Provider: "anthropic"}, false
	}
	models[i].ID = id
	return models[i], true
}

// CheckRetired returns an error that names the successor if Anthropic's own
// API no longer serves the model. The clouds keep their own calendars.
func CheckRetired(id string, now time.Time) error {
	for _, r := range []struct{ prefix, since, successor string }{
		{"claude-opus-4-5", "2027-01-22", Opus},
		{"claude-sonnet-4-5", "2026-11-30", Sonnet},
		{"claude-opus-4-2025", "2026-06-15", Opus},
		{"claude-opus-4-0", "2026-06-15", Opus},
		{"claude-opus-4-1", "", Opus},
		{"claude-sonnet-4-2025", "", Sonnet},
		{"claude-sonnet-4-0", "", Sonnet},
		{"claude-haiku-4-5-20250925", "", Haiku},
		{"claude-3-opus", "", Opus},
		{"claude-3-haiku", "", Haiku},
		{"claude-3-5-haiku", "", Haiku},
		{"claude-3-", "", Sonnet},
	} {
		switch {
		case !strings.HasPrefix(id, r.prefix) || now.Format(time.DateOnly) < r.since:
		case r.since == "":
			return fmt.Errorf("model %q is not served by the Claude API: use %s", id, r.successor)
		default:
			return fmt.Errorf("model %q was retired on %s: use %s", id, r.since, r.successor)
		}
	}
	return nil
}
