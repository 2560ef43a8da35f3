package stack

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/aws"
	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/internal/guard"
	"github.com/shoal-iac/shoal/internal/plain"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/step"
)

// site is one site while its components are being declared.
type site struct {
	stackfile.Site
	run  *step.Run
	file stackfile.File
	name string
	// prefix begins the name of each of its resources.
	prefix string

	account  *aws.Account
	vpc      *aws.Vpc
	plane    *aws.ControlPlane
	specs    map[string]stackfile.Pool
	pools    map[string]*aws.NodePool
	addons   *aws.Addons
	operator *tidb.Operator
}

func deploySite(run *step.Run, file stackfile.File, name string, exports outputs) error {
	s := &site{Site: file.Sites[name], run: run, file: file, name: name, pools: map[string]*aws.NodePool{}}
	s.specs = s.Pools(name)
	var err error
	if s.prefix, err = prefixOf(run.State, name, s.Site); err != nil {
		return err
	}
	for _, deploy := range []func() error{s.deployControlPlane, s.deployPools, s.deployAddons, s.deployOperator} {
		if err := deploy(); err != nil {
			return err
		}
	}
	exports.kubeconfigs[name] = s.plane.Kubeconfig
	exports.clusterNames[name] = pulumi.String(s.plane.ClusterName)
	for _, database := range plain.Keys(s.TidbClusters) {
		if err := s.deployDatabase(database, exports); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) deployControlPlane() (err error) {
	ctx := s.run.Context
	if s.account, err = aws.NewAccount(ctx, s.prefix, aws.AccountArgs{Spec: s.EKS.Account, Tags: s.file.Tags}); err != nil {
		return err
	}
	if s.vpc, err = aws.NewVpc(ctx, s.prefix, aws.VpcArgs{Account: s.account, Zones: s.EKS.Zones, Spec: s.EKS.Vpc}); err != nil {
		return err
	}
	s.plane, err = aws.NewControlPlane(ctx, s.prefix, aws.ControlPlaneArgs{
		Vpc: s.vpc, KubernetesVersion: s.KubernetesVersion, Spec: s.EKS.ControlPlane, Protect: guard.Protects(s.file, s.name, ""),
	})
	return err
}

func (s *site) deployPools() error {
	recorded, err := s.recordSite()
	if err != nil {
		return err
	}
	timeout, _ := time.ParseDuration(s.DrainTimeout) // Validation has parsed it.
	for _, name := range plain.Keys(s.specs) {
		spec := s.specs[name]
		pool, err := aws.NewNodePool(s.run.Context, s.prefix+"."+name, aws.NodePoolArgs{
			ControlPlane: s.plane, Name: name, Spec: spec.Pool, DrainTimeout: timeout,
		}, step.After(recorded))
		if err != nil {
			return err
		}
		s.pools[name] = pool
		if !spec.Dedicated {
			if _, err := s.record(spec.Path, record{Name: name, Pool: &spec.Pool.Pool}, step.After(pool)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *site) deployAddons() (err error) {
	args := aws.AddonsArgs{ControlPlane: s.plane, ChartRepository: s.file.Sources.Charts}
	for _, name := range plain.Keys(s.specs) {
		spec := s.specs[name]
		if spec.ForSystemPods() {
			args.SystemPools = append(args.SystemPools, s.pools[name])
		}
		args.Autoscaler = args.Autoscaler || spec.Autoscale != nil
		args.LocalDisks = args.LocalDisks || spec.LocalDisks
		for _, tenant := range spec.Tenants {
			if key := tenant.Storage.EncryptionKey; key != "" {
				args.VolumeKeys = append(args.VolumeKeys, key)
			}
		}
	}
	s.addons, err = aws.NewAddons(s.run.Context, s.prefix, args)
	return err
}

func (s *site) deployOperator() (err error) {
	if len(s.TidbClusters) == 0 {
		return nil
	}
	args := tidb.OperatorArgs{
		Provider: s.plane.Provider, Kubeconfig: s.plane.Kubeconfig, Spec: s.TidbOperator,
		ChartRepository: s.file.Sources.Charts, CRDs: s.file.Sources.TidbCRDs,
	}
	for _, database := range s.TidbClusters {
		args.CertManager = args.CertManager || database.TLS.Internal || database.TLS.Clients
	}
	s.operator, err = tidb.NewOperator(s.run.Context, s.prefix, args, step.After(s.addons))
	return err
}
