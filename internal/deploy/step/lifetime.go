package step

import (
	"context"
	"os"
	"os/signal"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Lifetime is the context for all that a hook does. It ends when the user interrupts Pulumi.
// The program's own context does not do: in an inline program it ends before the deletions begin.
func Lifetime(ctx *pulumi.Context) context.Context { return programOf(ctx).lifetime() }

// Lifetime is that of the run's program.
func (r *Run) Lifetime() context.Context { return r.lifetime }

func newLifetime(ofProgram context.Context) context.Context {
	lifetime := context.WithoutCancel(ofProgram)
	// An inline program is part of its caller's process, whose signals are not Shoal's to take.
	if os.Getenv(pulumi.EnvMonitor) == "" {
		return lifetime
	}
	// Pulumi's language host passes the first Ctrl-C on, and then leaves five seconds to clean up.
	lifetime, stop := signal.NotifyContext(lifetime, os.Interrupt)
	context.AfterFunc(lifetime, stop)
	return lifetime
}
