package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// Retry repeats a model call that failed for a passing reason, and makes every
// wait visible. The zero value is ready to use.
type Retry struct {
	// Attempts counts the first one too. Zero means 6.
	Attempts int

	// Stall is how long a stream may be silent before it is abandoned. A
	// [DeltaStalled] comes halfway, and the allowance doubles after each stall
	// so that a slow model gets through in the end. Zero means 30 seconds, or
	// the model's [Info.Patience].
	Stall time.Duration

	// GiveUp, if set, can end the retries early, for a caller with another
	// model to turn to. It is asked from the second failure on.
	GiveUp func(*Error) bool
}

// maxWait bounds a wait that the provider asks for when the run has no deadline.
const maxWait = time.Hour

var errStalled = errors.New("stalled")

// Generate calls m until it succeeds, fails for good or runs out of attempts.
// A wait that would outlast ctx's deadline is not begun. emit may be nil.
func (r Retry) Generate(ctx context.Context, m Model, req *Request, emit func(Delta)) (*Response, error) {
	if emit == nil {
		emit = func(Delta) {}
	}
	attempts := cmp.Or(r.Attempts, 6)
	stall := cmp.Or(r.Stall, m.Info().Patience, 30*time.Second)
	for attempt := 1; ; attempt++ {
		resp, err := watch(ctx, m, req, emit, stall)
		if err == nil {
			return resp, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if errors.Is(err, errStalled) {
			err = &Error{Kind: Unreachable, Message: fmt.Sprintf("the stream was silent for %s", stall)}
			stall *= 2
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok || !failure.Temporary() || attempt >= attempts || attempt > 1 && r.GiveUp != nil && r.GiveUp(failure) {
			return nil, err
		}

		wait := failure.RetryAfter
		if wait <= 0 {
			wait = backoff(attempt)
		}
		if deadline, ok := ctx.Deadline(); ok && wait > time.Until(deadline) || wait > maxWait {
			return nil, fmt.Errorf("%w; a wait of %s is more than this run has left", err, wait.Round(time.Second/10))
		}
		emit(Delta{
			Kind: DeltaRetry, Wait: wait,
			Text: fmt.Sprintf("%v; trying again in %s (attempt %d of %d)", err, wait.Round(time.Second/10), attempt+1, attempts),
		})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// backoff doubles from half a second up to 16, less up to a quarter so that
// sessions that failed together do not return together.
func backoff(attempt int) time.Duration {
	wait := 500 * time.Millisecond << min(attempt-1, 5)
	return wait - rand.N(wait/4) //nolint:gosec // jitter needs no secrecy
}

// watch makes one attempt, and ends it with errStalled if it falls silent.
func watch(ctx context.Context, m Model, req *Request, emit func(Delta), stall time.Duration) (*Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var (
		mu    sync.Mutex // held while emitting, so a slow consumer is not taken for a stall
		heard = time.Now()
		done  sync.WaitGroup
	)
	done.Go(func() {
		timer := time.NewTimer(stall / 2)
		defer timer.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-timer.C:
			}
			mu.Lock()
			switch silence := time.Since(heard); {
			case silence >= stall:
				cancel(errStalled)
			case silence >= stall/2:
				emit(Delta{Kind: DeltaStalled, Text: fmt.Sprintf("nothing from the model for %s", silence.Round(time.Second))})
				timer.Reset(stall - silence)
			default:
				timer.Reset(stall/2 - silence)
			}
			mu.Unlock()
		}
	})
	defer done.Wait()
	defer cancel(nil)

	resp, err := m.Generate(ctx, req, func(d Delta) {
		mu.Lock()
		defer mu.Unlock()
		if d.Kind != DeltaAlive {
			emit(d)
		}
		heard = time.Now()
	})
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		return nil, errStalled
	}
	return resp, err
}
