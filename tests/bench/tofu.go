package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/shoal-iac/shoal/tests/sandbox"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

// againstTofu compares previews that find nothing to do with `tofu plan`. Neither side refreshes.
func againstTofu(b bench) error {
	var stacks []*sandbox.Stack
	for name, path := range []string{"bench/staging-aws.yaml", filepath.Join(root, "Pulumi.staging.yaml")} {
		file, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		stack, err := b.deploy(fmt.Sprint("staging", name), file)
		if err != nil {
			return err
		}
		stacks = append(stacks, stack)
	}
	tofu, err := b.installTofu(stacks[0])
	if err != nil {
		return err
	}
	if _, err := tofu("apply", "-auto-approve", "-parallelism=64"); err != nil {
		return err
	}
	listed, err := tofu("state", "list")
	if err != nil {
		return err
	}
	for _, stack := range stacks {
		if err := b.requireSameResources(stack, listed); err != nil {
			return err
		}
	}
	times, err := medians(rounds, b.unchanged(stacks[0]), b.unchanged(stacks[1]), func() error {
		_, err := tofu("plan", "-refresh=false", "-detailed-exitcode", "-parallelism=64")
		return err
	})
	if err == nil {
		compare("Preview of staging's AWS resources, against tofu plan", times[0], times[2])
		compare("Preview of all of staging, against tofu plan", times[1], times[2])
	}
	return err
}

// installTofu gives a way to run OpenTofu in a stack's environment, on the provider that the stack uses.
func (b bench) installTofu(stack *sandbox.Stack) (func(args ...string) (string, error), error) {
	installer := toolchain.Installer{Root: root, Log: os.Stderr}
	tools, err := installer.All(b.ctx)
	if err != nil {
		return nil, err
	}
	prefix, err := installer.Environment(b.ctx, "tofu", "tests/bench/environment.yml")
	if err != nil {
		return nil, err
	}
	configuration, err := os.ReadFile("bench/staging.tf")
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(stack.Env["HOME"], "tofu")
	settings := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    \"hashicorp/aws\" = %q\n  }\n}\n", filepath.Dir(tools.TerraformAWS))
	if err := errors.Join(
		os.Mkdir(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "staging.tf"), configuration, 0o644),
		os.WriteFile(filepath.Join(stack.Env["HOME"], ".tofurc"), []byte(settings), 0o644),
	); err != nil {
		return nil, err
	}
	return func(args ...string) (string, error) {
		cmd := stack.Command(b.ctx, filepath.Join(prefix, "bin", "tofu"), args...)
		cmd.Dir = dir
		return run(cmd, 0)
	}, nil
}

// requireSameResources compares the counts by type, which are named alike but for a service's prefix.
func (b bench) requireSameResources(stack *sandbox.Stack, listed string) error {
	exported, err := stack.Command(b.ctx, "pulumi", "stack", "export").Output()
	if err != nil {
		return err
	}
	var state struct{ Deployment apitype.DeploymentV3 }
	if err := json.Unmarshal(exported, &state); err != nil {
		return err
	}
	ours, theirs := map[string]int{}, map[string]int{}
	for _, one := range state.Deployment.Resources {
		if one.Type.Package() == "aws" {
			ours[strings.ToLower(one.Type.Name().String())]++
		}
	}
	squeeze := strings.NewReplacer("aws_", "", "iam_", "", "eks_", "", "kms_", "", "cloudwatch_", "", "_", "")
	for address := range strings.Lines(listed) {
		if kind, _, _ := strings.Cut(address, "."); strings.HasPrefix(kind, "aws_") {
			theirs[squeeze.Replace(kind)]++
		}
	}
	if !maps.Equal(ours, theirs) {
		return fmt.Errorf("staging.tf has %v, and %s has %v", theirs, stack.Name, ours)
	}
	return nil
}
