package sandbox

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"

	"github.com/shoal-iac/shoal/tests/sandbox/proc"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

// Auto returns the stack for the Automation API. Later changes to Env apply to it.
func (s *Stack) Auto(ctx context.Context) (auto.Stack, error) {
	workspace, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(s.Dir), auto.Pulumi(isolatedCLI{s}))
	if err != nil {
		return auto.Stack{}, err
	}
	return auto.SelectStack(ctx, s.Name, workspace)
}

// isolatedCLI runs pulumi in a stack's environment. The SDK's own runner adds this process's.
type isolatedCLI struct{ stack *Stack }

func (isolatedCLI) Version() semver.Version { return semver.MustParse(toolchain.PulumiVersion) }

func (c isolatedCLI) Run(
	ctx context.Context, dir string, stdin io.Reader, stdouts, stderrs []io.Writer, env []string, args ...string,
) (string, string, int, error) {
	var stdout, stderr bytes.Buffer
	cmd := c.stack.Command(ctx, "pulumi", append([]string{"--non-interactive"}, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.Concat(cmd.Env, env, []string{"PULUMI_AUTOMATION_API=true"})
	cmd.Stdin = stdin
	cmd.Stdout = io.MultiWriter(append([]io.Writer{&stdout}, stdouts...)...)
	cmd.Stderr = io.MultiWriter(append([]io.Writer{&stderr}, stderrs...)...)
	err := proc.Run(cmd)
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), err
}
