package llm

import "context"

// A Ladder is the model called "auto": one or more tiers, from the cheapest to
// the most capable.
//
// A session starts on the first tier and moves up when the model asks to, when
// two tool calls in a row fail, or when the tier is overloaded. It never moves
// down, because each switch loses the prompt cache. Outside a session, a
// Ladder is its first tier.
type Ladder []Model

// Info describes the first tier, under the ID "auto".
func (l Ladder) Info() Info {
	info := l[0].Info()
	info.ID, info.Name = "auto", "Auto"
	return info
}

// Generate asks the first tier.
func (l Ladder) Generate(ctx context.Context, req *Request, emit func(Delta)) (*Response, error) {
	return l[0].Generate(ctx, req, emit)
}
