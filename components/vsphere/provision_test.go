package vsphere_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
)

func TestProvisionRefusesWhatCouldNotRun(t *testing.T) {
	type args = vsphere.ProvisionArgs
	store := &vspherespec.ObjectStore{Endpoint: "https://s3.example.com"}
	declared := mockrun.Preview(func(ctx *pulumi.Context) error {
		plane, err := newControlPlane(ctx)
		require.NoError(t, err)
		for want, edit := range map[string]func(*args){
			"bad.ControlPlane: is missing": func(a *args) { a.ControlPlane = nil },
			"Pools: must be pools of dc1":  func(a *args) { a.Pools = []*vsphere.NodePool{nil} },
			"Spec.backup: ":                func(a *args) { a.Spec.Backup = &tidbspec.Backup{Bucket: "ours"} },
			"Spec.allowedCidrs: ":          func(a *args) { a.Spec.AllowedCIDRs = []string{"10.0.0.0/8"} },
			"Spec.tikv.storage.local: ":    func(a *args) { a.Spec.TiKV.Storage.Local = true },
			"Spec.dns: ":                   func(a *args) { a.Spec.DNS = &tidbspec.DNS{} },
			"set AccessKey and SecretKey":  func(a *args) { a.ObjectStore = store },
			"ObjectStore.endpoint: ":       func(a *args) { a.ObjectStore = &vspherespec.ObjectStore{} },
			"LoadBalancers.defaultCidr: ":  func(a *args) { a.LoadBalancers = &vspherespec.LoadBalancers{} },
		} {
			asked := args{ControlPlane: plane, Name: "bad", Spec: tidbspec.Cluster{Version: "v8.5.7"}}
			edit(&asked)
			_, _, err := vsphere.Provision(ctx, asked)
			if assert.ErrorContains(t, err, want) {
				assert.NotContains(t, err.Error(), "NewDNSName", "this package has none")
			}
		}
		return nil
	})
	require.NotEmpty(t, declared)
	for _, one := range declared {
		assert.NotContains(t, one.Name, "bad")
	}
}
