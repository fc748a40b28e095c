package ferrule

import (
	"context"
	"iter"
	"sync"
)

// memoryStore holds the one session of an agent that has no Store. Only that
// session can reach it, so there is nobody to conflict with.
type memoryStore struct {
	mu          sync.Mutex
	entries     []Event
	attachments map[string][]byte
}

func (m *memoryStore) Append(_ context.Context, _ string, _ int64, entries ...Event) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries = append(m.entries, entries...)
	return nil
}

func (m *memoryStore) Entries(_ context.Context, _ string, after int64) iter.Seq2[Event, error] {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries := m.entries[after:]
	return func(yield func(Event, error) bool) {
		for _, e := range entries {
			if !yield(e, nil) {
				return
			}
		}
	}
}

func (m *memoryStore) Lock(context.Context, string) (func(), error) { return func() {}, nil }

func (m *memoryStore) Attach(_ context.Context, _, key string, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.attachments == nil {
		m.attachments = map[string][]byte{}
	}
	m.attachments[key] = data
	return nil
}

func (m *memoryStore) Attachment(_ context.Context, _, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if data, ok := m.attachments[key]; ok {
		return data, nil
	}
	return nil, ErrNotFound
}
