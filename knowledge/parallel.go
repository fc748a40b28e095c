package knowledge

import (
	"context"
	"iter"
	"sync"
)

// inOrder applies f to the inputs, workers at a time and at most ahead of the
// consumer, and yields the results in order until the first error. Inputs are
// drawn on the consumer's goroutine, so the stages around it need no locks.
func inOrder[In, Out any](ctx context.Context, workers, ahead int, inputs iter.Seq2[In, error], f func(context.Context, In) (Out, error)) iter.Seq2[Out, error] {
	type job struct {
		in   In
		out  Out
		err  error
		done chan struct{}
	}
	return func(yield func(Out, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		jobs := make(chan *job, ahead)
		var wg sync.WaitGroup
		defer func() { cancel(); close(jobs); wg.Wait() }()
		for range workers {
			wg.Go(func() {
				for j := range jobs {
					if j.err = ctx.Err(); j.err == nil {
						j.out, j.err = f(ctx, j.in)
					}
					close(j.done)
				}
			})
		}
		var queue []*job
		drainTo := func(n int) bool {
			for len(queue) > n {
				j := queue[0]
				queue[0], queue = nil, queue[1:]
				if <-j.done; !yield(j.out, j.err) || j.err != nil {
					return false
				}
			}
			return true
		}
		for in, err := range inputs {
			j := &job{in: in, err: err, done: make(chan struct{})}
			if queue = append(queue, j); err != nil {
				close(j.done)
				break
			}
			if jobs <- j; !drainTo(ahead - 1) {
				return
			}
		}
		drainTo(0)
	}
}
