package toolchain

import (
	"context"
	"debug/buildinfo"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"
)

const pulumiPackage = "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi"

// installedPulumi gives the CLI on PATH if it is no older than the pinned one, or else "". A version manager's
// launcher does not count, since it would find nothing in the sandbox's home folder.
func installedPulumi(ctx context.Context) string {
	path, err := exec.LookPath("pulumi")
	if err != nil {
		return ""
	}
	if built, err := buildinfo.ReadFile(path); err != nil || built.Path != pulumiPackage {
		return ""
	}
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	version, err := cmd.Output()
	if err != nil || !newEnough(string(version)) {
		return ""
	}
	return path
}

// newEnough judges what `pulumi version` has printed.
func newEnough(printed string) bool {
	return semver.Compare(strings.TrimSpace(printed), "v"+PulumiVersion) >= 0
}

// copyOfPulumi parts a CLI from the language host beside it, which it would prefer to the sandbox's.
func copyOfPulumi(installed string) (string, error) {
	dir, err := cached("pulumi-installed", []string{installed}, func(dir string) error {
		program, err := os.ReadFile(installed)
		if err != nil {
			return err
		}
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, "pulumi"), program, 0o755)
	})
	return filepath.Join(dir, "pulumi"), err
}
