// Package stackfile reads a stack's configuration: it decodes it strictly, fills in the defaults
// and validates the result. It imports no SDK.
package stackfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/gcp/gcpspec"
	"github.com/shoal-iac/shoal/components/kubernetes/kubernetesspec"
	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/site"
)

// File holds the keys of a stack file that start with "shoal:".
type File struct {
	// Tags are put on AWS resources, including Auto Scaling groups, instances, volumes and load balancers. On AWS you
	// can have 40. On GKE they become labels, and on vSphere they go into each VM's notes.
	Tags map[string]string `json:"tags,omitempty"`
	// Protect sets Pulumi's protect flag on clusters and their keys, and on databases and their credentials.
	Protect bool `json:"protect,omitempty"`
	// Allow lists the deletions, replacements and releases that you permit. Each entry has a path and an action.
	Allow []Allowance `json:"allow,omitempty"`
	// Sources names mirrors to download from.
	Sources Sources `json:"sources,omitzero"`
	// Sites maps a name to each Kubernetes cluster.
	Sites map[string]Site `json:"sites,omitempty"`

	// off has, for each adopted database, the switches that are written as false.
	off map[problem.Path][]problem.Path
	// inheritance knows which values come from shoal:defaults.
	inheritance inheritance
	// writing knows where each value is written. It is nil unless WrittenIn has set it.
	writing *writing
}

// Sources names mirrors to download from. By default, everything comes from its publisher.
type Sources struct {
	// Charts is the URL of one Helm repository to install every chart from. Shoal may need tidb-operator,
	// cert-manager, aws-load-balancer-controller, cluster-autoscaler, local-static-provisioner, cilium and
	// vsphere-cpi. Default: each chart's publisher.
	Charts string `json:"charts,omitempty"`
	// TidbCRDs is the URL of TiDB Operator's crd.yaml. Shoal replaces {version} in it with the operator's version.
	// Default: the operator's repository.
	TidbCRDs string `json:"tidbCrds,omitempty"`
}

// Site is one Kubernetes cluster and what runs on it.
type Site struct {
	// KubernetesVersion is a minor version, in quotes. EKS needs "1.32" or later, and GKE and vSphere need "1.33" or
	// later. On GKE it is the oldest version that the cluster may run. A site on a cluster that exists must not set it.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// EKS puts the site on Amazon EKS.
	EKS *awsspec.Block `json:"eks,omitempty"`
	// GKE puts the site on Google Kubernetes Engine.
	GKE *gcpspec.Block `json:"gke,omitempty"`
	// VSphere puts the site on vSphere.
	VSphere *vspherespec.Block `json:"vsphere,omitempty"`
	// SNO adds workers to a single-node OpenShift cluster.
	SNO *openshiftspec.Block `json:"sno,omitempty"`
	// Kubernetes puts databases on any cluster that exists already.
	Kubernetes *kubernetesspec.Block `json:"kubernetes,omitempty"`
	site.Spec
}

// SitePath is the path of a site.
func SitePath(name string) problem.Path { return problem.Path("sites").Key(name) }

// PoolPath is the path of a pool.
func PoolPath(name, pool string) problem.Path { return site.Site{Path: SitePath(name)}.PoolPath(pool) }

// DatabasePath is the path of a TiDB cluster.
func DatabasePath(name, database string) problem.Path {
	return site.Site{Path: SitePath(name)}.DatabasePath(database)
}

// Load decodes, defaults and validates a configuration. The file is usable only if there is no error.
func Load(config Config) (File, *problem.List) { return LoadIn(config, nil) }

// Problems validates a file whose defaults are filled in, such as one that was put together from records.
func (f File) Problems() *problem.List {
	problems := &problem.List{}
	f.validate(problems)
	return problems
}

func (s Site) defaulted(name string) Site {
	s.DrainTimeout = cmp.Or(s.DrainTimeout, site.DefaultDrainTimeout)
	s.TidbOperator = s.TidbOperator.Defaulted()
	for _, one := range blocks {
		one.setDefaults(s)
	}
	if facts := s.Facts(); facts.OwnsCluster || facts.ExistingNodes {
		s.Named(name).DefaultContents()
	}
	return s
}

const noSites = "is missing or empty; list at least one site under shoal:sites, or run `pulumi destroy --run-program` with the deployed file to remove everything"

func (f File) validate(problems *problem.List) {
	f.validateAllowances(problems)
	if f.Sources.Charts != "" {
		problems.URL("sources.charts", f.Sources.Charts)
	}
	if f.Sources.TidbCRDs != "" {
		problems.URL("sources.tidbCrds", f.Sources.TidbCRDs)
		if !strings.Contains(f.Sources.TidbCRDs, "{version}") {
			problems.Add("sources.tidbCrds", "would give the same CRDs to every version of the operator; put {version} in it")
		}
	}
	if len(f.Sites) == 0 {
		problems.Add("sites", noSites)
	}
	for _, name := range plain.Keys(f.Sites) {
		f.Sites[name].validate(name, f.Tags, problems)
	}
	f.validateRootPasswords(problems)
	f.validateRemoteWriteKeys(problems)
	if len(f.Tags) > 0 && len(f.Sites) > 0 && !slices.ContainsFunc(plain.Keys(f.Sites), func(name string) bool { return f.Sites[name].Kubernetes == nil }) {
		problems.Add("tags", "have no effect, as they go on machines and cloud resources, and a kubernetes site makes none; remove them")
	}
	f.validateDNSNames(problems)
	f.validateSinks(problems)
	f.validateRestores(problems)
	f.validateAddresses(problems)
	f.validateExistingClusters(problems)
}

func (s Site) validate(name string, tags map[string]string, problems *problem.List) {
	at := SitePath(name)
	site.ValidateName(at, name, problems)
	problems.Duration(at.Field("drainTimeout"), s.DrainTimeout)
	s.TidbOperator.Validate(at.Field("tidbOperator"), problems)
	if count := len(s.platforms()); count != 1 {
		problems.Add(at, "has %d platforms; give every site exactly one of %s", count, platformKeys())
		return
	}
	named := s.Named(name)
	named.Tags = tags
	named.Platform.Validate(named, problems)
	named.ValidateAdoptions(problems)
}
