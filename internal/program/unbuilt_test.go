package program

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components"
	"github.com/shoal-iac/shoal/internal/base/buildtag"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/needs"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// asIfBuiltWith is only for tests that are not parallel.
func asIfBuiltWith(t *testing.T, tags ...buildtag.Tag) {
	buildtag.Given = tags
	t.Cleanup(func() { buildtag.Given = nil })
}

type platformUse struct {
	file stacktest.File
	key  string
	tag  buildtag.Tag
}

func platformUses() []platformUse {
	const balancer = "vsphere.endpoint={awsLoadBalancer: {region: us-west-2, vpcId: vpc-00000001, subnetId: subnet-0000000a}}"
	return []platformUse{
		{stacktest.EKS, "eks", buildtag.NoAWS},
		{stacktest.GKE, "gke", buildtag.NoGCP},
		{stacktest.VSphere, "vsphere", buildtag.NoVSphere},
		{stacktest.SNO, "sno", buildtag.NoVSphere},
		{stacktest.VSphere.Edit(stacktest.Site, balancer), "vsphere.endpoint.awsLoadBalancer", buildtag.NoAWS},
	}
}

func TestABuildRefusesAPlatformThatItLacks(t *testing.T) {
	elsewhere := stacktest.File(strings.Replace(string(stacktest.Kubernetes), "west:", "east:", 1)).Allowing(stacktest.Site, "delete").Config(t)
	for _, use := range platformUses() {
		t.Run(use.key, func(t *testing.T) {
			config, remedy := use.file.Config(t), "drop the build tag "+string(use.tag)
			spare := needs.Spare(use.file.Load(t))
			require.NotContains(t, spare, use.tag)
			asIfBuiltWith(t, spare...)
			deployed, err := deploy(nil, config)
			require.NoError(t, err, "the tags that the file can spare")

			asIfBuiltWith(t, use.tag)
			declared, err := deploy(nil, config)
			assert.Regexp(t, `sites\.west\.`+use.key+`: cannot be deployed, .*`+remedy, err)
			assert.Empty(t, declared)

			unrecorded := maps.Clone(deployed)
			maps.DeleteFunc(unrecorded, func(id resourceID, _ registered) bool { return strings.HasPrefix(id.name, recordPrefix) })
			for _, state := range []snapshot{deployed, unrecorded} {
				declared, err = deploy(state, elsewhere)
				assert.Regexp(t, `sites\.west: has deployed resources .*`+remedy, err, "the site has left the file")
				assert.Empty(t, declared)
			}
		})
	}
}

func TestAnExistingClusterIsRefusedBeforeItsCloudIsAsked(t *testing.T) {
	asIfBuiltWith(t, buildtag.NoAWS)
	finder := zoneFinders["eks"]
	zoneFinders["eks"] = nil // As it is in that build.
	t.Cleanup(func() { zoneFinders["eks"] = finder })
	file := stacktest.File("sites: {west: {eks: {region: us-west-2, cluster: theirs}}}")
	assert.ErrorContains(t, failure(deploy(nil, file.Config(t))), "sites.west.eks: cannot be deployed")
}

func TestASiteOnAnyClusterNeedsNoPlatform(t *testing.T) {
	require.Equal(t, buildtag.All(), needs.Spare(stacktest.Kubernetes.Load(t)))
	full, err := deploy(nil, stacktest.Kubernetes.Config(t))
	require.NoError(t, err)
	asIfBuiltWith(t, buildtag.All()...)
	lean, err := deploy(full, stacktest.Kubernetes.Config(t))
	require.NoError(t, err)
	assert.Empty(t, lean.changedSince(full))
}

