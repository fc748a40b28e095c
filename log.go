package ferrule

import (
	"context"
	"time"
)

// storeTimeout bounds a write that must outlive the turn's own context, since
// an interruption has to be recorded too.
const storeTimeout = 30 * time.Second

func storeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
}

// append numbers the events in place, stores them and folds them in.
func (s *Session) append(ctx context.Context, events []Event) error {
	now := time.Now().UTC()
	entries := make([]Event, len(events))
	for i := range events {
		events[i].Seq, events[i].Time = s.seq+int64(i)+1, now
		entries[i] = events[i].stored()
	}
	ctx, cancel := storeContext(ctx)
	defer cancel()
	if err := s.store.Append(ctx, s.id, s.seq, entries...); err != nil {
		return err
	}
	for _, e := range entries {
		s.fold(e)
	}
	return nil
}

func (s *Session) fold(e Event) {
	s.seq = e.Seq
	if e.Parent == "" {
		s.history.apply(e)
	}
	if e.Spend != nil {
		s.mu.Lock()
		s.spend = s.spend.Add(*e.Spend)
		s.mu.Unlock()
	}
}

// catchUp folds in what has been stored since the session last looked, perhaps
// by another process.
func (s *Session) catchUp(ctx context.Context) error {
	rewound := false
	for e, err := range s.store.Entries(ctx, s.id, s.seq) {
		if err != nil {
			return err
		}
		s.fold(e)
		rewound = rewound || e.Kind == KindRewind
	}
	if rewound {
		return s.refold(ctx)
	}
	return nil
}

// refold rebuilds the history after a rewind. What was spent stays spent.
func (s *Session) refold(ctx context.Context) error {
	entries, err := s.Transcript(ctx)
	if err != nil {
		return err
	}
	s.history = history{}
	for _, e := range entries {
		if e.Parent == "" && e.Seq <= s.seq {
			s.history.apply(e)
		}
	}
	return nil
}

// fork starts the log with a copy of another session's transcript. The copy
// cost nothing, so it carries no spend.
func (s *Session) fork(ctx context.Context, from string, origin Event) error {
	entries, err := ReadTranscript(ctx, s.store, s.principal, from)
	if err != nil {
		return err
	}
	copied := []Event{origin}
	for _, e := range entries[1:] {
		if e.Kind != KindRewind {
			e.Spend = nil
			copied = append(copied, e)
		}
	}
	if err := s.append(ctx, copied); err != nil {
		return err
	}
	for _, e := range copied {
		for _, key := range e.Attachments() {
			data, err := s.store.Attachment(ctx, from, key)
			if err != nil {
				return err
			}
			if err := s.store.Attach(ctx, s.id, key, data); err != nil {
				return err
			}
		}
	}
	return nil
}
