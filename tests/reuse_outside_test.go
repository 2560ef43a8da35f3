package tests

import (
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The programs come up from the first source. Those from the second are then the same to the byte,
// and so need no link and no cluster of their own.
func TestOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	machine := publish(t)
	ran := map[string]string{}
	for _, source := range []string{"git", "zip"} {
		t.Run(source, func(t *testing.T) {
			o := machine.from(t, source)
			bringUp := func(t *testing.T, dir string, check func(*stack)) {
				binary := o.build(t, dir)
				id := o.run(t, dir, "go", "tool", "buildid", binary)
				if first, seen := ran[binary]; seen {
					require.Equal(t, first, id, "the two sources give different programs")
					return
				}
				s := newStack(t, "outside", os.DevNull, nil)
				require.NoError(t, s.scratch.Use(t.Context(), dir, binary))
				check(s)
				ran[binary] = id
			}

			t.Run("go install", func(t *testing.T) {
				dir := t.TempDir()
				o.run(t, dir, "go", "install", published.Path+"/cmd/shoal@latest")
				staging, edited := must(filepath.Abs("../Pulumi.staging.yaml")), newStack(t, "edited", "../Pulumi.staging.yaml", edits{"sites.west.nodePools.system.size": "3"})
				writeFile(t, filepath.Join(dir, "edited.yaml"), edited.text())
				assert.Regexp(t, `in-place +sites.west.nodePools.system.size`, o.run(t, dir, filepath.Join(o.dir, "bin", "shoal"), "diff", staging, "edited.yaml"))
			})

			t.Run("a new module", func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "importer")
				require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/importer")))
				o.run(t, dir, "go", "mod", "init", "example.com/importer")
				o.run(t, dir, "go", "get", published.Path+"/components/aws@latest")
				o.run(t, dir, "go", "get", ".")
				packages := o.run(t, dir, "go", "list", "-deps", ".")
				assert.Contains(t, packages, "pulumi-aws")
				assert.NotContains(t, packages, "pulumi-gcp")
				bringUp(t, dir, checkImporter)
			})

			t.Run("pulumi new", func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "shop")
				settings := o.newProject(t, dir, source)
				bringUp(t, dir, func(s *stack) {
					require.NoError(t, s.engine.SetAllConfig(t.Context(), settings))
					checkTemplate(s)
				})
			})
		})
	}
	assert.Empty(t, must(filepath.Glob(filepath.Join(machine.moduleCache, "github.com/pulumi/pulumi-gcp"))), "the GCP SDK was downloaded")
}

// newProject runs `pulumi new` on the template as a source has it, and gives the new stack's settings.
func (o outside) newProject(t *testing.T, dir, source string) auto.ConfigMap {
	shoal := filepath.Join(t.TempDir(), "shoal")
	if source == "git" {
		o.run(t, o.dir, "git", "clone", "https://"+published.Path, shoal)
	} else {
		o.run(t, o.dir, "go", "mod", "download", published.Path+"@latest")
		shoal = o.run(t, o.dir, "go", "list", "-m", "-f", "{{.Dir}}", published.Path+"@latest")
	}
	sandboxed := must(box.NewStack(t.Context(), "new", nil))
	o.runCommand(t, o.dir, sandboxed.Command(t.Context(), "pulumi", "new", filepath.Join(shoal, "examples", "template"),
		"--dir", dir, "--name", "shop", "--stack", "dev", "--config", "deployFrom=198.51.100.0/24", "--yes"))
	settings := auto.ConfigMap{}
	for _, key := range []string{"region", "deployFrom"} {
		settings[key] = auto.ConfigValue{Value: o.runCommand(t, dir, sandboxed.Command(t.Context(), "pulumi", "config", "get", key))}
	}
	return settings
}

func checkTemplate(s *stack) {
	t := s.t
	s.up()
	site := s.eksSite("main", "us-west-2")
	assert.Contains(t, site.name, "shop-outside-main")
	assert.Equal(t, []string{"198.51.100.0/24"}, site.describe().ResourcesVpcConfig.PublicAccessCidrs)
	site.requirePlaced("app", "tikv", "shared", 3)
	assert.Contains(t, site.loadBalancers(), s.output("hosts.app"))
}

func checkImporter(s *stack) {
	t := s.t
	s.preview() // The network's IDs and the key are still unknown.
	s.up()
	site := s.eksSite("team", "eu-west-1")
	described := site.describe()
	assert.Equal(t, s.output("ids.vpc"), *described.ResourcesVpcConfig.VpcId)
	assert.Equal(t, s.output("ids.key"), *described.EncryptionConfig[0].Provider.KeyArn)
	assert.Equal(t, s.output("ids.key"), *site.volumes("ledger", "tikv")[0].KmsKeyId)
	driver := path.Base(*site.addon("aws-ebs-csi-driver").ServiceAccountRoleArn)
	policy := must(site.iam.GetRolePolicy(t.Context(), &iam.GetRolePolicyInput{RoleName: &driver, PolicyName: new("shoal")}))
	assert.Contains(t, *policy.PolicyDocument, path.Base(s.output("ids.key")))
	site.requirePlaced("ledger", "tikv", "all", 3)
	assert.Equal(t, []string{"10.77.0.0/16"}, site.service("ledger", "ledger-sql").Spec.LoadBalancerSourceRanges)

	assert.Equal(t, *site.groups()["all"][0].NodeRole, s.output("ids.nodeRole"))
	assert.Equal(t, s.output("ids.role"), s.output("ids.nodeRole"))
	assert.Equal(t, s.output("ids.vpc"), described.Tags["network"])
	assert.Equal(t, s.output("ids.vpc"), tagsOf(site.instances()[0].Tags)["network"])
	assert.Equal(t, *described.Arn, s.output("ids.cluster"))
	assert.Equal(t, *described.ResourcesVpcConfig.ClusterSecurityGroupId, s.output("ids.securityGroup"))
	assert.Contains(t, s.output("ids.oidcProvider"), path.Base(*described.Identity.Oidc.Issuer))
	assert.Empty(t, s.preview().steps)

	require.NoError(t, s.engine.SetConfig(t.Context(), "mixUpSubnets", auto.ConfigValue{Value: "true"}))
	mixedUp := s.tryPreview()
	require.Error(t, mixedUp.err)
	assert.Contains(t, mixedUp.said, "cannot move to another subnet of eu-west-1a")
}
