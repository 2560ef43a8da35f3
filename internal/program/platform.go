package program

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/site/backups"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// deployer declares the components of one site that differ between platforms. A site calls its
// methods in this order, and gives each the name of the resource to declare.
type deployer interface {
	cluster(name string, protect bool) (cluster, error)
	pool(name, label string, spec stackfile.Pool, after pulumi.ResourceOption) (pool, error)
	// addons gives what must be there before a chart or a database is installed.
	addons(name string) ([]pulumi.Resource, error)
	// storageClass gives a part's volumes the class, or another one that needs no resource.
	storageClass(name, class string, part tidbspec.Part) (string, []pulumi.Resource, error)
	objectStore(name string, needs backups.Needs) (*tidb.ObjectStore, pulumi.Resource, error)
	dnsName(name string, spec tidbspec.DNS, target pulumi.StringOutput) (pulumi.StringOutput, error)
}

var deployers = map[string]struct {
	deploy func(*site) error
	// observe corrects a site's record by the outputs of its resources.
	observe func(observed, *stackfile.Site)
}{
	stackfile.EKS:     {func(s *site) error { return s.build(&eks{site: s}) }, observeEKS},
	stackfile.GKE:     {func(s *site) error { return s.build(&gke{site: s}) }, observeGKE},
	stackfile.VSphere: {func(s *site) error { return s.build(&vcenter{site: s}) }, func(observed, *stackfile.Site) {}},
	stackfile.SNO:     {joinWorkers, observeSNO},
}

// cluster is a site's network and control plane.
type cluster struct {
	resources    []pulumi.Resource
	cloudName    string
	kubeconfig   pulumi.StringOutput
	provider     *kubernetes.Provider
	loadBalancer tidb.LoadBalancer
}

// pool is a set of nodes, and how pods get onto them.
type pool struct {
	resource  pulumi.Resource
	placement tidbspec.Placement
}
