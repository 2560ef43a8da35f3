package control

import (
	"context"
	"errors"
	"time"
)

const (
	// pace gathers a burst of changes into one pass.
	pace       = 50 * time.Millisecond
	firstRetry = 200 * time.Millisecond
	lastRetry  = 3 * time.Second
)

// Loop calls step after every change to the cluster, and again after a failure.
func (e *Env) Loop(name string, step func(context.Context) error) {
	wakeup := make(chan struct{}, 1)
	wakeup <- struct{}{}
	e.mu.Lock()
	e.wakeups = append(e.wakeups, wakeup)
	e.mu.Unlock()

	e.running.Go(func() {
		var retry <-chan time.Time
		var lastFailure string
		delay := firstRetry
		for {
			select {
			case <-e.ctx.Done():
				return
			case <-wakeup:
			case <-retry:
			}
			time.Sleep(pace)
			err := step(e.ctx)
			if err == nil {
				retry, lastFailure, delay = nil, "", firstRetry
				continue
			}
			if err.Error() != lastFailure {
				lastFailure = err.Error()
				e.log.Printf("%s: %v", name, err)
			}
			retry, delay = time.After(delay), min(2*delay, lastRetry)
		}
	})
}

// Wake makes every loop take another look.
func (e *Env) Wake() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, wakeup := range e.wakeups {
		select {
		case wakeup <- struct{}{}:
		default:
		}
	}
}

// Deadline returns the moment that is delay from now, and wakes the loops when it comes.
func (e *Env) Deadline(delay time.Duration) time.Time {
	deadline := time.Now().Add(delay)
	time.AfterFunc(delay, e.Wake)
	return deadline
}

// Passed reports whether a deadline was set and has come.
func Passed(deadline time.Time) bool {
	return !deadline.IsZero() && !time.Now().Before(deadline)
}

// Each visits every item, so that one that keeps failing does not hold up the others.
func Each[T any](ctx context.Context, items []T, visit func(context.Context, T) error) error {
	var errs []error
	for _, item := range items {
		errs = append(errs, visit(ctx, item))
	}
	return errors.Join(errs...)
}
