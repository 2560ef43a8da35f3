//go:build soak

package tests

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shoal-iac/shoal/internal/testutil/releases"
)

const removeNode = "TerminateInstanceInAutoScalingGroup"

// TestSoakUpgradeFromEachRelease upgrades the shipped stack files that TestUpgradeFromEachRelease leaves out.
func TestSoakUpgradeFromEachRelease(t *testing.T) {
	releases.Each(t, func(t *testing.T, dir string) {
		shipped := slices.Concat(must(fs.Glob(os.DirFS(dir), "Pulumi.*.yaml")), must(fs.Glob(os.DirFS(dir), "examples/stacks/*.yaml")))
		upgradeAll(t, dir, slices.DeleteFunc(shipped, func(file string) bool { return slices.Contains(onePerPlatform, file) }))
	})
}

var seeds = flag.String("seeds", "2,3,4", "the seeds of TestSoakModel, with commas between them")

// TestSoakModel plays many more rounds than TestEveryWayOfRunningPulumi. Its log has each move.
func TestSoakModel(t *testing.T) {
	for seed := range strings.SplitSeq(*seeds, ",") {
		t.Run(seed, func(t *testing.T) {
			t.Parallel()
			newModel(t, "model-"+seed).play(must(strconv.ParseUint(seed, 10, 64)), 10)
		})
	}
}

// TestSoakStops stops updates both ways at each call that changes a running site.
func TestSoakStops(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"interrupted": syscall.SIGINT, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFaulty(t, "soak-"+name)
			for _, stop := range []struct {
				action  string
				changes edits
			}{
				{"POST /clusters/*/updates", edits{"sites.west.kubernetesVersion": `"1.35"`}},
				{"POST /clusters/*/update", edits{"sites.west.kubernetesVersion": `"1.36"`}},
				{rollGroup, edits{pools + "data.disk.size": "80Gi"}},
				{"POST /clusters/*/update-config", edits{pools + "web.size": "4"}},
				{removeNode, edits{pools + "web.size": "3"}},
				{"CreateOrUpdateTags", edits{"tags.team": "storage"}},
				{"DELETE /clusters/*", edits{pools + "web.spot": "true"}},
			} {
				// An interrupt lets the running step finish, and no step follows the removal of a node.
				if signal == syscall.SIGINT && stop.action == removeNode {
					continue
				}
				f.stack.step(fmt.Sprint("at ", stop.action), func(*testing.T) {
					f.stopAt(signal, stop.action, stop.changes)
					f.converge(signal)
				})
			}
			f.stack.step("during a drain", func(*testing.T) {
				f.stopDuringDrain(signal, "2")
				f.converge(signal)
				f.stack.settled()
			})
		})
	}
}
