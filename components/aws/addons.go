package aws

import (
	"slices"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/eks"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/aws/ekslookup"
	"github.com/shoal-iac/shoal/internal/aws/iampolicy"
	"github.com/shoal-iac/shoal/internal/aws/nodeadm"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/addonversions"
	eksrules "github.com/shoal-iac/shoal/internal/site/eks"
)

// LocalStorageClass is the storage class that offers the instances' own disks, on pools that set LocalDisks.
const LocalStorageClass = "shoal-local"

// AddonsArgs configures Addons. The add-ons' versions come from the ControlPlane's Spec.
type AddonsArgs struct {
	// ControlPlane is the cluster.
	ControlPlane *ControlPlane
	// SystemPools are the pools where the add-ons' pods can run. The add-ons wait for all of them, but depend only
	// on the first. Every database depends on it too, so put first a pool that they run on, or one that will stay.
	// An existing cluster needs none.
	SystemPools []*NodePool
	// Autoscaler installs Cluster Autoscaler, which a pool needs in order to autoscale. LocalDisks installs the
	// provisioner that a pool with LocalDisks needs.
	Autoscaler, LocalDisks bool
	// VolumeKeys are the ARNs of the KMS keys that your storage classes use. The account's default EBS key need
	// not be among them.
	VolumeKeys pulumi.StringArray
	// ChartRepository is a Helm repository to install every chart from. By default, each chart comes from its
	// publisher.
	ChartRepository string
}

// Addons is the software that a cluster needs once it has nodes: CoreDNS, the EBS driver and the AWS Load Balancer
// Controller. It can also include Cluster Autoscaler and a provisioner of local disks.
//
// On an existing cluster only that provisioner is installed. The rest is the owner's, so Autoscaler and VolumeKeys install
// and grant nothing there.
type Addons struct {
	pulumi.ResourceState

	// ManagedAddons has CoreDNS and the EBS driver, by their names in EKS.
	ManagedAddons map[string]*eks.Addon
	// Charts has the Helm releases, by their names. Each is a *helm.Release of pulumi-kubernetes' helm/v3.
	Charts map[string]*kubeobject.Release

	name   string
	plane  *ControlPlane
	mirror string

	localDisks bool
	volumeKeys pulumi.StringArray
}

// NewAddons installs the add-ons. Make anything that has volumes or load balancers depend on the result.
func NewAddons(ctx *pulumi.Context, name string, args AddonsArgs, opts ...pulumi.ResourceOption) (*Addons, error) {
	if args.ControlPlane == nil {
		return nil, step.Missing(name, "ControlPlane")
	}
	if len(args.SystemPools) == 0 && args.ControlPlane.existing == nil {
		return nil, step.Missing(name, "SystemPools")
	}
	c := args.ControlPlane
	var problems problem.List
	for i, key := range args.VolumeKeys {
		if key == nil || key == pulumi.String("") {
			problems.Add(problem.Path("VolumeKeys").Index(i), "is empty; remove it")
		}
	}
	if c.existing == nil {
		eksrules.CheckCharts("ControlPlane.Spec.addons", c.spec.Addons, c.version, args.Autoscaler, &problems)
	}
	var pools []pulumi.Resource
	for _, pool := range args.SystemPools {
		if pool == nil || pool.plane != c {
			problems.Add("SystemPools", "must be pools of %s; remove the others", c.name)
			continue
		}
		pools = append(pools, pool)
	}
	if opts = c.within(opts); len(pools) > 0 {
		// One pool must outlive the databases in a destroy.
		opts = append(opts, step.After(pools[0]), c.run.Then(pools[1:]...))
	}
	a := &Addons{
		Charts: map[string]*kubeobject.Release{},
		name:   name, plane: c, mirror: args.ChartRepository, localDisks: args.LocalDisks, volumeKeys: args.VolumeKeys,
	}
	// The ControlPlane judges the versions, and Provision what the databases need of the other arguments.
	subject := edits.Observed[struct{}]{Token: "shoal:aws:Addons", Name: name}
	if c.existing == nil {
		subject.Removal = change.Is(change.Delete, "the cluster loses its DNS, and can no longer attach volumes or update load balancers")
	}
	_, guard, err := edits.Component(ctx, subject, a, &problems, opts...)
	switch {
	case err != nil:
	case c.existing == nil:
		err = a.installOwn(args.Autoscaler)
	case len(pools) == 0:
		err = a.checkSystemNodes()
	}
	if err != nil {
		return nil, err
	}
	if args.LocalDisks {
		if err := a.installLocalProvisioner(); err != nil {
			return nil, err
		}
	}
	return a, guard.Finish(pulumi.Map{})
}

// installOwn installs what an existing cluster has from its owner.
func (a *Addons) installOwn(autoscaler bool) error {
	dns, err := a.plane.newAddon(a.name, a, coreDNS, nil)
	if err != nil {
		return err
	}
	a.ManagedAddons = map[string]*eks.Addon{coreDNS: dns}
	if err := a.installVolumeDriver(); err != nil {
		return err
	}
	if err := a.installLoadBalancerController(step.After(dns)); err != nil || !autoscaler {
		return err
	}
	return a.installAutoscaler(step.After(dns))
}

// mayUse reports whether the key can be among the volume keys, of which outputs are not known yet.
func (a *Addons) mayUse(key string) bool {
	return a.plane.existing != nil || slices.ContainsFunc(a.volumeKeys, func(one pulumi.StringInput) bool { return step.PlainArg(one) == key || step.PlainArg(one) == "" })
}

