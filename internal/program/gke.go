package program

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/gcp"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/site/backups"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

type gke struct {
	*site
	project *gcp.Project
	plane   *gcp.ControlPlane
}

func (g *gke) cluster(name string, protect bool) (made cluster, err error) {
	ctx, block := g.run.Context, g.GKE
	if g.project, err = gcp.NewProject(ctx, name, gcp.ProjectArgs{Spec: block.Project, Tags: g.file.Tags}); err != nil {
		return made, err
	}
	vpc, err := gcp.NewVpc(ctx, name, gcp.VpcArgs{Project: g.project, Zones: block.Zones, Spec: block.Vpc})
	if err != nil {
		return made, err
	}
	g.plane, err = gcp.NewControlPlane(ctx, name, gcp.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: g.KubernetesVersion, Spec: block.ControlPlane, Protect: protect})
	if err != nil {
		return made, err
	}
	balancer := tidb.LoadBalancer{Annotations: g.plane.InternalLoadBalancer(), DefaultRange: vpc.CIDR}
	return cluster{[]pulumi.Resource{g.plane, vpc}, g.plane.ClusterName, g.plane.Kubeconfig, g.plane.Provider, balancer}, nil
}

func (g *gke) pool(name, label string, spec stackfile.Pool, after pulumi.ResourceOption) (pool, error) {
	made, err := gcp.NewNodePool(g.run.Context, name, gcp.NodePoolArgs{
		ControlPlane: g.plane, Name: label, Spec: gcpspec.Pool(spec.Assigned), DrainTimeout: g.drainTimeout(),
	}, after)
	if err != nil {
		return pool{}, err
	}
	return pool{made, tidbspec.Placement{NodeSelector: made.NodeSelector, Taints: made.Taints}}, nil
}

// addons are built into GKE, and need only somewhere to run.
func (g *gke) addons(string) ([]pulumi.Resource, error) { return g.systemPools(), nil }

func (g *gke) storageClass(name, class string, part tidbspec.Part) (string, []pulumi.Resource, error) {
	made, err := gcp.NewStorageClass(g.run.Context, name, gcp.StorageClassArgs{ControlPlane: g.plane, Name: class, EncryptionKey: step.OptionalArg(part.Storage.EncryptionKey)})
	return class, []pulumi.Resource{made}, err
}

func (g *gke) objectStore(name string, needs backups.Needs) (*tidb.ObjectStore, pulumi.Resource, error) {
	store, err := gcp.NewBackupStore(g.run.Context, name, gcp.BackupStoreArgs{
		ControlPlane: g.plane, Namespace: needs.Namespace, ServiceAccounts: needs.ServiceAccounts, Readable: needs.Readable,
		Prefix: needs.Prefix, Bucket: step.OptionalArg(needs.Bucket), ExpiringPrefix: needs.ExpiringPrefix, RetentionDays: needs.RetentionDays,
	})
	if err != nil {
		return nil, nil, err
	}
	return store.ObjectStore(), store, nil
}

func (g *gke) dnsName(name string, spec tidbspec.DNS, target pulumi.StringOutput) (pulumi.StringOutput, error) {
	stable, err := gcp.NewDNSName(g.run.Context, name, gcp.DNSNameArgs{Project: g.project, Name: spec.Name, Zone: pulumi.String(spec.ZoneID), Address: target})
	if err != nil {
		return target, err
	}
	return stable.Name, nil
}

// observeGKE judges a new version against the running one. An unchanged one is a floor that still holds.
func observeGKE(o observed, site *stackfile.Site) {
	version, _ := o.state["gcp:container/cluster:Cluster"][o.prefix+"/cluster"]["masterVersion"].(string)
	running := fmt.Sprint("1.", versions.Minor(version))
	if o.wanted.KubernetesVersion != site.KubernetesVersion && versions.Older(site.KubernetesVersion, running) {
		site.KubernetesVersion = running
	}
}
