package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

// Conda installs environment.yml and returns its prefix.
func (in Installer) Conda(ctx context.Context) (string, error) {
	return in.Environment(ctx, "moto, Kubernetes and the Terraform providers", environmentFile)
}

// Environment installs the conda environment that a file of the project lists, and returns its prefix.
func (in Installer) Environment(ctx context.Context, label, file string) (string, error) {
	file = filepath.Join(in.Root, file)
	return cached("conda", []string{file}, func(dir string) error {
		for _, name := range []string{"micromamba", "mamba", "conda"} {
			if _, err := exec.LookPath(name); err != nil {
				continue
			}
			_, _ = fmt.Fprintf(in.Log, "Installing %s with %s (once, about 2 minutes)\n", label, name)
			defer in.report("Installing "+label, countdown(2*time.Minute))()
			return run(exec.CommandContext(ctx, name, "env", "create", "--yes", "--quiet", "--prefix", dir, "--file", file))
		}
		return errors.New("the sandbox needs micromamba, mamba or conda on PATH; install one and try again")
	})
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
