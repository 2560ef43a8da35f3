package toolchain

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// A wait is first reported after patience, and then once in each interval.
	patience = 10 * time.Second
	interval = 20 * time.Second
	// A build that ends sooner than this is not worth listing the packages of.
	sizingDelay = 4 * time.Second
)

// report says how far a wait has got, until stop is called.
func (in Installer) report(doing string, left func(elapsed time.Duration) string) (stop func()) {
	start, done := time.Now(), make(chan struct{})
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for wait := patience; ; wait = interval {
			select {
			case <-done:
				return
			case <-time.After(wait):
				elapsed := time.Since(start)
				_, _ = fmt.Fprintf(in.Log, "%s: %s so far, %s\n", doing, elapsed.Round(time.Second), left(elapsed))
			}
		}
	})
	return func() {
		close(done)
		reporting.Wait()
	}
}

func countdown(usual time.Duration) func(time.Duration) string {
	return func(elapsed time.Duration) string {
		if elapsed >= usual {
			return "which is longer than usual"
		}
		return about(usual - elapsed)
	}
}

func about(left time.Duration) string {
	if left < time.Minute {
		return "under a minute left"
	}
	return fmt.Sprintf("about %.0f min left", left.Minutes())
}

// compilation estimates the rest of a build from the source that it has got through, so that it fits any machine and cache.
type compilation struct {
	mutex sync.Mutex
	// sizes has the bytes of each package that was not in Go's cache. It is nil until they are known.
	sizes map[string]int64
	begun map[string]bool
}

func (c *compilation) left(elapsed time.Duration) string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var done, waiting int64
	for name, size := range c.sizes {
		if c.begun[name] {
			done += size
		} else {
			waiting += size
		}
	}
	switch {
	case c.sizes == nil:
		return "fetching and listing its packages; an estimate follows"
	case done*50 < waiting: // Too little to go by.
		return "compiling; an estimate follows"
	case waiting == 0:
		return "finishing and linking, usually " + about(0)
	}
	return fmt.Sprintf("%d%% compiled, %s", 100*done/(done+waiting), about(time.Duration(float64(elapsed)*float64(waiting)/float64(done))))
}

// staleFiles is a template, because -json with a list of fields skips embedded files, and then takes their packages for stale.
const staleFiles = `{{if .Stale}}{{range .GoFiles}}{{$.ImportPath}} {{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`

// measure asks Go what the build has yet to compile. If that fails, the build goes on without an estimate.
func (c *compilation) measure(list *exec.Cmd) {
	output, err := list.Output()
	if err != nil {
		return
	}
	sizes := map[string]int64{}
	for line := range strings.Lines(string(output)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if info, err := os.Stat(file); err == nil {
			sizes[name] += info.Size()
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.sizes = sizes
}

func (in Installer) goBuild(ctx context.Context, label, dir, out string, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := in.goCommand(ctx, dir, append([]string{"build", "-v", "-o", out}, args...)...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	progress := &compilation{begun: map[string]bool{}}
	list := in.goCommand(ctx, dir, append([]string{"list", "-deps", "-f", staleFiles}, args...)...)
	defer time.AfterFunc(sizingDelay, func() { progress.measure(list) }).Stop()
	defer in.report("Building "+label, progress.left)()

	// With -v, Go names each package as it begins to compile it. Every other line has a space.
	var said strings.Builder
	for lines := bufio.NewReader(stderr); err == nil; {
		var line string
		if line, err = lines.ReadString('\n'); strings.ContainsAny(line, " \t") {
			said.WriteString(line)
			continue
		}
		progress.mutex.Lock()
		progress.begun[strings.TrimSpace(line)] = true
		progress.mutex.Unlock()
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, said.String())
	}
	return nil
}
