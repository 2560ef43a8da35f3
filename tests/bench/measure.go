package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/shoal-iac/shoal/tests/sandbox/proc"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

// run gives a command's output, and fails unless it exits with the status.
func run(cmd *exec.Cmd, status int) (string, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := proc.Run(cmd); cmd.ProcessState.ExitCode() != status {
		return "", fmt.Errorf("%s should exit with %d: %w\n%s", cmd, status, cmp.Or(err, errors.New("it succeeded")), &output)
	}
	return output.String(), nil
}

// medians times each job so often. The jobs take turns, so that a slow spell of the machine meets all of them.
func medians(rounds int, jobs ...func() error) ([]time.Duration, error) {
	times := make([][]time.Duration, len(jobs))
	for range rounds {
		for i, job := range jobs {
			start := time.Now()
			if err := job(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	middle := make([]time.Duration, len(jobs))
	for i := range jobs {
		middle[i] = slices.Sorted(slices.Values(times[i]))[rounds/2]
	}
	return middle, nil
}

func compare(what string, ours, theirs time.Duration) {
	fmt.Printf("%s: %.2f s against %.2f s, %.2fx\n", what, ours.Seconds(), theirs.Seconds(), ours.Seconds()/theirs.Seconds())
}

// peakMB is the most memory that a short command takes. Linux counts a child as at least its
// parent's size, so the small Python of the sandbox starts it, and not this program.
func peakMB(ctx context.Context, command []string) (int, error) {
	prefix, err := toolchain.Installer{Root: root, Log: os.Stderr}.Conda(ctx)
	if err != nil {
		return 0, err
	}
	const script = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10, end="")`
	output, err := run(exec.CommandContext(ctx, filepath.Join(prefix, "bin", "python"), append([]string{"-c", script}, command...)...), 0)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(output)
}

// watchMemory follows the Pulumi program that runs in dir, until the result is called for its peak in MB.
func watchMemory(dir string) func() int64 {
	var peak atomic.Int64
	var done atomic.Bool
	go func() {
		for ; !done.Load(); time.Sleep(250 * time.Millisecond) {
			processes, _ := filepath.Glob("/proc/[0-9]*")
			for _, process := range processes {
				cwd, _ := os.Readlink(process + "/cwd")
				if program, _ := os.Readlink(process + "/exe"); cwd == dir && strings.Contains(program, "/bin/programs/") && !strings.Contains(program, "/adapter-") {
					peak.Store(max(peak.Load(), highWaterMB(process)))
				}
			}
		}
	}()
	return func() int64 {
		done.Store(true)
		return peak.Load()
	}
}

// highWaterMB is zero for a process that has just ended.
func highWaterMB(process string) int64 {
	status, _ := os.ReadFile(process + "/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, _ = fmt.Sscan(line, &kilobytes)
	return kilobytes >> 10
}
