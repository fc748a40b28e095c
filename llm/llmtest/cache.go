package llmtest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/ferrule/ferrule/llm"
)

const (
	cacheLookback  = 20   // blocks searched back from a marker
	cacheMinTokens = 1024 // shorter prefixes go uncached
	mediaTokens    = 1500 // an image or document, whatever its size
)

// A prefix is a request up to and including one block.
type prefix struct {
	block  *block
	sum    [sha256.Size]byte
	tokens int
}

type cacheKey struct {
	model string
	sum   [sha256.Size]byte
}

// hashPrefixes chains a hash through the request in the order that the API
// reads it. Cache markers move from request to request, so they are left out.
func (r *request) hashPrefixes() {
	var last prefix
	add := func(place string, blocks []block) {
		for i, b := range blocks {
			b.Cache = nil
			text, _ := json.Marshal(b) // it came from JSON
			last = prefix{&blocks[i], sha256.Sum256(append(append(last.sum[:], place...), text...)), last.tokens + b.tokens()}
			r.prefixes = append(r.prefixes, last)
		}
	}
	add("tool", r.Tools)
	add("system", r.System)
	for _, m := range r.Messages {
		add(string(m.Role), m.Content)
	}
}

func (b block) tokens() int {
	n := tokens(len(b.Text) + len(b.Thinking) + len(b.Name) + len(b.Description) + len(b.Input) + len(b.InputSchema))
	if len(b.Source.Data) > 0 {
		n += mediaTokens
	}
	for _, inner := range b.Content {
		n += inner.tokens()
	}
	return n
}

func sign(before [sha256.Size]byte, thinking string) string {
	sum := sha256.Sum256(append(before[:], thinking...))
	return "synthetic-" + hex.EncodeToString(sum[:12])
}

// useCache reads the longest cached prefix within reach of a marker, and
// writes one at each marker. Entries never expire.
func (a *API) useCache(r *request) llm.Usage {
	a.mu.Lock()
	defer a.mu.Unlock()
	var read, cached int
	var written []cacheKey
	for i, p := range r.prefixes {
		if p.block.Cache == nil || p.tokens < cacheMinTokens {
			continue
		}
		for _, earlier := range r.prefixes[max(0, i-cacheLookback) : i+1] {
			if a.cached[cacheKey{r.Model, earlier.sum}] {
				read = max(read, earlier.tokens)
			}
		}
		cached, written = p.tokens, append(written, cacheKey{r.Model, p.sum})
	}
	if a.cached == nil {
		a.cached = map[cacheKey]bool{}
	}
	for _, key := range written {
		a.cached[key] = true
	}
	return llm.Usage{Input: r.prefixes[len(r.prefixes)-1].tokens - cached, CacheRead: read, CacheWrite: cached - read}
}
