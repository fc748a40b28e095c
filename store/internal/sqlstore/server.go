package sqlstore

import (
	"context"
	"time"
)

// SaveSignIn stores a browser's sign-in, and forgets those that have expired.
func (t *Tables) SaveSignIn(ctx context.Context, id string, sealed []byte, expires time.Time) error {
	if _, err := t.exec(ctx, t.writer, `DELETE FROM sign_ins WHERE expires <= ?1`, time.Now().Unix()); err != nil {
		return err
	}
	_, err := t.exec(ctx, t.writer, `INSERT INTO sign_ins (id, sealed, expires) VALUES (?1, ?2, ?3)`, id, sealed, expires.Unix())
	return err
}

// SignIn returns a sign-in that has not expired, or [ferrule.ErrNotFound].
func (t *Tables) SignIn(ctx context.Context, id string) (sealed []byte, err error) {
	return value[[]byte](ctx, t, t.readers, `SELECT sealed FROM sign_ins WHERE id = ?1 AND expires > ?2`, id, time.Now().Unix())
}

// DeleteSignIn forgets a sign-in, if it is there.
func (t *Tables) DeleteSignIn(ctx context.Context, id string) error {
	_, err := t.exec(ctx, t.writer, `DELETE FROM sign_ins WHERE id = ?1`, id)
	return err
}

// AddSpend adds to what an owner has spent on a day, and returns the total.
func (t *Tables) AddSpend(ctx context.Context, owner, day string, cost float64) (total float64, err error) {
	return value[float64](ctx, t, t.writer, `
		INSERT INTO spend (owner, day, cost) VALUES (?1, ?2, ?3)
		ON CONFLICT (owner, day) DO UPDATE SET cost = spend.cost + excluded.cost RETURNING cost`, owner, day, cost)
}
