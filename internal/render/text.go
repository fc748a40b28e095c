// Package render writes displays, tool steps and costs as text, for terminals,
// files and clients that cannot draw. Text from outside stays text in each form.
package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule"
)

// controlSequence matches the escape codes for colours and cursor movement.
var controlSequence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;:?]*[A-Za-z]`) })

// Clean removes what could drive a terminal or disguise text in one: escape
// codes, control characters other than newline and tab, and overrides of the
// writing direction. An escape code that carries text is only disarmed, so that
// nothing can be hidden inside one from a person who is asked to approve it.
func Clean(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isUnsafe) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if isUnsafe(r) {
			return -1
		}
		return r
	}, controlSequence().ReplaceAllLiteralString(text, ""))
}

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= '\u202A' && r <= '\u202E' || r >= '\u2066' && r <= '\u2069'
}

// Line returns text cleaned, on one line, and cut to width columns.
func Line(text string, width int) string {
	text = fmt.Sprintf("%.*s", 16*width, text)
	return ansi.Truncate(strings.Join(strings.Fields(Clean(text)), " "), width, "…")
}

// Value returns a table cell as text. Nil is empty.
func Value(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case []byte:
		return string(v)
	case json.RawMessage:
		return string(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	default:
		return fmt.Sprint(v)
	}
}

// Count returns a number with its noun, such as "1 row" or "3 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Step describes a tool call on one line of at most width columns.
func Step(call *ferrule.ToolCall, width int) string {
	input := string(call.Input)
	if values := gjson.ParseBytes(call.Input).Get("@values").Array(); len(values) == 0 {
		input = ""
	} else if len(values) == 1 {
		input = values[0].String()
	}
	return Line(call.Name+" "+input, width)
}

// Dollars formats an amount with enough digits that a small one is not zero.
func Dollars(amount float64) string {
	switch {
	case amount != 0 && amount < 0.0001:
		return "<$0.0001"
	case amount < 1:
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Spend describes tokens, cost and savings on one line.
func Spend(s ferrule.Spend) string {
	parts := []string{fmt.Sprintf("%d tokens in (%.0f%% cached), %d out", s.Usage.Prompt(), 100*s.Usage.CacheHitRate(), s.Usage.Output)}
	switch {
	case s.Unpriced && s.Cost == 0:
		parts = append(parts, "cost unknown")
	case s.Unpriced:
		parts = append(parts, "at least "+Dollars(s.Cost))
	default:
		parts = append(parts, Dollars(s.Cost))
	}
	if s.CacheSaved > 0 {
		parts = append(parts, "cache saved "+Dollars(s.CacheSaved))
	}
	if s.RoutingSaved > 0 {
		parts = append(parts, "routing saved about "+Dollars(s.RoutingSaved))
	}
	return strings.Join(parts, " · ")
}

// Summary describes a turn's model, time and spend on one line.
func Summary(r *ferrule.Result) string {
	return fmt.Sprintf("%s · %s · %s", cmp.Or(r.Model, "no reply"), r.Duration.Round(time.Millisecond), Spend(r.Spend))
}
