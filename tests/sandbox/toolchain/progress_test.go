package toolchain

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyALongWaitIsReported(t *testing.T) {
	for wait, want := range map[time.Duration]string{
		9 * time.Second:  "",
		35 * time.Second: "Waiting: 10s so far, about 1 min left\nWaiting: 30s so far, under a minute left\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			stop := Installer{Log: &log}.report("Waiting", countdown(80*time.Second))
			time.Sleep(wait)
			stop()
			assert.Equal(t, want, log.String())
		})
	}
}

func TestTheRestOfABuildIsEstimatedFromItsSource(t *testing.T) {
	build := compilation{begun: map[string]bool{"small": true}}
	assert.Contains(t, build.left(time.Minute), "an estimate follows")
	build.sizes = map[string]int64{"small": 100, "large": 300}
	assert.Equal(t, "25% compiled, about 3 min left", build.left(time.Minute))
	build.begun["large"] = true
	assert.Contains(t, build.left(time.Minute), "linking")
}

func TestAFailedBuildGivesTheCompilersWords(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module broken\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\n\nfunc main() { absent() }\n"), 0o600))
	assert.ErrorContains(t, Installer{Root: "../../..", Log: io.Discard}.Build(t.Context(), dir, filepath.Join(dir, "out")), "undefined: absent")
}

func TestAFailedInstallationEndsTheBuildBesideIt(t *testing.T) {
	// This root has no environment to install.
	err := Installer{Root: t.TempDir(), Log: io.Discard}.WhileFetching(t.Context(), func(ctx context.Context) error {
		<-ctx.Done()
		return errors.New("killed")
	})
	assert.ErrorContains(t, err, "environment.yml")
}
