package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
	"github.com/shoal-iac/shoal/tests/sandbox"
	"github.com/shoal-iac/shoal/tests/sandbox/fault"
)

// command measures `shoal validate` and `shoal diff` on a hundred databases.
func command(b bench) error {
	dir, err := os.MkdirTemp("", "shoal-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file, old, now := stacktest.Many(100), filepath.Join(dir, "old.yaml"), filepath.Join(dir, "new.yaml")
	edited := file.Edit(stacktest.Site, `kubernetesVersion="1.36"; tidbClusters.db7.tikv.replicas=4`)
	if err := errors.Join(os.WriteFile(old, file.Text(), 0o644), os.WriteFile(now, edited.Text(), 0o644)); err != nil {
		return err
	}
	for _, args := range [][]string{{"validate", old}, {"diff", old, now}} {
		shoal := filepath.Join(root, "bin", "shoal")
		times, err := medians(4*rounds+1, func() error { return exec.CommandContext(b.ctx, shoal, args...).Run() })
		if err != nil {
			return fmt.Errorf("%s %s: %w", shoal, args[0], err)
		}
		peak, err := peakMB(b.ctx, append([]string{shoal}, args...))
		if err != nil {
			return err
		}
		fmt.Printf("shoal %s, 100 databases: %d ms, %d MB\n", args[0], times[0].Milliseconds(), peak)
	}
	return nil
}

// invalid compares the preview of an invalid file with that of an empty program.
func invalid(b bench) error {
	refused, err := b.box.NewStack(b.ctx, "invalid", stacktest.EKS.Edit(stacktest.Pool, "size=-1").Text())
	if err != nil {
		return err
	}
	return inSandbox(b.ctx, "bench/empty", func(other bench) error {
		empty, err := other.box.NewStack(b.ctx, "empty", nil)
		if err != nil {
			return err
		}
		times, err := medians(2*rounds+1, b.pulumi(refused, 1, "preview"), b.pulumi(empty, 0, "preview"))
		if err == nil {
			compare("Preview of an invalid file, against an empty program", times[0], times[1])
		}
		return err
	})
}

// hundred previews the adding of databases to a running site.
func hundred(b bench) error {
	stack, err := b.deploy("many", stacktest.Many(1).Text())
	if err != nil {
		return err
	}
	var times []time.Duration
	peak := watchMemory(stack.Dir)
	for _, count := range []int{100, 10} {
		if err := stack.Write(b.ctx, stacktest.Many(count).Text()); err != nil {
			return err
		}
		took, err := medians(3, b.pulumi(stack, 0, "preview"))
		if err != nil {
			return err
		}
		times = append(times, took...)
	}
	compare("Preview of 100 databases, against 10", times[0], times[1])
	fmt.Printf("The program at 100 databases: %d MB\n", peak())
	return nil
}

// deployed compares 100 running databases with 10, in a preview that finds nothing to change and in `shoal status`.
func deployed(b bench) error {
	shoal, err := filepath.Abs(filepath.Join(root, "bin", "shoal"))
	if err != nil {
		return err
	}
	stack, err := b.box.NewStack(b.ctx, "many", nil)
	if err != nil {
		return err
	}
	status := func() error {
		_, err := run(stack.Command(b.ctx, shoal, "status", stack.Name), 0)
		return err
	}
	times := map[int][]time.Duration{}
	for _, count := range []int{10, 100} {
		fmt.Printf("Deploying %d databases, which takes about %d min\n", count, 1+count/50)
		if err := stack.Write(b.ctx, stacktest.Many(count).Text()); err != nil {
			return err
		}
		if err := b.up(stack)(); err != nil {
			return err
		}
		if times[count], err = medians(3, b.unchanged(stack), status); err != nil {
			return err
		}
	}
	compare("Preview of 100 deployed databases, against 10", times[100][0], times[10][0])
	compare("Status of 100 deployed databases, against 10", times[100][1], times[10][1])
	return nil
}

// delays are about a tenth of what AWS takes. Every other call takes a round trip.
var delays = map[string]time.Duration{
	"POST /clusters": time.Minute, "POST /clusters/*/node-groups": 12 * time.Second,
	"POST /clusters/*/addons": 3 * time.Second, "CreateNatGateway": 10 * time.Second,
}

// parallel compares the first update of three databases on their own nodes with that of one.
func parallel(b bench) error {
	var times []time.Duration
	for _, databases := range []string{"{a: {version: v8.5.7}, b: {version: v8.5.7}, c: {version: v8.5.7}}", "{a: {version: v8.5.7}}"} {
		file := stacktest.EKS.Edit(stacktest.Site, "nodePools.apps=-; nodePools.data=-; tidbClusters="+databases)
		// A sandbox each, so that the first one's cluster takes no time from the second.
		err := inSandbox(b.ctx, "", func(own bench) error {
			stack, err := own.box.NewStack(b.ctx, "parallel", file.Text())
			if err != nil {
				return err
			}
			took, err := own.upSlowly(stack)
			times = append(times, took...)
			return err
		})
		if err != nil {
			return err
		}
	}
	compare("Up of 3 databases, against 1", times[0], times[1])
	return nil
}

func (b bench) upSlowly(stack *sandbox.Stack) ([]time.Duration, error) {
	proxy, err := fault.Start(stack.Env["AWS_ENDPOINT_URL"])
	if err != nil {
		return nil, err
	}
	defer proxy.Close()
	proxy.Apply(fault.Slow(50*time.Millisecond, delays))
	stack.Env["AWS_ENDPOINT_URL"] = proxy.URL
	return medians(1, b.up(stack))
}
