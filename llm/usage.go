package llm

// Usage counts what a request consumed. Input leaves out the tokens that were
// read from the prompt cache or written to it.
type Usage struct {
	Input          int `json:"input_tokens"`
	Output         int `json:"output_tokens"`
	CacheRead      int `json:"cache_read_input_tokens"`
	CacheWrite     int `json:"cache_creation_input_tokens"`
	CacheWriteHour int `json:"cache_creation_1h_input_tokens,omitempty"` // the part of CacheWrite kept for an hour
	WebSearches    int `json:"web_search_requests,omitempty"`
}

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input:          u.Input + v.Input,
		Output:         u.Output + v.Output,
		CacheRead:      u.CacheRead + v.CacheRead,
		CacheWrite:     u.CacheWrite + v.CacheWrite,
		CacheWriteHour: u.CacheWriteHour + v.CacheWriteHour,
		WebSearches:    u.WebSearches + v.WebSearches,
	}
}

// Prompt returns the size of the prompt, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// CacheHitRate returns the share of the prompt that came from the cache, from 0 to 1.
func (u Usage) CacheHitRate() float64 {
	if u.Prompt() == 0 {
		return 0
	}
	return float64(u.CacheRead) / float64(u.Prompt())
}

// A Price is in US dollars per million tokens.
type Price struct {
	Input     float64 `json:"input"`
	Output    float64 `json:"output"`
	CacheRead float64 `json:"cache_read"`

	// A request whose prompt is over LongPrompt tokens costs LongFactor times as much.
	LongPrompt int     `json:"long_prompt,omitempty"`
	LongFactor float64 `json:"long_factor,omitempty"`
}

const (
	cacheWriteFactor     = 1.25 // of the input price
	cacheWriteHourFactor = 2
	webSearchUSD         = 0.01
)

// Cost returns what one request cost, in US dollars. A nil price costs nothing.
func (p *Price) Cost(u Usage) float64 {
	if p == nil {
		return 0
	}
	written := float64(u.CacheWrite-u.CacheWriteHour)*cacheWriteFactor + float64(u.CacheWriteHour)*cacheWriteHourFactor
	cost := (float64(u.Input)+written)*p.Input + float64(u.CacheRead)*p.CacheRead + float64(u.Output)*p.Output
	if p.LongPrompt > 0 && u.Prompt() > p.LongPrompt {
		cost *= p.LongFactor
	}
	return cost/1e6 + float64(u.WebSearches)*webSearchUSD
}

// CacheSaving returns how much more one request would have cost with no prompt
// cache. It is negative for a request that only filled the cache.
func (p *Price) CacheSaving(u Usage) float64 {
	return p.Cost(Usage{Input: u.Prompt(), Output: u.Output, WebSearches: u.WebSearches}) - p.Cost(u)
}