func (a *Addons) installVolumeDriver() error {
	spec := roleSpec{trust: a.plane.trustPods(systemNamespace, "ebs-csi-controller-sa"), managed: []string{"service-role/AmazonEBSCSIDriverPolicy"}}
	defaults, err := a.defaultKeys()
	if err != nil {
		return err
	}
	if len(a.volumeKeys)+len(defaults) > 0 {
		spec.inline = append(pulumi.ToStringArray(defaults), a.volumeKeys...).ToStringArrayOutput().ApplyT(func(keys []string) string {
			return iampolicy.VolumeKeys(slices.Compact(slices.Sorted(slices.Values(keys))))
		}).(pulumi.StringOutput)
	}
	own, err := a.plane.newRole(a.name+"/ebs-role", a, spec)
	if err != nil {
		return err
	}
	if a.ManagedAddons[ebsCSI], err = a.plane.newAddon(a.name, a, ebsCSI, &own); err != nil {
		return err
	}
	return a.retag()
}

// serviceAccount makes a role for a chart's pods, and gives the chart's values for their account.
func (a *Addons) serviceAccount(child, account, policy string) (pulumi.Map, pulumi.ResourceOption, error) {
	own, err := a.plane.newRole(a.name+"/"+child, a, roleSpec{trust: a.plane.trustPods(systemNamespace, account), inline: pulumi.String(policy)})
	return pulumi.Map{"name": pulumi.String(account), "annotations": pulumi.Map{roleAnnotation: own.arn}}, own.ready, err
}

func (a *Addons) installLoadBalancerController(after pulumi.ResourceOption) error {
	const name = "aws-load-balancer-controller"
	c := a.plane
	account, ready, err := a.serviceAccount("balancer-role", name, iampolicy.LoadBalancerController(c.ClusterName))
	if err != nil {
		return err
	}
	chart := kubeobject.Chart{
		Name: name, Version: c.spec.Addons.LoadBalancerController, Namespace: systemNamespace,
		Home: "https://aws.github.io/eks-charts", Mirror: a.mirror,
		Values: pulumi.Map{
			"clusterName": pulumi.String(c.ClusterName), "serviceAccount": account,
			// Pods cannot reach the instance metadata, where it would look these up.
			"region": pulumi.String(c.account.spec.Region), "vpcId": c.vpc.ID,
			// This webhook fails the creation of every Service while the controller restarts.
			"enableServiceMutatorWebhook": pulumi.Bool(false),
			"enableShield":                pulumi.Bool(false), "enableWaf": pulumi.Bool(false), "enableWafv2": pulumi.Bool(false),
		},
	}
	defined, err := a.upgradeCRDs(chart)
	if err != nil {
		return err
	}
	a.Charts[name], err = chart.Install(c.run.Context, a.name, pulumi.Parent(a), ready, after, step.After(defined))
	return err
}

func (a *Addons) installAutoscaler(after pulumi.ResourceOption) error {
	const name = "cluster-autoscaler"
	c := a.plane
	account, ready, err := a.serviceAccount("autoscaler-role", name, iampolicy.ClusterAutoscaler(c.ClusterName))
	if err != nil {
		return err
	}
	version, warning := addonversions.ClusterAutoscaler.Choose(c.spec.Addons.ClusterAutoscaler, kubeobject.ChartVersion(c.run.State, a.name, name), c.version)
	if warning != "" {
		c.run.Warnings(a)("addons.clusterAutoscaler: " + warning)
	}
	a.Charts[name], err = kubeobject.Chart{
		Name: name, Version: version, Namespace: systemNamespace,
		Home: "https://kubernetes.github.io/autoscaler", Mirror: a.mirror,
		Values: pulumi.Map{
			"awsRegion": pulumi.String(c.account.spec.Region),
			"autoDiscovery": pulumi.Map{
				"clusterName": pulumi.String(c.ClusterName),
				"tags":        pulumi.ToStringArray([]string{iampolicy.AutoscaledTag + "=" + c.ClusterName}),
			},
			// It embeds the scheduler, so its minor version has to be the cluster's.
			"image":     pulumi.Map{"tag": pulumi.String("v" + c.version + ".0")},
			"rbac":      pulumi.Map{"serviceAccount": account},
			"extraArgs": pulumi.Map{"balance-similar-node-groups": pulumi.Bool(true), "expander": pulumi.String("least-waste")},
		},
	}.Install(c.run.Context, a.name, pulumi.Parent(a), ready, after)
	return err
}

func (a *Addons) installLocalProvisioner() error {
	const name = "local-static-provisioner"
	ctx := a.plane.run.Context
	opts, err := a.plane.require(a.name, []pulumi.ResourceOption{pulumi.Parent(a)}, ekslookup.NoLocalProvisioner)
	if err != nil {
		return err
	}
	class := kubeobject.StorageClass(LocalStorageClass, "kubernetes.io/no-provisioner")
	if _, err := kubeobject.New(ctx, a.name+"/local-class", kubeobject.Args{Object: class}, opts...); err != nil {
		return err
	}
	a.Charts[name], err = kubeobject.Chart{
		Name: name, Version: a.plane.spec.Addons.LocalProvisioner, Namespace: systemNamespace,
		Home: "https://kubernetes-sigs.github.io/sig-storage-local-static-provisioner", Mirror: a.mirror,
		Values: pulumi.Map{
			"classes":      pulumi.Array{pulumi.Map{"name": pulumi.String(LocalStorageClass), "hostDir": pulumi.String(nodeadm.LocalDiskDir)}},
			"nodeSelector": pulumi.Map{localDisksLabel: pulumi.String("true")},
			"tolerations":  pulumi.Array{pulumi.Map{"operator": pulumi.String("Exists")}},
		},
	}.Install(ctx, a.name, opts...)
	return err
}
