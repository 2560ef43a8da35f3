// Command tools fetches and builds all that the sandbox needs.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/shoal-iac/shoal/internal/base/buildtag"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/needs"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
)

func main() {
	which := flag.String("which", "", "install only the conda packages, and print the path of this `program`")
	demo := flag.String("demo", "", "make only bin/demo-sandbox, with the platforms of this stack `file`")
	stamp := flag.String("stamp", "", "the `source` that bin/shoal says it was built from")
	flag.Parse()
	if err := install(context.Background(), *which, *demo, *stamp); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func install(ctx context.Context, which, demo, stamp string) error {
	root, err := toolchain.FindRoot(".")
	if err != nil {
		return err
	}
	installer := toolchain.Installer{Root: root, Log: os.Stderr}
	if which == "mysqld" {
		program, err := toolchain.MySQL(ctx, os.Stderr)
		if err == nil {
			fmt.Println(program)
		}
		return err
	}
	if which == "promtool" {
		program, err := toolchain.Promtool(ctx)
		if err == nil {
			fmt.Println(program)
		}
		return err
	}
	if which != "" {
		prefix, err := installer.Conda(ctx)
		if err == nil {
			fmt.Println(filepath.Join(prefix, "bin", which))
		}
		return err
	}
	if demo != "" {
		if installer.Tags, err = spareTags(demo); err != nil {
			return err
		}
		return installer.WhileFetching(ctx, func(ctx context.Context) error { return buildSandbox(ctx, installer, "demo-sandbox") })
	}
	installer.PinnedPulumi = true
	return installer.WhileFetching(ctx, func(ctx context.Context) error { return buildAll(ctx, installer, stamp) }, installForTests)
}

func buildAll(ctx context.Context, installer toolchain.Installer, stamp string) error {
	if _, err := installer.All(ctx); err != nil {
		return err
	}
	if _, err := installer.Program(ctx, installer.Root); err != nil {
		return err
	}
	if err := buildSandbox(ctx, installer, "sandbox"); err != nil {
		return err
	}
	// The command spends its time in Shoal's own packages, so they are optimised.
	return installer.Build(ctx, filepath.Join(installer.Root, "cmd/shoal"), filepath.Join(installer.Root, "bin/shoal"),
		"-gcflags=github.com/shoal-iac/...=-dwarf=false", "-ldflags", "-X main.stamp="+stamp)
}

// buildSandbox makes the sandbox's command, which makes whatever else it misses when it starts.
func buildSandbox(ctx context.Context, installer toolchain.Installer, name string) error {
	return installer.Build(ctx, filepath.Join(installer.Root, "tests/sandbox/cmd/sandbox"), filepath.Join(installer.Root, "bin", name), "-ldflags", "-s -w")
}

func installForTests(ctx context.Context) error {
	if _, err := toolchain.MySQL(ctx, os.Stderr); err != nil {
		return err
	}
	if _, err := toolchain.Promtool(ctx); err != nil { // Only a few tests need it, and they say so.
		fmt.Fprintln(os.Stderr, err)
	}
	return nil
}

// spareTags gives the build tags with which a program can deploy a stack file. It refuses a file that it cannot
// tell that of, rather than compile for minutes first.
func spareTags(path string) ([]buildtag.Tag, error) {
	config, err := read(path, stackfile.Parse)
	if err != nil {
		return nil, err
	}
	if projectPath := stackfile.FindProject(filepath.Dir(path)); projectPath != "" {
		project, err := read(projectPath, stackfile.ParseProject)
		if err != nil {
			return nil, err
		}
		config = config.Over(project)
	}
	file, problems := stackfile.Load(config)
	if !problems.Usable() {
		return nil, fmt.Errorf("%s is invalid:\n%w", path, problems.Err())
	}
	return append(needs.Spare(file), buildtag.NoHelmSDK), nil
}

func read(path string, parse func([]byte) (stackfile.Config, error)) (stackfile.Config, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	config, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}
