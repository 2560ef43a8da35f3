package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Program builds the main package in dir into the project's bin folder. Go skips the link when
// nothing has changed.
func (in Installer) Program(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(dir + in.tags()))
	return in.NamedProgram(ctx, dir, fmt.Sprintf("%s-%x", filepath.Base(dir), sum[:4]))
}

// NamedProgram is Program for sources whose folder differs from run to run.
func (in Installer) NamedProgram(ctx context.Context, dir, name string) (string, error) {
	// Go runs in dir, where a relative path would lead elsewhere.
	out, err := filepath.Abs(filepath.Join(in.Root, "bin", "programs", name))
	if err != nil {
		return "", err
	}
	unlock, err := lock(out)
	if err != nil {
		return "", err
	}
	defer unlock()
	return out, in.Build(ctx, dir, out, "-ldflags", strip)
}

// Build makes the program out from the main package in dir. A new program is announced, and so is a long wait.
func (in Installer) Build(ctx context.Context, dir, out string, flags ...string) error {
	label := filepath.Base(dir)
	if dir == in.Root {
		label = "Shoal's program"
	}
	if len(in.Tags) > 0 {
		label += " with the tags " + in.tags()
	}
	if _, err := os.Stat(out); err != nil {
		_, _ = fmt.Fprintln(in.Log, "Building", label)
	}
	return in.goBuild(ctx, label, dir, out, append(flags, "-tags="+in.tags(), ".")...)
}

// GoFlags gives the project's GOFLAGS. With any others, everything would compile twice.
func GoFlags(root string) (string, error) {
	flags, err := os.ReadFile(filepath.Join(root, flagsFile))
	return strings.Join(strings.Fields(string(flags)), " "), err
}

func (in Installer) goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	flags, err := GoFlags(in.Root)
	cmd := exec.CommandContext(ctx, "go", args...)
	// The compiler collects garbage rarely, unless it grows large. The user's own settings come later, and so win.
	cmd.Env = append(append([]string{"GOGC=400", "GOMEMLIMIT=2GiB"}, os.Environ()...), "GOFLAGS="+flags)
	if cmd.Dir = dir; err != nil {
		cmd.Err = err
	}
	return cmd
}
