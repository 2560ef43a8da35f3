package tests

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/tests/sandbox/awsfake"
)

func TestUpgrades(t *testing.T) {
	t.Parallel()
	// Versions that no other test uses, as what AWS publishes is seen by all.
	const version = "sites.west.kubernetesVersion"
	s := newStack(t, "upgrades", "testdata/site.yaml", edits{
		version:        `"1.32"`,
		pools + "web":  "{instanceType: m7g.large, size: 3, zonal: true, labels: {app: web}}",
		pools + "held": "{instanceType: m7g.large, autoscale: {min: 1, max: 2}}",
	})
	s.up()
	site := s.eksSite("west", "us-west-2")
	site.runApp("web", 3, 1)
	requireVersion := func(t *testing.T, pool, minor string) {
		require.NotEmpty(t, site.nodes(pool))
		for _, node := range site.nodes(pool) {
			assert.True(t, strings.HasPrefix(node.Status.NodeInfo.KubeletVersion, "v"+minor+"."), "%s runs %s", pool, node.Status.NodeInfo.KubeletVersion)
		}
	}

	s.step("two minors at once are refused, and so is a version that is not quoted", func(*testing.T) {
		s.refused(edits{version: `"1.34"`}, version, `go to "1.33" first`)
		s.refused(edits{version: "1.33", pools + "web.sise": "3"}, version+": arrived as the number 1.33", `did you mean "size"`)
		s.refused(edits{"sites": remove}, "sites: is missing or empty")
	})
	s.step("nothing moves when AWS publishes something newer", func(*testing.T) {
		box.EKS().PublishAddons()
		box.EKS().PublishRelease("1.32")
		s.settled()
	})
	s.step("a half-failed upgrade neither fools the guard nor blocks the repair", func(t *testing.T) {
		box.EKS().FailNextIn(site.name, "UpdateAddon")
		s.edit(edits{version: `"1.33"`, pools + "held.kubernetesVersion": `"1.32"`})
		s.upFails("injected failure")
		require.Equal(t, "1.33", *site.describe().Version)
		requireVersion(t, "web", "1.32")
		s.refused(edits{version: `"1.32"`}, "the cluster runs 1.33", "rollback")
		s.refused(edits{version: `"1.34"`}, "bring that pool to 1.33 first")
		s.up()
	})
	s.step("the control plane went first, then add-ons, then pools zone by zone", func(t *testing.T) {
		history := site.history()
		assert.True(t, history.of(awsfake.ClusterVersionUpdated, "").before(history.of(awsfake.AddonUpdated, "")))
		for _, addon := range []string{"vpc-cni", "kube-proxy", "coredns", "aws-ebs-csi-driver"} {
			wanted, _ := box.EKS().AddonVersions(addon, "1.33")
			assert.Equal(t, wanted, *site.addon(addon).AddonVersion)
			assert.True(t, history.of(awsfake.AddonUpdated, addon)[:1].before(history.of(awsfake.RollStarted, "")), addon)
		}
		assert.True(t, history.of(awsfake.RollEnded, "web-a").before(history.of(awsfake.RollStarted, "web-b")))
		assert.True(t, history.of(awsfake.RollEnded, "web-b").before(history.of(awsfake.RollStarted, "web-c")))
		requireVersion(t, "web", "1.33")
		requireVersion(t, "system", "1.33")
		requireVersion(t, "held", "1.32")
		assert.Equal(t, "v1.33.0", plain.At(site.chartValues("kube-system", "cluster-autoscaler"), "image", "tag"))
	})
	s.step("a held pool, an image and an add-on each move when asked", func(t *testing.T) {
		s.refused(edits{pools + "held.spot": "true"}, "only at the control plane's version")
		s.refused(edits{pools + "held.disk.size": "80Gi"}, "make this edit when you upgrade the pool")
		image := box.EKS().PublishRelease("1.33")
		_, newer := box.EKS().AddonVersions("coredns", "1.33")
		site.apply(edits{
			pools + "held.kubernetesVersion": remove, pools + "system.imageVersion": image,
			"sites.west.eks.addons": "{coreDns: " + newer + ", loadBalancerController: 1.13.3}",
		})
		requireVersion(t, "held", "1.33")
		assert.Equal(t, image, *site.groups()["system"][0].ReleaseVersion)
		assert.NotEqual(t, image, *site.groups()["web"][0].ReleaseVersion)
		assert.Equal(t, newer, *site.addon("coredns").AddonVersion)
		controller := must(site.Client().AppsV1().Deployments("kube-system").Get(t.Context(), "aws-load-balancer-controller", metav1.GetOptions{}))
		assert.Equal(t, "aws-load-balancer-controller-1.13.3", controller.Labels["helm.sh/chart"])
		s.settled()
	})
	s.step("an edit that the state has and EKS does not is found out", func(t *testing.T) {
		box.EKS().IgnoreNextIn(site.name, "UpdateNodegroupVersion")
		s.edit(edits{pools + "held.disk.size": "80Gi"})
		s.upFails("differs in its launch template", "pulumi up --refresh")
		s.up(optup.Refresh())
		assert.EqualValues(t, 80, *site.template(site.groups()["held"][0]).BlockDeviceMappings[0].Ebs.VolumeSize)
	})
}
