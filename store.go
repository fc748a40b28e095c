package ferrule

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"
)

// What a [Store] or [Directory] returns, perhaps wrapped.
var (
	ErrNotFound = errors.New("not found") // also for what belongs to someone else
	ErrConflict = errors.New("the log has grown since it was read")
	ErrBusy     = errors.New("a turn is already running")
)

// A Store keeps sessions, and is safe for concurrent use. Package
// store/storetest checks an implementation.
type Store interface {
	Log
	Attachments
}

// A Log keeps each session's entries.
type Log interface {
	// Append stores all of the entries or none. It returns [ErrConflict] unless
	// after is the last Seq stored, or zero for a new session.
	Append(ctx context.Context, session string, after int64, entries ...Event) error

	// Entries yields, in order, the entries whose Seq is above after. An
	// unknown session has none.
	Entries(ctx context.Context, session string, after int64) iter.Seq2[Event, error]

	// Lock claims the right to run a turn, or returns [ErrBusy]. The claim ends
	// with unlock or with the process.
	Lock(ctx context.Context, session string) (unlock func(), err error)
}

// Attachments keeps what is too large for the log: displays and long outputs.
type Attachments interface {
	Attach(ctx context.Context, session, key string, data []byte) error
	Attachment(ctx context.Context, session, key string) ([]byte, error)
}

// A Directory lists and manages stored sessions by owner.
type Directory interface {
	// List returns the sessions that have had a prompt, last used first.
	List(ctx context.Context, q Query) ([]SessionInfo, error)
	Rename(ctx context.Context, owner, session, title string) error
	Delete(ctx context.Context, owner, session string) error
}

// A Query selects one owner's sessions.
type Query struct {
	Owner  string
	Agent  string // empty means any
	Search string // text in the title, a prompt or an answer, in any letter case
	Offset int
	Limit  int // zero means all
}

// SessionInfo is a session as a list shows it.
type SessionInfo struct {
	ID      string    `json:"id"`
	Agent   string    `json:"agent"`
	Title   string    `json:"title"` // the start of the first prompt, until it is renamed
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Cost    float64   `json:"cost"`
}

// ReadOrigin returns a session's first entry if p owns it, and otherwise
// [ErrNotFound]: whether someone else's session exists is not revealed.
func ReadOrigin(ctx context.Context, log Log, p Principal, session string) (*Origin, error) {
	for first, err := range log.Entries(ctx, session, 0) {
		switch {
		case err != nil:
			return nil, err
		case first.Origin == nil || first.Origin.Owner != p.ID:
		case first.Origin.Version > LogVersion:
			return nil, fmt.Errorf("session %s was written by a newer Ferrule (format %d): upgrade to open it", session, first.Origin.Version)
		default:
			origin := *first.Origin
			origin.Created = first.Time
			return &origin, nil
		}
		break
	}
	return nil, fmt.Errorf("session %s: %w", session, ErrNotFound)
}

// ReadTranscript returns the entries of a session that p owns, less those that
// a rewind withdrew.
func ReadTranscript(ctx context.Context, log Log, p Principal, session string) ([]Event, error) {
	if _, err := ReadOrigin(ctx, log, p, session); err != nil {
		return nil, err
	}
	var entries []Event
	for e, err := range log.Entries(ctx, session, 0) {
		if err != nil {
			return nil, err
		}
		for e.Kind == KindRewind && len(entries) > 1 && entries[len(entries)-1].Seq >= e.To {
			entries = entries[:len(entries)-1]
		}
		entries = append(entries, e)
	}
	return entries, nil
}
