// Package tidb runs TiDB clusters on any Kubernetes cluster. It knows nothing about clouds. The caller says where
// the pods go, and provides the storage classes, the load balancer's annotations and a place for backups.
package tidb

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/kube/manifest"
	"github.com/shoal-iac/shoal/internal/problem"
)

const upstreamCRDs = "https://raw.githubusercontent.com/pingcap/tidb-operator/{version}/manifests/crd.yaml"

// OperatorArgs configures an Operator.
type OperatorArgs struct {
	// Provider is the provider for the Kubernetes cluster.
	Provider *kubernetes.Provider
	// Kubeconfig must be the same kubeconfig that Provider uses. Shoal makes its own calls to the cluster with it.
	Kubeconfig pulumi.StringInput
	// Spec sets the versions, and the image registry.
	Spec tidbspec.Operator
	// CertManager also installs cert-manager. A database with TLS needs cert-manager, so set this unless the cluster
	// already has it.
	CertManager bool
	// ChartRepository is a Helm repository to install every chart from. By default, each chart comes from its
	// publisher.
	ChartRepository string
	// CRDs is the URL of a copy of the operator's crd.yaml. Shoal replaces {version} in it with the operator's
	// version.
	CRDs string
}

// Operator is TiDB Operator. A Kubernetes cluster needs one, which runs all of its databases.
type Operator struct {
	pulumi.ResourceState

	provider *kubernetes.Provider
	kube     kubeapi.Connection
	// release leaves out cert-manager, so that databases without TLS do not depend on it.
	release, certManager pulumi.Resource
}

// NewOperator installs the operator's CRDs, and then its chart.
func NewOperator(ctx *pulumi.Context, name string, args OperatorArgs, opts ...pulumi.ResourceOption) (*Operator, error) {
	spec := args.Spec.Defaulted()
	var problems problem.List
	spec.Validate("", &problems)
	if args.Provider == nil || args.Kubeconfig == nil {
		problems.Add("", "needs a Provider and its Kubeconfig")
	} else {
		opts = append(opts, pulumi.Providers(args.Provider), step.After(args.Provider))
	}
	o := &Operator{provider: args.Provider, kube: kubeobject.Connect(ctx.Context(), args.Kubeconfig)}
	run, err := step.Component(ctx, "shoal:tidb:Operator", name, o, &problems, opts...)
	if err != nil {
		return nil, err
	}
	defined, err := o.define(run, name, strings.ReplaceAll(cmp.Or(args.CRDs, upstreamCRDs), "{version}", spec.Version))
	if err != nil {
		return nil, err
	}
	image := func(name string) pulumi.String {
		return pulumi.String(path.Join(spec.ImageRegistry, "pingcap", name) + ":" + spec.Version)
	}
	o.release, err = kubeobject.Chart{
		Name: "tidb-operator", Version: spec.Version, Namespace: "tidb-admin", Home: "https://charts.pingcap.com", Mirror: args.ChartRepository,
		Values: pulumi.Map{"operatorImage": image("tidb-operator"), "tidbBackupManagerImage": image("tidb-backup-manager")},
	}.Install(ctx, name, pulumi.Parent(o), step.After(defined))
	if err != nil {
		return nil, err
	}
	if args.CertManager {
		if o.certManager, err = certManagerChart(spec, args.ChartRepository).Install(ctx, name, pulumi.Parent(o)); err != nil {
			return nil, err
		}
	}
	return o, ctx.RegisterResourceOutputs(o, pulumi.Map{})
}

func (o *Operator) define(run *step.Run, name, address string) (pulumi.Resource, error) {
	fetch := sync.OnceValues(func() ([]unstructured.Unstructured, error) { return manifest.FetchCRDs(run.Context.Context(), address) })
	return step.New(run, name+"/crds", step.Work[string]{
		Input: address,
		Check: func(context.Context, *string) error {
			if _, err := fetch(); err != nil {
				return fmt.Errorf("the operator's CRDs cannot be fetched; check its version, or name a mirror in shoal:sources: %w", err)
			}
			return nil
		},
		Apply: func(ctx context.Context, _ *string) error {
			client, err := o.kube()
			if err != nil {
				return err
			}
			definitions, _ := fetch() // Check has seen it succeed.
			return manifest.ApplyCRDs(ctx, client.Custom, definitions, run.Progress(o))
		},
	}, pulumi.Parent(o))
}

func certManagerChart(spec tidbspec.Operator, mirror string) kubeobject.Chart {
	values := pulumi.Map{"crds": pulumi.Map{"enabled": pulumi.Bool(true)}}
	if spec.ImageRegistry != "" {
		image := func(name string) pulumi.Map {
			return pulumi.Map{"repository": pulumi.String(path.Join(spec.ImageRegistry, "jetstack", "cert-manager-"+name))}
		}
		values["image"] = image("controller")
		for _, part := range []string{"webhook", "cainjector", "startupapicheck"} {
			values[part] = pulumi.Map{"image": image(part)}
		}
	}
	return kubeobject.Chart{
		Name: "cert-manager", Version: spec.CertManagerVersion, Namespace: "cert-manager", Home: "https://charts.jetstack.io", Mirror: mirror, Values: values,
	}
}
