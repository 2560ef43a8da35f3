package program

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
)

// site is one site while its components are being declared.
type site struct {
	stackfile.Site
	run     *step.Run
	file    stackfile.File
	name    string
	secrets stackfile.Secrets
	exports outputs
	// prefix begins the name of each of its resources.
	prefix string

	platform   deployer
	kubernetes cluster
	specs      map[string]stackfile.Pool
	pools      map[string]pool
	// base is what charts and databases wait for.
	base     []pulumi.Resource
	operator *tidb.Operator
}

func deploySite(run *step.Run, file stackfile.File, name string, secrets stackfile.Secrets, exports outputs) error {
	s := &site{Site: file.Sites[name], run: run, file: file, name: name, secrets: secrets, exports: exports, pools: map[string]pool{}}
	var err error
	if s.prefix, err = prefixOf(run.State, name, s.Site); err != nil {
		return err
	}
	return deployers[s.Platform()].deploy(s)
}

func (s *site) secret(which stackfile.Secret) pulumi.StringOutput {
	return pulumi.ToSecret(pulumi.String(s.secrets[which])).(pulumi.StringOutput)
}

// build declares a cluster and all that runs on it.
func (s *site) build(platform deployer) error {
	s.specs, s.platform = s.Pools(s.name), platform
	for _, deploy := range []func() error{s.deployControlPlane, s.deployPools, s.deployAddons, s.deployOperator} {
		if err := deploy(); err != nil {
			return err
		}
	}
	s.exports.kubeconfigs[s.name] = s.kubernetes.kubeconfig
	s.exports.clusterNames[s.name] = pulumi.String(s.kubernetes.cloudName)
	for _, database := range plain.Keys(s.TidbClusters) {
		if err := s.deployDatabase(database); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) deployControlPlane() (err error) {
	s.kubernetes, err = s.platform.cluster(s.prefix, guard.Protects(s.file, s.name, ""))
	return err
}

func (s *site) drainTimeout() time.Duration {
	timeout, _ := time.ParseDuration(s.DrainTimeout) // Validation has parsed it.
	return timeout
}

func (s *site) deployPools() error {
	recorded, err := s.recordSite()
	if err != nil {
		return err
	}
	for _, name := range plain.Keys(s.specs) {
		spec := s.specs[name]
		pool, err := s.platform.pool(s.prefix+"."+name, name, spec, step.After(recorded))
		if err != nil {
			return err
		}
		s.pools[name] = pool
		if !spec.Dedicated {
			if _, err := s.record(spec.Path, record{Name: name, Pool: &spec.Pool}, step.After(pool.resource)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *site) systemPools() []pulumi.Resource {
	var all []pulumi.Resource
	for _, name := range plain.Keys(s.specs) {
		if s.specs[name].ForSystemPods() {
			all = append(all, s.pools[name].resource)
		}
	}
	return all
}

func (s *site) deployAddons() (err error) {
	s.base, err = s.platform.addons(s.prefix)
	return err
}

func (s *site) deployOperator() (err error) {
	if len(s.TidbClusters) == 0 {
		return nil
	}
	args := tidb.OperatorArgs{
		Provider: s.kubernetes.provider, Kubeconfig: s.kubernetes.kubeconfig, Spec: s.TidbOperator,
		ChartRepository: s.file.Sources.Charts, CRDs: s.file.Sources.TidbCRDs,
	}
	for _, database := range s.TidbClusters {
		args.CertManager = args.CertManager || database.TLS.Internal || database.TLS.Clients
	}
	s.operator, err = tidb.NewOperator(s.run.Context, s.prefix, args, step.After(s.base...))
	return err
}
