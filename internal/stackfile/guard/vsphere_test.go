package guard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestVSphereEditsThatCannotLandTogether(t *testing.T) {
	static := stacktest.VSphere.Edit(stacktest.Site, "vsphere.subnet={cidr: 192.0.2.0/24, gateway: 192.0.2.1, nameservers: [192.0.2.53]}; "+
		"nodePools.apps.addresses=[192.0.2.21, 192.0.2.22, 192.0.2.23]")
	for _, c := range []struct {
		old        stacktest.File
		edit, want string
	}{
		{static, "nodePools.apps.addresses=[192.0.2.22, 192.0.2.21, 192.0.2.23]", "still belongs to the VM of"},
		{stacktest.VSphere.Edit(stacktest.Site, "vsphere.controlPlane.size=1"), "vsphere.controlPlane={size: 3, cpus: 8}", "cannot grow while its VM is replaced"},
		{stacktest.VSphere.Edit(stacktest.Site, "vsphere.limits.memory=352Gi"), "nodePools.apps=-; nodePools.web={size: 3, cpus: 4, memory: 16Gi}", "needs 400Gi at once"},
		{stacktest.VSphere, `kubernetesVersion="1.36"; vsphere.template=kube-v1.36.0`, "one minor at a time"},
		{stacktest.VSphere.Edit(stacktest.Site, "vsphere.template=kube; vsphere.templateVersion=v1.34.3"), `kubernetesVersion="1.35"; vsphere.templateVersion=v1.35.0`, "nodes run what their template has"},
	} {
		_, problems := guard.Review(guard.AsDeployed(c.old.Load(t)), c.old.Edit(stacktest.Site, c.edit).Load(t))
		assert.ErrorContains(t, problems.Err(), c.want, c.edit)
	}
}
