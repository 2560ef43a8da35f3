package wait

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestUntil(t *testing.T) {
	busy, other := errors.New("busy"), errors.New("other")
	// Each check gets the time since the start, on a simulated clock.
	for name, c := range map[string]struct {
		check   func(context.Context, time.Duration) error
		failure string
		lines   []string
	}{
		"a short wait is quiet": {check: func(_ context.Context, age time.Duration) error {
			return map[bool]error{true: busy}[age < quietFor/2]
		}},
		"each new blocker is reported once": {lines: []string{"waiting: busy", "waiting: other"}, check: func(_ context.Context, age time.Duration) error {
			return map[time.Duration]error{0: busy, 1: other}[age/(10*time.Second)]
		}},
		"a long wait reminds, then names its blocker": {failure: "gave up after 1m30s: busy", lines: []string{"waiting: busy", "waiting: busy"},
			check: func(context.Context, time.Duration) error { return busy }},
		"a hopeless error ends it": {failure: "busy", check: func(context.Context, time.Duration) error { return Permanent(busy) }},
		"a call cut short hides no blocker": {failure: "gave up after 1m30s: busy", lines: []string{"waiting: busy"},
			check: func(ctx context.Context, age time.Duration) error {
				if age == 0 {
					return busy
				}
				<-ctx.Done()
				return ctx.Err()
			}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var lines []string
			start := time.Now()
			err := Until(t.Context(), 90*time.Second, func(line string) { lines = append(lines, line) },
				func(ctx context.Context) error { return c.check(ctx, time.Since(start)) })
			assert.Equal(t, c.lines, lines, name)
			if c.failure == "" {
				assert.NoError(t, err, name)
			} else {
				assert.EqualError(t, err, c.failure, name)
				assert.ErrorIs(t, err, busy, name)
			}
		})
	}
}
