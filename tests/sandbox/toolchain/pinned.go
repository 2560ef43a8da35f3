package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/buildtag"
)

// goTool is a program pinned by a module under tests/sandbox/tools.
type goTool struct {
	path                    *string
	module, binary, minutes string
	// args end with the main package.
	args []string
}

// noXDS leaves out of Google's storage client the parts of gRPC that only serve inside Google Cloud.
const noXDS = "-tags=disable_grpc_modules"

// pinnedTools lists the tools that this build needs.
func (in Installer) pinnedTools(tools *Tools) []goTool {
	all := []goTool{
		{&tools.Pulumi, "pulumi", "pulumi", "2", []string{
			noXDS, "-ldflags", strip + " -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v" + PulumiVersion, pulumiPackage,
		}},
		{&tools.LanguageHost, "language", "pulumi-language-go-host", "0.5", []string{
			"-ldflags", strip, "github.com/pulumi/pulumi/sdk/v3/go/pulumi-language-go",
		}},
		{&tools.Bridge, "plugins", "bridge", "1", []string{
			noXDS, "-ldflags", strip, "github.com/pulumi/pulumi-terraform-bridge/v3/dynamic",
		}},
		{&tools.KubernetesPlugin, "plugins", "pulumi-resource-kubernetes", "2", []string{
			"-ldflags", strip + " -X github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=v" + KubernetesVersion, ".",
		}},
	}
	return slices.DeleteFunc(all, func(tool goTool) bool {
		return tool.path == &tools.Bridge && !in.keeps(buildtag.NoAWS) && !in.keeps(buildtag.NoGCP)
	})
}

func (in Installer) moduleOf(tool goTool) string {
	return filepath.Join(in.Root, "tests/sandbox/tools", tool.module)
}

// folderOf names a tool's folder in the cache after its module's files and its flags.
func (in Installer) folderOf(tool goTool) (string, error) {
	sources := []string{filepath.Join(in.Root, flagsFile)}
	err := filepath.WalkDir(in.moduleOf(tool), func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sources = append(sources, path)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return cacheFolder(tool.binary, sources, strings.Join(tool.args, " "))
}

// mustBuild reports whether a tool has yet to be compiled. If an installed program serves, it gives that too.
func (in Installer) mustBuild(ctx context.Context, tool goTool) (must bool, installed string) {
	if dir, err := in.folderOf(tool); err == nil && isComplete(dir) {
		return false, ""
	}
	if tool.binary == "pulumi" && !in.PinnedPulumi {
		installed = installedPulumi(ctx)
	}
	return installed == "", installed
}

func (in Installer) pinned(ctx context.Context, tool goTool) (string, error) {
	if _, installed := in.mustBuild(ctx, tool); installed != "" {
		_, _ = fmt.Fprintln(in.Log, "Using", installed)
		return copyOfPulumi(installed)
	}
	dir, err := in.folderOf(tool)
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, tool.binary)
	return binary, fill(dir, func(string) error {
		_, _ = fmt.Fprintf(in.Log, "Building %s (once, about %s min on two cores)\n", tool.binary, tool.minutes)
		return in.goBuild(ctx, tool.binary, in.moduleOf(tool), binary, tool.args...)
	})
}
