package sqlite

import (
	"context"
	"fmt"
	"time"
)

// Sync makes everything appended so far survive a power cut. Without it, an
// append survives only the death of the process.
func (s *Store) Sync(ctx context.Context) error {
	for range 200 {
		var busy, frames, moved int
		err := s.writer.QueryRowContext(ctx, "PRAGMA wal_checkpoint(FULL)").Scan(&busy, &frames, &moved)
		if err != nil || busy == 0 {
			return err
		}
		time.Sleep(25 * time.Millisecond) // SQLite does not wait for another process's checkpoint
	}
	return fmt.Errorf("sync %s: another process keeps it busy", s.path)
}
