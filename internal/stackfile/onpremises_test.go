package stackfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestVSphereAndOpenShiftRules(t *testing.T) {
	const subnet = "vsphere.subnet={cidr: 192.0.2.0/24, gateway: 192.0.2.1, nameservers: [192.0.2.53]}; "
	const balancer = "vsphere.endpoint={awsLoadBalancer: {region: us-west-2, vpcId: vpc-00000001, subnetId: subnet-00000001}}; "
	for base, cases := range map[stacktest.File]map[string]string{
		stacktest.VSphere: {
			"vsphere.limits.memory=300Gi":                                                             `vsphere.limits.memory: is 300Gi, and the VMs need 352Gi with room for one replacement`,
			"vsphere.controlPlane.size=2":                                                             "controlPlane.size: 2 is not a size for etcd",
			"vsphere.endpoint=-":                                                                      "endpoint: needs exactly one of vip and awsLoadBalancer",
			"vsphere.endpoint.vip=100.96.0.4":                                                         "endpoint.vip: lies in podCidr",
			"vsphere.template=flatcar":                                                                "templateVersion: is missing",
			`kubernetesVersion="1.35"`:                                                                "template: has Kubernetes v1.34.3",
			"vsphere.bootstrap=Ignition":                                                              "bootstrap: \"Ignition\" has the wrong letter case",
			"vsphere.sshAuthorizedKeys=[-----BEGIN]":                                                  "is not a public key",
			"vsphere.vcenter.server=https://me:pw@host":                                               "server: is not a host",
			"nodePools.apps.coresPerSocket=3":                                                         "coresPerSocket: 3 does not divide 4 CPUs",
			"nodePools.apps.labels={kubernetes.io/role: a}":                                           "nodes given it never register",
			"nodePools.apps.addresses=[192.0.2.21]":                                                   "addresses: need a gateway",
			subnet + "nodePools.apps.addresses=[192.0.2.21]":                                          "addresses: has 1 for 3 VMs",
			subnet + "vsphere.controlPlane={size: 1, addresses: [192.0.2.11]}":                        "list a second",
			subnet + "nodePools.apps.addresses=[192.0.2.10, 192.0.2.22, 192.0.2.23]":                  "is the gateway or the API's vip",
			subnet + balancer + "vsphere.controlPlane.addresses=[192.0.2.11, 192.0.2.12, 192.0.2.13]": "cannot be a load balancer's target",
			"tidbClusters.orders.backup={}":                                                           "backup.bucket: is missing",
			"vsphere.loadBalancers=-; tidbClusters.orders.allowedCidrs=[10.0.0.0/8]":                  "allowedCidrs: has no effect",
		},
		stacktest.SNO: {
			"sno.workers.one.memory=4Gi":                    `memory: fails the check "worker-size"`,
			"sno.workers.one.address=192.0.2.21":            "is not an IPv4 address with its prefix length",
			"sno.workers.one.address=198.51.100.21/24":      "the gateway 192.0.2.1 is outside",
			"sno.workers.one.interface=eth0 rd.break":       "interface: ",
			"sno.workers.localhost={address: 192.0.2.9/24}": "is not a usable host name",
			"sno.workers.two={address: 192.0.2.21/24}":      "is also that of one",
			"sno.vsphere=-":            "vsphere: is missing",
			"sno.preflight.skip=[DNS]": "has the wrong letter case",
			"sno.workers.b={address: 192.0.2.8/24}; sno.workers.c={address: 192.0.2.9/24}": "a highly available cluster",
		},
	} {
		for edit, want := range cases {
			_, problems := stackfile.Load(base.Edit(stacktest.Site, edit).Config(t))
			assert.ErrorContains(t, problems.Err(), want, edit)
		}
	}
}
