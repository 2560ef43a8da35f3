package compat

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/testutil/releases"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

var platforms = []string{"eks", "gke", "vsphere", "sno"}

// shoal is one build of the command, and the folder that it runs in.
type shoal struct{ binary, dir string }

func build(t *testing.T, source, workDir string) shoal {
	binary := filepath.Join(t.TempDir(), "shoal")
	command := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-s -w", "-o", binary, "./cmd/shoal")
	command.Dir, command.Env = source, goEnv(t)
	said, err := command.CombinedOutput()
	require.NoError(t, err, "%s", said)
	return shoal{binary, workDir}
}

type result struct {
	status         int
	stdout, stderr string
}

// run takes words, which "< FILE" may follow. The command sees no credentials, and only the programs in ./bin.
func (s shoal) run(t *testing.T, line string) result {
	words, input, redirected := strings.Cut(line, " < ")
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), s.binary, strings.Fields(words)...)
	command.Dir, command.Env = s.dir, []string{"PATH=" + filepath.Join(s.dir, "bin")}
	command.Stdout, command.Stderr = &stdout, &stderr
	if redirected {
		command.Stdin = strings.NewReader(read(t, filepath.Join(s.dir, input)))
	}
	err := command.Run()
	require.NotNil(t, command.ProcessState, "%v", err)
	return result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// output requires that the command succeeds.
func (s shoal) output(t *testing.T, line string) string {
	got := s.run(t, line)
	require.Zero(t, got.status, "shoal %s: %s", line, got.stderr)
	return got.stdout
}

// Both builds run in the release's own folder, so both read the released files.
func TestTheCommandWorksAsReleased(t *testing.T) {
	releases.Each(t, func(t *testing.T, dir string) {
		released, today := build(t, dir, dir), build(t, root, dir)
		for _, platform := range platforms {
			write(t, filepath.Join(dir, platform+".yaml"), released.output(t, "init "+platform))
		}

		t.Run("stack files", func(t *testing.T) {
			for _, path := range stacktest.Shipped(t, dir) {
				today.output(t, "validate "+strings.TrimPrefix(path, dir+string(os.PathSeparator)))
			}
			today.output(t, "validate "+strings.Join(platforms, ".yaml ")+".yaml")
		})
		t.Run("keys", func(t *testing.T) {
			old := keysOf(t, released.output(t, "schema"))
			require.Contains(t, old, "config.shoal:sites.*.nodePools.*.taints[].effect")
			assert.Empty(t, missing(old, keysOf(t, today.output(t, "schema"))), "these released keys are gone")
		})
		t.Run("commands and flags", func(t *testing.T) {
			old := released.usage(t, "")
			require.Subset(t, old, []string{"shoal import eksctl", "shoal -h, --help", `shoal diff --format string (default "text")`})
			assert.Empty(t, missing(old, today.usage(t, "")), "these released commands and flags are gone, or have changed")
		})
		t.Run("invocations", func(t *testing.T) { compareInvocations(t, released, today) })
		t.Run("edits", func(t *testing.T) { compareEdits(t, released, today) })
	})
}

var (
	commandList = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	flagLine    = regexp.MustCompile(`(?m)^ +(-\w, )?(--[\w-]+(?: \w+)?)  .*?( \(default .*\))?$`)
)

// usage lists a command, its flags with their types and defaults, and the same for all commands below it.
func (s shoal) usage(t *testing.T, words string) []string {
	help, name := s.output(t, words+" --help"), "shoal"+words
	entries := []string{name}
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, flag := range flagLine.FindAllStringSubmatch(flags, -1) {
		// The shorthand has an entry of its own, so that a flag may gain one.
		entries = append(entries, name+" "+flag[2]+flag[3])
		if flag[1] != "" {
			entries = append(entries, name+" "+flag[1]+flag[2])
		}
	}
	if list := commandList.FindStringSubmatch(help); list != nil {
		for line := range strings.Lines(list[1]) {
			entries = append(entries, s.usage(t, words+" "+strings.Fields(line)[0])...)
		}
	}
	return entries
}

func missing(old, now []string) []string {
	return slices.DeleteFunc(slices.Clone(old), func(entry string) bool { return slices.Contains(now, entry) })
}