func TestNoRunDeletesWhatItsBuildLacks(t *testing.T) {
	config := withKubeconfigs(stacktest.Kubernetes.Config(t))
	stackFile := func(ctx *pulumi.Context) error { return Deploy(ctx, config) }
	for _, one := range []struct {
		token   string
		tag     buildtag.Tag
		program pulumi.RunFunc
	}{
		{"shoal:aws:Vpc", buildtag.NoAWS, stackFile},
		{"shoal:gcp:Vpc", buildtag.NoGCP, stackFile},
		{"shoal:gcp:Vpc", buildtag.NoGCP, components.RegisterHooks},
		{"shoal:vsphere:Environment", buildtag.NoVSphere, components.RegisterHooks},
		{"shoal:openshift:SnoWorkerJoin", buildtag.NoVSphere, components.RegisterHooks},
	} {
		var stack mockrun.Stack
		require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
			return ctx.RegisterComponentResource(one.token, "old", &pulumi.ResourceState{})
		}))
		asIfBuiltWith(t, one.tag)
		for _, command := range []mockrun.Command{{}, {Destroy: true}} {
			assert.ErrorContains(t, stack.Run(command, one.program), "drop the build tag "+string(one.tag), one.token)
			assert.Contains(t, stack.State, "old", one.token)
		}
	}
}

func TestEveryPlatformWithAnSDKHasATag(t *testing.T) {
	for _, facts := range stackfile.Platforms() {
		tagged := slices.ContainsFunc(platformUses(), func(use platformUse) bool { return use.key == facts.Key })
		assert.Equal(t, facts.Key != "kubernetes", tagged, facts.Key)
	}
}

func TestEachTagLeavesOutItsSDKsAndNoOthers(t *testing.T) {
	sdks := map[buildtag.Tag][]string{
		buildtag.NoAWS:     {"github.com/pulumi/pulumi-aws/", "github.com/aws/aws-sdk-go-v2"},
		buildtag.NoGCP:     {"github.com/pulumi/pulumi-gcp/", "google.golang.org/api/", "cloud.google.com/"},
		buildtag.NoVSphere: {"github.com/vmware/govmomi"},
	}
	for _, given := range tagCombinations() {
		tags := "-tags=" + strings.Join(given, ",")
		listed := goList(t, tags, "-deps", "-f", `{{.ImportPath}}{{if eq .Name "buildtag"}} {{.GoFiles}}{{end}}`, "../..")
		for _, tag := range buildtag.All() {
			isGiven := slices.Contains(given, string(tag))
			assert.Equal(t, isGiven, strings.Contains(listed, string(tag)+".go"), "whether a build with %s knows of %s", tags, tag)
			for _, sdk := range sdks[tag] {
				assert.Equal(t, !isGiven, strings.Contains(listed, "\n"+sdk), "whether a build with %s has %s", tags, sdk)
			}
		}
	}
}

func TestNoHelmSDKLeavesOutTheKubernetesSDKsAPIGroups(t *testing.T) {
	const group = "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1\n"
	assert.Contains(t, goList(t, "-deps", "../.."), group)
	assert.NotContains(t, goList(t, "-tags="+string(buildtag.NoHelmSDK), "-deps", "../.."), group)
}

// It checks against the packages that were compiled for this test, so it compiles and links nothing.
func TestEveryCombinationOfTagsTypeChecks(t *testing.T) {
	dirs := []string{".", "../../components", "../base/buildtag", "../deploy/kubeobject"}
	imports := strings.Fields(goList(t, append([]string{"-f", `{{join .Imports " "}}`}, dirs...)...))
	exports := map[string]string{}
	for line := range strings.Lines(goList(t, append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, imports...)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	positions := token.NewFileSet()
	checker := types.Config{Importer: importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for _, given := range append(tagCombinations(), []string{string(buildtag.NoHelmSDK)}) {
		target := build.Default
		target.BuildTags = given
		for _, dir := range dirs {
			var files []*ast.File
			for _, name := range made(target.ImportDir(dir, 0)).GoFiles {
				files = append(files, made(parser.ParseFile(positions, filepath.Join(dir, name), nil, 0)))
			}
			assert.NoError(t, failure(checker.Check(dir, positions, files, nil)), "with the tags %v", given)
		}
	}
}

func tagCombinations() [][]string {
	all := [][]string{nil}
	for _, tag := range buildtag.All() {
		for _, without := range all {
			all = append(all, append(slices.Clone(without), string(tag)))
		}
	}
	return all
}

func goList(t *testing.T, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	require.NoError(t, err, "go list %v", args)
	return string(output)
}
