// Package releases gives tests the source of every released Shoal, from git history.
package releases

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Commits lists the releases, oldest first. Add each new one here.
var Commits = []string{"bf5b7c007b6cc1b8f98be918f767479bc142e13c"}

// Each runs a subtest for each release. dir is a copy of that release's files, which the subtest may change.
func Each(t *testing.T, test func(t *testing.T, dir string)) {
	t.Helper()
	for _, commit := range Commits {
		t.Run(commit[:7], func(t *testing.T) { test(t, checkOut(t, commit)) })
	}
}

// checkOut skips the test in a clone that lacks the commit. In CI it fails the test instead.
func checkOut(t *testing.T, commit string) string {
	t.Helper()
	dir, archive := t.TempDir(), filepath.Join(t.TempDir(), "release.tar")
	// Run from a subfolder, git would archive only that folder.
	said, err := exec.CommandContext(t.Context(), "git", "rev-parse", "--show-toplevel").CombinedOutput()
	if err == nil {
		said, err = exec.CommandContext(t.Context(), "git", "-C", strings.TrimSpace(string(said)), "archive", "--output", archive, commit).CombinedOutput()
	}
	if err != nil {
		stop := t.Skipf
		if os.Getenv("CI") != "" {
			stop = t.Fatalf
		}
		stop("this test needs the release %s from git history; use a full clone, or run `git fetch --unshallow` (%v: %s)", commit[:7], err, strings.TrimSpace(string(said)))
	}
	said, err = exec.CommandContext(t.Context(), "tar", "-xf", archive, "-C", dir).CombinedOutput()
	require.NoError(t, err, "%s", said)
	return dir
}
