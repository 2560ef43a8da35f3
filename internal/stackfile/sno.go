package stackfile

import (
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Kubeconfig is that of an administrator of a cluster that exists.
var Kubeconfig = Secret{Suffix: "kubeconfig"}

// OwnsCluster reports whether Shoal makes a valid site's cluster. One that it only joins has no pools or databases.
func (s Site) OwnsCluster() bool { return s.SNO == nil }

type sno struct{ Site }

func (sno) key() string    { return SNO }
func (sno) identity() any  { return SNO }
func (s sno) setDefaults() { *s.SNO = s.SNO.Defaulted() }

func (s sno) secrets() []Secret {
	if s.SNO.VSphere != nil {
		return []Secret{Kubeconfig, VcenterPassword}
	}
	return []Secret{Kubeconfig}
}

func (s sno) validate(at problem.Path, tags map[string]string, problems *problem.List) {
	s.SNO.Validate(at.Field(SNO), problems)
	if s.SNO.HasVMs() {
		vspherespec.ValidateTags("tags", tags, problems)
	}
	const ownProgram = "is not installed on a cluster that Shoal only joins; remove it, and use the tidb components in a program of your own"
	if s.KubernetesVersion != "" {
		problems.Add(at.Field("kubernetesVersion"), "is OpenShift's to decide; remove it, and upgrade the cluster with its own tools")
	}
	if len(s.NodePools) > 0 {
		problems.Add(at.Field("nodePools"), "do not exist on single-node OpenShift; list each machine under sno.workers")
	}
	if len(s.TidbClusters) > 0 {
		problems.Add(at.Field("tidbClusters"), ownProgram)
	}
	if s.TidbOperator != (tidbspec.Operator{}).Defaulted() {
		problems.Add(at.Field("tidbOperator"), ownProgram)
	}
}
