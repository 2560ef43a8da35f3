package program

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/site/backups"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

type vcenter struct {
	*site
	plane *vsphere.ControlPlane
}

func (v *vcenter) cluster(name string, protect bool) (made cluster, err error) {
	ctx, block := v.run.Context, v.VSphere
	environment, err := vsphere.NewEnvironment(ctx, name, vsphere.EnvironmentArgs{
		Spec: block.Environment, Password: v.secret(stackfile.VcenterPassword), Tags: v.file.Tags, Protect: protect,
	})
	if err != nil {
		return made, err
	}
	args := vsphere.ControlPlaneArgs{
		Environment: environment, KubernetesVersion: v.KubernetesVersion, Spec: block.Kubernetes,
		ChartRepository: v.file.Sources.Charts, DrainTimeout: v.drainTimeout(), Protect: protect,
	}
	if spec := block.Endpoint.AWSLoadBalancer; spec != nil {
		args.Balancer, err = aws.NewAPIBalancer(ctx, name, aws.APIBalancerArgs{Spec: *spec, Port: block.Endpoint.Port, TargetPort: vspherespec.APIPort, Tags: v.file.Tags})
		if err != nil {
			return made, err
		}
	}
	if v.plane, err = vsphere.NewControlPlane(ctx, name, args); err != nil {
		return made, err
	}
	balancer := tidb.LoadBalancer{None: true}
	if own := block.LoadBalancers; own != nil {
		balancer = tidb.LoadBalancer{DefaultRange: pulumi.String(own.DefaultCIDR)}
	}
	return cluster{[]pulumi.Resource{v.plane, environment}, v.plane.ClusterName, v.plane.Kubeconfig, v.plane.Provider, balancer}, nil
}

func (v *vcenter) pool(name, label string, spec stackfile.Pool, after pulumi.ResourceOption) (pool, error) {
	made, err := vsphere.NewNodePool(v.run.Context, name, vsphere.NodePoolArgs{
		ControlPlane: v.plane, Name: label, Spec: vspherespec.Pool(spec.Assigned), DrainTimeout: v.drainTimeout(),
	}, after)
	if err != nil {
		return pool{}, err
	}
	return pool{made, tidbspec.Placement{NodeSelector: made.NodeSelector, Taints: spec.Taints, Zoneless: true}}, nil
}

// addons come with the control plane.
func (v *vcenter) addons(string) ([]pulumi.Resource, error) { return v.systemPools(), nil }

func (v *vcenter) storageClass(name, class string, _ tidbspec.Part) (string, []pulumi.Resource, error) {
	made, err := vsphere.NewStorageClass(v.run.Context, name, vsphere.StorageClassArgs{ControlPlane: v.plane, Name: class})
	return class, []pulumi.Resource{made}, err
}

// objectStore declares nothing, as the store and its bucket are the user's.
func (v *vcenter) objectStore(_ string, needs backups.Needs) (*tidb.ObjectStore, pulumi.Resource, error) {
	store := v.VSphere.ObjectStore
	return &tidb.ObjectStore{
		Region: store.Region, Endpoint: store.Endpoint, Bucket: pulumi.String(needs.Bucket), Prefix: needs.Prefix,
		AccessKey: v.secret(stackfile.S3AccessKey), SecretKey: v.secret(stackfile.S3SecretKey),
	}, v.plane, nil
}

func (*vcenter) dnsName(_ string, _ tidbspec.DNS, target pulumi.StringOutput) (pulumi.StringOutput, error) {
	return target, errors.New("vSphere has no DNS") // Validation refuses it first.
}
