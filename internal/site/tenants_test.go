package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// refusals has the reason of each refusal of an edit, by its path in the site.
func refusals(t *testing.T, base stacktest.File, given, edit string) map[string]string {
	t.Helper()
	was, now := load(t, base, given), load(t, base, given+"; "+edit)
	reasons := map[string]string{}
	for _, one := range now.Platform.Compare(was, now) {
		if one.Impact == change.Refused {
			reasons[string(one.Path[len(stacktest.Site)+1:])] = one.Reason
		}
	}
	return reasons
}

func TestRunningPodsMustFitTheNewNodesOnEveryPlatform(t *testing.T) {
	const (
		tikv   = "tidbClusters.orders.tikv"
		reason = "nodes are replaced before pods are resized, and the running pods would not fit the new nodes; first lower sites.west." + tikv + ".resources and run `pulumi up`"
	)
	for _, c := range []struct {
		base           stacktest.File
		field, smaller string
	}{
		{stacktest.EKS, "instanceType", "m7g.xlarge"},
		{stacktest.EKS, "fallbackTypes", "[m7g.xlarge]"},
		{stacktest.GKE, "instanceType", "n2-standard-4"},
		{stacktest.VSphere, "memory", "16Gi"},
		{stacktest.VSphere, "cpus", "4"},
	} {
		at := tikv + ".nodes." + c.field
		edit := at + "=" + c.smaller + "; " + tikv + ".nodes.disk.size=80Gi"
		assert.Equal(t, map[string]string{at: reason}, refusals(t, c.base, tikv+"={}", edit), edit)
		assert.Empty(t, refusals(t, c.base, tikv+"={resources: {cpu: 2, memory: 8Gi}}", edit), "the remedy must work: %s", edit)
	}

	const sharedAndLowered = "nodePools.data.memory=16Gi; nodePools.data.cpus=32; " + tikv + ".resources.memory=4Gi"
	assert.Equal(t, map[string]string{"nodePools.data.memory": reason}, refusals(t, stacktest.VSphere, tikv+".resources.memory=32Gi", sharedAndLowered))
}

func TestRunningPodsMustTolerateTheNewNodes(t *testing.T) {
	const (
		taint  = "nodePools.data.taints=[{key: db, value: x, effect: NoSchedule}]"
		roll   = "nodePools.data.disk.size=80Gi"
		subnet = "vsphere.subnet={cidr: 192.0.2.0/24, gateway: 192.0.2.1, nameservers: [192.0.2.53]}; "
		static = ".addresses=[192.0.2.21, 192.0.2.22, 192.0.2.23]"
	)
	for name, c := range map[string]struct {
		base        stacktest.File
		given, edit string
		refused     bool
	}{
		"new VMs boot with the taint":       {stacktest.VSphere, "", taint + "; " + roll, true},
		"GKE may taint before it rolls":     {stacktest.GKE, "", taint + "; " + roll, true},
		"EKS taints after it has rolled":    {stacktest.EKS, "", taint + "; " + roll, false},
		"a new template replaces the VMs":   {stacktest.VSphere, "", taint + "; vsphere.template=other-kube-v1.34.3", true},
		"so does a new datastore":           {stacktest.VSphere, "", taint + "; vsphere.datastore=other", true},
		"and a gateway, for static VMs":     {stacktest.VSphere, subnet + "nodePools.data" + static, taint + "; vsphere.subnet.gateway=192.0.2.2", true},
		"but not for those that use DHCP":   {stacktest.VSphere, subnet + "nodePools.apps" + static, taint + "; vsphere.subnet.gateway=192.0.2.2", false},
		"another value is another taint":    {stacktest.VSphere, taint, "nodePools.data.taints=[{key: db, value: z, effect: NoSchedule}]; " + roll, true},
		"the taint alone":                   {stacktest.VSphere, "", taint + "; nodePools.data.size=4", false},
		"the roll after the taint":          {stacktest.VSphere, taint, roll, false},
		"a taint that is taken away":        {stacktest.VSphere, taint, "nodePools.data.taints=-; " + roll, false},
		"a taint that keeps no pod away":    {stacktest.VSphere, "", "nodePools.data.taints=[{key: db, effect: PreferNoSchedule}]; " + roll, false},
		"a pool that no database runs on":   {stacktest.VSphere, "", "nodePools.apps.taints=[{key: db, effect: NoSchedule}]; nodePools.apps.cpus=8", false},
		"old groups outlive the pods there": {stacktest.GKE, "", taint + "; nodePools.data.localSsds=2", false},
	} {
		if got := refusals(t, c.base, c.given, c.edit); c.refused {
			assert.Contains(t, got["nodePools.data.taints"], "change taints alone", name)
		} else {
			assert.Empty(t, got, name)
		}
	}
}

func TestNewNodesMustAllowTheSysctlsOfRunningPods(t *testing.T) {
	for role, refused := range map[string]bool{"tidb": true, "tikv": false} {
		part := "tidbClusters.orders." + role
		got := refusals(t, stacktest.VSphere, part+"={nodes: {kubelet: {allowedUnsafeSysctls: [net.core.somaxconn]}}}", part+"={}")
		assert.Equal(t, refused, got[part+".nodes.kubelet.allowedUnsafeSysctls"] != "", role)
	}
}
