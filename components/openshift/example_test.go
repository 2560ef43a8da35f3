package openshift_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/openshift"
	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

func ExampleNewSnoWorkerJoin() {
	mockrun.Preview(func(ctx *pulumi.Context) error {
		_, err := openshift.NewSnoWorkerJoin(ctx, "edge", openshift.SnoWorkerJoinArgs{
			Kubeconfig: pulumi.String("read this from a secret"), VCenterPassword: pulumi.String("and this"),
			Spec: openshiftspec.Block{
				VSphere: &vspherespec.Placement{
					VCenter:    vspherespec.VCenter{Server: "vcenter.example.com", User: "shoal@vsphere.local"},
					Datacenter: "Edge", Cluster: "Store-12", Datastore: "nvme", Network: "lan", Template: "rhcos-4.20",
				},
				Gateway: "192.0.2.1", Nameservers: []string{"192.0.2.53"},
				Workers: map[string]openshiftspec.Worker{
					"worker-a": {Address: "192.0.2.21/24", CPUs: 8},
					"worker-b": {Address: "192.0.2.22/24", Existing: true},
				},
			},
		})
		return err
	}).Print("vsphere:index/virtualMachine:VirtualMachine", "numCpus", "memory")
	// Output:
	// edge.worker-a/vm 8 16384
}
