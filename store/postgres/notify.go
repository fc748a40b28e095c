package postgres

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// partBytes is how much fits, as base64, in a notification's 8,000 bytes.
const partBytes = 5700

// Broadcast sends a message of any size to all who listen, this store included.
func (s *Store) Broadcast(ctx context.Context, message []byte) error {
	// The parts of one transaction arrive together and in order. Each says how
	// many follow it, which also keeps PostgreSQL from merging equal ones.
	var parts []string
	for part := range slices.Chunk(message, partBytes) {
		following := (len(message)-1)/partBytes - len(parts)
		parts = append(parts, fmt.Sprint(following, " ", base64.StdEncoding.EncodeToString(part)))
	}
	_, err := s.db.ExecContext(ctx, `SELECT pg_notify($1, part) FROM unnest($2::text[]) part`, s.secret, parts)
	return err
}

// Listen calls hear with nil once it is listening, and then with each
// broadcast, until ctx ends or the connection breaks.
func (s *Store) Listen(ctx context.Context, hear func(message []byte)) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `LISTEN `+pgx.Identifier{s.secret}.Sanitize()); err != nil {
		return err
	}
	hear(nil)
	for message := []byte(nil); ; {
		quiet, cancel := context.WithTimeout(ctx, patience)
		n, err := conn.WaitForNotification(quiet)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			// Silence is also what a vanished server sounds like.
			answer, cancel := context.WithTimeout(ctx, patience)
			err = conn.Ping(answer)
			cancel()
		}
		if err != nil {
			return err
		} else if n == nil {
			continue
		}
		following, part, _ := strings.Cut(n.Payload, " ")
		if message, err = base64.StdEncoding.AppendDecode(message, []byte(part)); err != nil {
			return err
		}
		if following == "0" {
			hear(message)
			message = nil
		}
	}
}
