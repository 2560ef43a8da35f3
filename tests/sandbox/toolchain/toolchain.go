// Package toolchain fetches and builds the programs that the sandbox runs.
//
// Each lives in the user's cache folder under a hash of what it is made from, so that clones share
// them and a new pin never meets an old binary.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/buildtag"
)

// The versions that the tools report.
const (
	PulumiVersion     = "3.277.0"
	LanguageVersion   = "3.62.0"
	KubernetesVersion = "4.32.0"
	AWSVersion        = "6.83.4"
	GCPVersion        = "7.38.0"
	VSphereVersion    = "4.17.0"
)

const (
	environmentFile = "tests/sandbox/environment.yml"
	flagsFile       = "goflags"
	strip           = "-s -w"
)

// Tools holds the paths of the programs.
type Tools struct {
	// CondaBin holds Python with moto, etcd, the Kubernetes programs and golangci-lint.
	CondaBin string

	Pulumi, LanguageHost, Bridge, KubernetesPlugin string
	TerraformAWS, TerraformGoogle                  string
	Adapter, AWSCLI, GKEAuthPlugin, VSpherePlugin  string
	LanguageRelay                                  string
}

// Installer makes the tools of the project in Root, and says on Log what takes long.
type Installer struct {
	Root string
	Log  io.Writer
	// Tags leave platforms out of the programs, and the tools that only those platforms need out of Tools.
	Tags []buildtag.Tag
	// PinnedPulumi has the CLI built even if a later one is installed.
	PinnedPulumi bool
}

// FindRoot returns the project's root, which is dir or a folder above it.
func FindRoot(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, environmentFile)); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("this is not a clone of Shoal: " + environmentFile + " is missing")
}

// Pinned makes whatever is missing of the tools that come from other projects.
func (in Installer) Pinned(ctx context.Context) (Tools, error) {
	var tools Tools
	err := in.WhileFetching(ctx, func(ctx context.Context) (err error) {
		for _, tool := range in.pinnedTools(&tools) {
			if *tool.path, err = in.pinned(ctx, tool); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return tools, err
	}
	prefix, err := in.Conda(ctx)
	if err != nil {
		return tools, err
	}
	tools.CondaBin = filepath.Join(prefix, "bin")
	for name, path := range map[string]*string{"aws": &tools.TerraformAWS, "google": &tools.TerraformGoogle} {
		found, _ := filepath.Glob(filepath.Join(prefix, "plugins/*/hashicorp", name, "*/*/terraform-provider-*"))
		if len(found) != 1 {
			return tools, fmt.Errorf("%s holds no Terraform provider for %s; delete it and run make tools", prefix, name)
		}
		*path = found[0]
	}
	return tools, nil
}

// All makes whatever is missing.
func (in Installer) All(ctx context.Context) (Tools, error) {
	tools, err := in.Pinned(ctx)
	if err != nil {
		return tools, err
	}
	own := map[string]*string{"language": &tools.LanguageRelay}
	if in.keeps(buildtag.NoAWS) {
		own["aws"], own["adapter"] = &tools.AWSCLI, &tools.Adapter
	}
	if in.keeps(buildtag.NoGCP) {
		own["gke-gcloud-auth-plugin"], own["adapter"] = &tools.GKEAuthPlugin, &tools.Adapter
	}
	if in.keeps(buildtag.NoVSphere) {
		own["vsphere"] = &tools.VSpherePlugin
	}
	in.Tags = nil // These are the same in every build.
	for name, path := range own {
		if *path, err = in.Program(ctx, filepath.Join(in.Root, "tests/sandbox/cmd", name)); err != nil {
			return tools, err
		}
	}
	return tools, nil
}

// keeps reports whether the build has the platform that the tag would leave out.
func (in Installer) keeps(tag buildtag.Tag) bool { return !slices.Contains(in.Tags, tag) }

func (in Installer) tags() string {
	words := make([]string, len(in.Tags))
	for i, tag := range in.Tags {
		words[i] = string(tag)
	}
	return strings.Join(words, ",")
}
