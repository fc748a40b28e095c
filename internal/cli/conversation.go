package cli

import (
	"context"
	"iter"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// A conversation is a session, here or on a server.
type conversation interface {
	ID() string
	Send(ctx context.Context, input ...llm.Block) iter.Seq2[ferrule.Event, error]
	Transcript(ctx context.Context) ([]ferrule.Event, error)
}
