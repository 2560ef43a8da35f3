package awsspec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

// read lays each text over the one before.
func read[T any](t *testing.T, texts ...string) (value T) {
	t.Helper()
	for _, text := range texts {
		require.NoError(t, yaml.UnmarshalStrict([]byte("{"+text+"}"), &value))
	}
	return value
}

func pool(t *testing.T, edits ...string) awsspec.Pool {
	t.Helper()
	p := read[awsspec.Pool](t, append([]string{"instanceType: m7g.large, size: 3"}, edits...)...)
	p.Machine = p.Defaulted([]string{"b", "a"}, "1.35")
	return p
}

// A group's name hashes this text, so another spelling replaces every node.
func TestAGroupHoldsOnlyWhatReplacesIt(t *testing.T) {
	const arm = `"image":"AL2023_ARM_64_STANDARD"`
	for edit, want := range map[string]string{
		"instanceType: r8g.4xlarge, size: 9, disk: {size: 99Gi}, labels: {a: b}": `[{"zones":["a","b"],` + arm + `}]`,

		"instanceType: m7i.large": `[{"zones":["a","b"],"image":"AL2023_x86_64_STANDARD"}]`,
		"zonal: true":             `[{"zones":["a"],` + arm + `},{"zones":["b"],` + arm + `}]`,
		"spot: true, role: r, fallbackTypes: [c6g.large]": `[{"zones":["a","b"],` + arm + `,"spot":true,"role":"r","types":["m7g.large","c6g.large"]}]`,
	} {
		assert.Equal(t, want, plain.JSON(pool(t, edit).Groups()), edit)
	}
}

func TestNewGroupsCountAgainstTheQuota(t *testing.T) {
	for edit, want := range map[string]int{"size: 9": 0, "zones: [a]": 0, "zones: [a, b, c]": 1, "zonal: false": 1, "spot: true": 2} {
		assert.Equal(t, want, pool(t, "zonal: true", edit).NewGroups(pool(t, "zonal: true")), edit)
	}
}

func TestSiteDefaults(t *testing.T) {
	const unsorted = "zones: [b, a], logs: {types: [scheduler, api]}"
	given := read[awsspec.Site](t, unsorted)
	site := given.Defaulted()
	assert.Equal(t, read[awsspec.Site](t, unsorted), given, "the caller's value stays as it is")
	assert.Equal(t, read[awsspec.Site](t, "zones: [a, b], logs: {types: [api, scheduler]}").Defaulted(), site, "an order is no edit")
	assert.Empty(t, site.API, "no endpoint is open by default")

	assert.Contains(t, awsspec.Site{}.Defaulted().Logs.Types, "audit")
	assert.Empty(t, read[awsspec.Site](t, "logs: {types: []}").Defaulted().Defaulted().Logs.Types)
	assert.Equal(t, awsspec.Vpc{ID: "vpc-00000001"}, awsspec.Vpc{ID: "vpc-00000001"}.Defaulted())
}

func TestTheIdentityChangesWithExactlyTheEditsThatRebuildASite(t *testing.T) {
	old := read[awsspec.Site](t, "region: us-west-2")
	for edit, rebuilds := range map[string]bool{
		"region: us-east-1": true, "vpc: {cidr: 10.9.0.0/16}": true, "vpc: {id: vpc-00000001}": true, "iam: {clusterRole: r}": true,
		"zones: [a]": false, "vpc: {nat: single}": false, "iam: {nodeRole: r}": false, "encryptionKey: k": false,
	} {
		now := read[awsspec.Site](t, "region: us-west-2", edit)
		changes := awsspec.SiteImpact().Compare("", old, now)
		require.Len(t, changes, 1, edit)
		assert.Equal(t, rebuilds, changes[0].Impact == change.Replace, edit)
		assert.Equal(t, rebuilds, old.Identity() != now.Identity(), edit)
	}
}

func TestAVolumeAtTheLimitsOfGP3(t *testing.T) {
	for _, c := range []struct {
		volume awsspec.Volume
		gib    int
		want   problem.Path
	}{
		{awsspec.Volume{IOPS: 3000, Throughput: 750}, 1, ""},
		{awsspec.Volume{Throughput: 751}, 1, "throughput"},
		{awsspec.Volume{Throughput: 124}, 1, "throughput"},
		{awsspec.Volume{IOPS: 80000, Throughput: 2000}, 160, ""},
		{awsspec.Volume{IOPS: 80000}, 159, "iops"},
		{awsspec.Volume{IOPS: 80000}, 0, ""},
		{awsspec.Volume{IOPS: 80001}, 0, "iops"},
		{awsspec.Volume{}, 65536, ""},
		{awsspec.Volume{}, 65537, "size"},
		{awsspec.Volume{EncryptionKey: "arn:aws:kms:us-east-1:123456789012:key/a"}, 1, "encryptionKey"},
	} {
		var problems problem.List
		c.volume.Validate("", c.gib, "us-west-2", &problems)
		if c.want == "" {
			assert.NoError(t, problems.Err(), "%+v", c)
		} else {
			assert.True(t, problems.Has(c.want), "%+v", c)
		}
	}
}

func TestABalancerThatAdmitsEveryoneIsWarnedOf(t *testing.T) {
	for allowed, want := range map[string][]string{"[]": {"0.0.0.0/0"}, "[203.0.113.0/24, 192.0.2.0/24]": {"192.0.2.0/24", "203.0.113.0/24"}} {
		balancer := read[awsspec.APIBalancer](t, "region: us-west-2, vpcId: vpc-00000001, subnetId: subnet-00000001, allowedCidrs: "+allowed)
		var problems problem.List
		balancer.Validate("", &problems)
		require.NoError(t, problems.Err())
		assert.Equal(t, want, balancer.Admitted())
		assert.Equal(t, allowed == "[]", len(problems.Warnings) > 0)
	}
}
