// Command bench measures what docs/performance.md reports. `make bench` runs it from the tests folder.
// Arguments name the benchmarks to run, and by default all do.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"

	"github.com/shoal-iac/shoal/tests/sandbox"
)

const root, rounds = "..", 5

// bench is one sandbox, which lasts for one benchmark.
type bench struct {
	ctx context.Context
	box *sandbox.Sandbox
}

func main() {
	if err := runAll(); err != nil {
		log.Fatal(err)
	}
}

func runAll() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, one := range []struct {
		name string
		run  func(bench) error
	}{{"command", command}, {"invalid", invalid}, {"tofu", againstTofu}, {"hundred", hundred}, {"deployed", deployed}, {"parallel", parallel}} {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], one.name) {
			continue
		}
		if err := inSandbox(ctx, "", one.run); err != nil {
			return fmt.Errorf("%s: %w", one.name, err)
		}
	}
	return nil
}

func inSandbox(ctx context.Context, program string, work func(bench) error) error {
	box, err := sandbox.Start(ctx, sandbox.Options{Root: root, Upstream: sandbox.FindUpstream(root), Program: program})
	if err != nil {
		return err
	}
	return errors.Join(work(bench{ctx, box}), box.Close())
}

// pulumi is a job that runs the CLI, and must end with the status.
func (b bench) pulumi(stack *sandbox.Stack, status int, args ...string) func() error {
	return func() error {
		_, err := run(stack.Command(b.ctx, "pulumi", append(args, "--non-interactive")...), status)
		return err
	}
}

func (b bench) up(stack *sandbox.Stack) func() error {
	return b.pulumi(stack, 0, "up", "--yes", "--skip-preview")
}

func (b bench) unchanged(stack *sandbox.Stack) func() error {
	return b.pulumi(stack, 0, "preview", "--expect-no-changes")
}

func (b bench) deploy(name string, file []byte) (*sandbox.Stack, error) {
	stack, err := b.box.NewStack(b.ctx, name, file)
	if err != nil {
		return nil, err
	}
	return stack, b.up(stack)()
}
