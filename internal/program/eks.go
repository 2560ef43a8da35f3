package program

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/site/backups"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

type eks struct {
	*site
	account *aws.Account
	plane   *aws.ControlPlane
}

func (e *eks) cluster(name string, protect bool) (made cluster, err error) {
	ctx := e.run.Context
	if e.account, err = aws.NewAccount(ctx, name, aws.AccountArgs{Spec: e.EKS.Account, Tags: e.file.Tags}); err != nil {
		return made, err
	}
	vpc, err := aws.NewVpc(ctx, name, aws.VpcArgs{Account: e.account, Zones: e.EKS.Zones, Spec: e.EKS.Vpc})
	if err != nil {
		return made, err
	}
	e.plane, err = aws.NewControlPlane(ctx, name, aws.ControlPlaneArgs{Vpc: vpc, KubernetesVersion: e.KubernetesVersion, Spec: e.EKS.ControlPlane, Protect: protect})
	if err != nil {
		return made, err
	}
	balancer := tidb.LoadBalancer{Annotations: e.plane.InternalLoadBalancer(), DefaultRange: vpc.CIDR}
	return cluster{[]pulumi.Resource{e.plane, vpc}, e.plane.ClusterName, e.plane.Kubeconfig, e.plane.Provider, balancer}, nil
}

func (e *eks) pool(name, label string, spec stackfile.Pool, after pulumi.ResourceOption) (pool, error) {
	made, err := aws.NewNodePool(e.run.Context, name, aws.NodePoolArgs{
		ControlPlane: e.plane, Name: label, Spec: awsspec.Pool(spec.Assigned), DrainTimeout: e.drainTimeout(),
	}, after)
	if err != nil {
		return pool{}, err
	}
	return pool{made, tidbspec.Placement{NodeSelector: made.NodeSelector, Taints: made.Taints}}, nil
}

func (e *eks) addons(name string) ([]pulumi.Resource, error) {
	args := aws.AddonsArgs{ControlPlane: e.plane, ChartRepository: e.file.Sources.Charts}
	for _, system := range e.systemPools() {
		args.SystemPools = append(args.SystemPools, system.(*aws.NodePool))
	}
	for _, label := range plain.Keys(e.specs) {
		spec := e.specs[label]
		args.Autoscaler = args.Autoscaler || spec.Autoscale != nil
		args.LocalDisks = args.LocalDisks || spec.LocalDisks
		for _, tenant := range spec.Tenants {
			if key := tenant.Storage.EncryptionKey; key != "" {
				args.VolumeKeys = append(args.VolumeKeys, pulumi.String(key))
			}
		}
	}
	addons, err := aws.NewAddons(e.run.Context, name, args)
	return []pulumi.Resource{addons}, err
}

func (e *eks) storageClass(name, class string, part tidbspec.Part) (string, []pulumi.Resource, error) {
	if part.Storage.Local {
		return aws.LocalStorageClass, nil, nil
	}
	made, err := aws.NewStorageClass(e.run.Context, name, aws.StorageClassArgs{ControlPlane: e.plane, Name: class, Spec: stackfile.EBSVolume(part)})
	return class, []pulumi.Resource{made}, err
}

func (e *eks) objectStore(name string, needs backups.Needs) (*tidb.ObjectStore, pulumi.Resource, error) {
	store, err := aws.NewBackupStore(e.run.Context, name, aws.BackupStoreArgs{
		ControlPlane: e.plane, Namespace: needs.Namespace, ServiceAccounts: needs.ServiceAccounts, Readable: needs.Readable,
		Prefix: needs.Prefix, Bucket: step.OptionalArg(needs.Bucket), ExpiringPrefix: needs.ExpiringPrefix, RetentionDays: needs.RetentionDays,
	})
	if err != nil {
		return nil, nil, err
	}
	return store.ObjectStore(), store, nil
}

func (e *eks) dnsName(name string, spec tidbspec.DNS, target pulumi.StringOutput) (pulumi.StringOutput, error) {
	stable, err := aws.NewDNSName(e.run.Context, name, aws.DNSNameArgs{Account: e.account, Name: spec.Name, ZoneID: pulumi.String(spec.ZoneID), Target: target})
	if err != nil {
		return target, err
	}
	return stable.Name, nil
}

func observeEKS(o observed, site *stackfile.Site) {
	if version, ok := o.state["aws:eks/cluster:Cluster"][o.prefix+"/cluster"]["version"].(string); ok {
		site.KubernetesVersion = version
	}
	// A pool that is half-way through an upgrade can only go on.
	wanted := o.wanted.Pools(o.name)
	for name, group := range o.state["aws:eks/nodeGroup:NodeGroup"] {
		pool, _ := plain.At(group, "labels", nodespec.PoolLabel).(string)
		version, _ := group["version"].(string)
		image, _ := group["releaseVersion"].(string)
		if !strings.HasPrefix(name, o.prefix+".") {
			continue
		}
		site.EditMachine(pool, func(machine *nodespec.Machine) {
			if versions.Older(wanted[pool].KubernetesVersion, version) {
				machine.KubernetesVersion = version
			}
			if asked := wanted[pool].ImageVersion; asked != "" && versions.Older(asked, image) {
				machine.ImageVersion = image
			}
		})
	}
}
