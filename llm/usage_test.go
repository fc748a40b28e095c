package llm

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestCost(t *testing.T) {
	for _, c := range []struct {
		model string
		usage Usage
		want  float64
	}{
		{"sonnet", Usage{Input: 1e6, Output: 1e6, CacheRead: 1e6, CacheWrite: 2e6, CacheWriteHour: 1e6, WebSearches: 100}, 2 + 10 + 0.2 + 2.5 + 4 + 1},
		{"haiku", Usage{Input: 100_000}, 0.01},
		{"haiku", Usage{Input: 100_000, CacheRead: 100_000}, 5 * (0.01 + 0.001)},
		{"claude-haiku-4-5-20251001", Usage{Output: 1e6}, 5},
		{"claude-from-next-year", Usage{Output: 1e6}, 0},
	} {
		info, _ := Lookup(c.model)
		if got := info.Price.Cost(c.usage); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%s, %+v: $%v, want $%v", c.model, c.usage, got, c.want)
		}
	}
}

func TestRetiredModelsNameTheirSuccessor(t *testing.T) {
	today := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	for id, successor := range map[string]string{
		"claude-sonnet-4-5-20250929": Sonnet, "claude-opus-4-20250514": Opus, "claude-haiku-4-5-20250925": Haiku, "claude-3-5-sonnet-latest": Sonnet,
	} {
		if err := CheckRetired(id, today); err == nil || !strings.HasSuffix(err.Error(), successor) {
			t.Errorf("%s: %v", id, err)
		}
	}
	if CheckRetired("claude-opus-4-5", today) != nil || CheckRetired("claude-opus-4-5", today.AddDate(0, 1, 0)) == nil {
		t.Error("a deprecated model runs until its last day")
	}
	for _, m := range Claude() {
		if err := CheckRetired(m.ID, today); err != nil {
			t.Error(err)
		}
	}
}
