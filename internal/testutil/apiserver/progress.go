package apiserver

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/base/wait"
)

// Patience is a timeout that only a failing test reaches, however slow the machine is.
const Patience = 2 * time.Minute

// Cue is something that happens in a cluster once a wait has reported the text.
type Cue struct {
	Text string
	Then func()
}

// Cues gives a report that plays the cues in order. The test fails if one is never reached.
// A test ends a wait by cancelling its context in a cue. A short timeout would depend on the machine's speed.
func Cues(t testing.TB, cues ...Cue) wait.Report {
	var reported []string
	t.Cleanup(func() {
		if len(cues) > 0 {
			assert.Failf(t, "a cue was not reached", "%q is not among the later lines of %q", cues[0].Text, reported)
		}
	})
	return func(line string) {
		reported = append(reported, line)
		if len(cues) > 0 && strings.Contains(line, cues[0].Text) {
			cues[0].Then()
			cues = cues[1:]
		}
	}
}

// GiveUpAt gives a context that ends when a line with the text is reported.
func GiveUpAt(t testing.TB, text string) (context.Context, wait.Report) {
	ctx, cancel := context.WithCancel(t.Context())
	return ctx, Cues(t, Cue{text, cancel})
}
