package query

import (
	"slices"
	"strings"
)

// SQLite parses statements. Tokens serve only for hints and for advice, so a
// misreading here can cost time but cannot change a result.

type tokenKind int

const (
	tokenNone   tokenKind = iota
	tokenWord             // a keyword, name or number, in lower case
	tokenQuoted           // a quoted name, in lower case
	tokenString           // the value of a string literal
	tokenSymbol
)

type token struct {
	kind tokenKind
	text string
	pos  int
}

// is reports whether t is one of the given keywords or symbols.
func (t token) is(texts ...string) bool {
	return (t.kind == tokenWord || t.kind == tokenSymbol) && slices.Contains(texts, t.text)
}

func (t token) isName() bool { return t.kind == tokenWord || t.kind == tokenQuoted }

type tokens []token

// at returns the zero token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) has(words ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.is(words...) })
}

func tokenize(sql string) tokens {
	var ts tokens
	// past returns the index after the next end at or after i.
	past := func(i int, end string) int {
		if n := strings.Index(sql[i:], end); n >= 0 {
			return i + n + len(end)
		}
		return len(sql)
	}
	for i := 0; i < len(sql); {
		start, rest := i, sql[i:]
		switch c := sql[i]; {
		case c <= ' ':
			i++
		case strings.HasPrefix(rest, "\ufeff"):
			i += len("\ufeff")
		case strings.HasPrefix(rest, "--"):
			i = past(i, "\n")
		case strings.HasPrefix(rest, "/*"):
			i = past(i+2, "*/")
		case strings.IndexByte("'\"`[", c) >= 0:
			end := strings.Replace(string(c), "[", "]", 1)
			for i = past(i+1, end); c != '[' && strings.HasPrefix(sql[i:], end); {
				i = past(i+1, end)
			}
			text := strings.ReplaceAll(strings.TrimSuffix(sql[start+1:i], end), end+end, end)
			if c == '\'' {
				ts = append(ts, token{tokenString, text, start})
			} else {
				ts = append(ts, token{tokenQuoted, strings.ToLower(text), start})
			}
		case isWordByte(c):
			for i < len(sql) && isWordByte(sql[i]) {
				i++
			}
			ts = append(ts, token{tokenWord, strings.ToLower(sql[start:i]), start})
		default:
			i++
			if strings.HasPrefix(rest, "->>") {
				i += 2
			} else if len(rest) > 1 && slices.Contains([]string{"==", "!=", "<>", "<=", ">=", "||", "<<", ">>", "->"}, rest[:2]) {
				i++
			}
			ts = append(ts, token{tokenSymbol, sql[start:i], start})
		}
	}
	return ts
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
