// Package tidblive asks a running Kubernetes cluster about its databases.
package tidblive

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// Database is one database in a cluster.
type Database struct {
	Client *kubeapi.Client
	// Name and AdoptedIn are those of its [tidbobject.Ref].
	Name, AdoptedIn string
	// Instance is the instance label of its pods, if that is not Name.
	Instance string
}

func (d Database) ref() tidbobject.Ref { return tidbobject.Ref{Name: d.Name, AdoptedIn: d.AdoptedIn} }

func (d Database) namespace() string { return d.ref().Namespace() }

func (d Database) of(component string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: tidbapi.InstanceLabel + "=" + cmp.Or(d.Instance, d.Name) + "," + tidbapi.ComponentLabel + "=" + component}
}
