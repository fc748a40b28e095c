// Package redact masks credentials in text that is about to be shown to a
// model, saved or exported.
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a credential was.
const Mask = "[REDACTED]"

// minLength keeps a placeholder, such as "none" or "ollama", from being masked
// wherever the word appears.
const minLength = 8

// A shape is a kind of credential. Each starts with a literal, which the regexp
// package finds at the speed of a byte search.
type shape struct {
	start string // skips even compiling the pattern, for most text
	keep  string // what stands before the mask
	find  func() *regexp.Regexp
}

var shapes = sync.OnceValue(func() (all []shape) {
	for _, s := range [][3]string{
		{"sk-ant-", `[\w-]{8,}`},
		{"sk-proj-", `[\w-]{32,}`},
		{"AKIA", `[0-9A-Z]{16}\b`},
		{"ASIA", `[0-9A-Z]{16}\b`},
		{"ghp_", `[0-9A-Za-z]{30,}`},
		{"gho_", `[0-9A-Za-z]{30,}`},
		{"ghu_", `[0-9A-Za-z]{30,}`},
		{"ghs_", `[0-9A-Za-z]{30,}`},
		{"ghr_", `[0-9A-Za-z]{30,}`},
		{"github_pat_", `\w{30,}`},
		{"glpat-", `[\w-]{20,}`},
		{"xox", `[abprs]-[\w-]{20,}`},
		{"nbt_", `[0-9A-Za-z]{8,}\.[0-9A-Za-z]{20,}`},
		{"eyJ", `[\w-]{8,}\.[\w-]{2,}\.[\w-]{8,}`},
		{"-----BEGIN ", `[A-Z ]*PRIVATE KEY-----[^-]+(?:-[^-]+)*(?:-----END [A-Z ]*PRIVATE KEY-----)?`},
		{"Bearer ", `[\w.~+/-]{16,}=*`, "Bearer "},
		{"bearer ", `[\w.~+/-]{20,}=*`, "bearer "},
		{"Token ", `[0-9a-f]{40}\b`, "Token "},
	} {
		all = append(all, shape{s[0], s[2], sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(s[0] + s[1]) })})
	}
	return all
})

// A Redactor masks the usual shapes of credential, and the values that it was
// given. A nil one masks only the shapes. It is safe for concurrent use.
type Redactor struct {
	values []string
}

// New returns a redactor for the given secrets, as they are and as they are
// written in JSON or a URL. It ignores those under eight characters.
func New(secrets ...string) *Redactor {
	var values []string
	for _, secret := range secrets {
		if len(secret) >= minLength {
			quoted, _ := json.Marshal(secret) // a string always marshals
			values = append(values, secret, string(quoted[1:len(quoted)-1]), url.QueryEscape(secret))
		}
	}
	// Longest first, so that a secret that holds another is masked whole.
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return &Redactor{slices.Compact(values)}
}

// String returns text with each credential replaced by [Mask].
func (r *Redactor) String(text string) string {
	if r != nil {
		for _, value := range r.values {
			text = strings.ReplaceAll(text, value, Mask)
		}
	}
	for _, s := range shapes() {
		if strings.Contains(text, s.start) {
			text = s.find().ReplaceAllLiteralString(text, s.keep+Mask)
		}
	}
	return text
}
