// Package tidb runs TiDB clusters on any Kubernetes cluster. It knows nothing about clouds. The caller says where
// the pods go, and provides the storage classes, the load balancer's annotations and a place for backups.
package tidb

import (
	"cmp"
	"path"
	"strings"
	"sync"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/edits"
	"github.com/shoal-iac/shoal/internal/deploy/installed"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/controller"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/addonversions"
	"github.com/shoal-iac/shoal/internal/tidb/restoresource"
)

const upstreamCRDs = "https://raw.githubusercontent.com/pingcap/tidb-operator/{version}/manifests/crd.yaml"

// OperatorArgs configures an Operator.
type OperatorArgs struct {
	// Provider is the provider for the Kubernetes cluster.
	Provider *kubernetes.Provider
	// Kubeconfig must be the same kubeconfig that Provider uses. Shoal makes its own calls to the cluster with it.
	Kubeconfig pulumi.StringInput
	// Spec sets the versions and the image registry, or leaves the operator or cert-manager to someone else.
	Spec tidbspec.Operator
	// KubernetesVersion is the cluster's minor version, such as "1.35". It chooses the version of a new
	// cert-manager, and Shoal warns of a version that is untested on it. If it is empty, Shoal assumes 1.33 or later.
	KubernetesVersion string
	// OpenShift says that the cluster is OpenShift. The operator then gets the right to update finalizers, which it
	// needs there, and the databases' jobs run under the user IDs that OpenShift gives them.
	OpenShift bool
	// CertManager also installs cert-manager. A database with TLS needs cert-manager, so set this unless the cluster
	// already has it. If you turn it off again, cert-manager stays for as long as other Certificates need it.
	// If Spec.InstallCertManager is false, Shoal only checks that it is there.
	CertManager bool
	// ChartRepository is a Helm repository to install every chart from. By default, each chart comes from its
	// publisher.
	ChartRepository string
	// CRDs is the URL of a copy of the operator's crd.yaml. Shoal replaces {version} in it with the operator's
	// version.
	CRDs string
}

// Operator is TiDB Operator. A Kubernetes cluster needs one, which runs all of its databases.
//
// Shoal refuses to install it in a cluster that has one already. Set Spec.Install to false to use that one. That also
// leaves an operator running which this component has installed.
//
// Shoal refuses to uninstall it while someone else's database needs it. To remove the component and leave the operator
// installed, first deploy it with [pulumi.RetainOnDelete].
type Operator struct {
	pulumi.ResourceState

	// Release is the operator's Helm release, a *helm.Release of pulumi-kubernetes' helm/v3. It is nil if Spec.Install is false.
	Release *kubeobject.Release
	// CertManager is cert-manager's Helm release. It is nil if this component does not install cert-manager.
	CertManager *kubeobject.Release

	run      *step.Run
	name     string
	args     OperatorArgs
	provider *kubernetes.Provider
	kube     kubeapi.Connection
	// release leaves out cert-manager, so that databases without TLS do not depend on it.
	release, certManager pulumi.Resource
	// firstSurvey looks at the cluster once. warned has the warnings that were shown of it.
	firstSurvey func() (controller.Survey, error)
	warned      sync.Map
}

// NewOperator installs the operator's CRDs, and then its chart. If the spec says not to, it checks the cluster's own.
func NewOperator(ctx *pulumi.Context, name string, args OperatorArgs, opts ...pulumi.ResourceOption) (*Operator, error) {
	args.Spec = args.Spec.Defaulted()
	var problems problem.List
	args.Spec.Validate("", &problems)
	if !args.Spec.Installs() && args.CRDs != "" {
		problems.Add("CRDs", "would be ignored, because Spec.Install is false; remove it")
	}
	if !args.Spec.Installs() && !args.Spec.InstallsCertManager() && args.ChartRepository != "" {
		problems.Add("ChartRepository", "would be ignored, because Spec.Install and Spec.InstallCertManager are false; remove it")
	}
	if args.Provider == nil || args.Kubeconfig == nil {
		problems.Add("", "needs a Provider and its Kubeconfig")
	} else {
		opts = append(opts, pulumi.Providers(args.Provider), step.After(args.Provider))
	}
	subject := edits.Observed[tidbspec.Operator]{
		Token: installed.OperatorType, Name: name, Spec: args.Spec,
		Rules: func(old tidbspec.Operator, problems *problem.List) { old.Validate("", problems) },
	}
	if err := subject.Tolerate(ctx, &problems); err != nil {
		return nil, err
	}
	state, err := step.ReadState(ctx)
	if err != nil {
		return nil, err
	}
	past, err := installed.Read(state, name)
	if err != nil {
		return nil, err
	}
	guard, err := edits.Review(ctx, edits.Subject[tidbspec.Operator]{
		Token: installed.OperatorType, Name: name, Spec: args.Spec,
		Compare: func(old, now tidbspec.Operator) []change.Change {
			if problems.Err() != nil { // A malformed version would look like an older one.
				return nil
			}
			old.Version = past.Operator.From(old.Version, now.Version)
			old.CertManagerVersion = past.CertManager.Before(now.CertManagerVersion)
			return tidbspec.OperatorImpact().Compare("", old, now)
		},
	})
	if err != nil {
		return nil, err
	}
	o := &Operator{name: name, args: args, provider: args.Provider, kube: kubeobject.Connect(step.Lifetime(ctx), args.Kubeconfig)}
	o.firstSurvey = sync.OnceValues(o.survey)
	if o.run, err = step.Component(ctx, installed.OperatorType, name, o, &problems, opts...); err != nil {
		return nil, err
	}
	restoresource.AddSite(o.run, name, o.kube)
	given, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return nil, err
	}
	if err := o.build(past, given.RetainOnDelete); err != nil {
		return nil, err
	}
	if err := guard.Keep(o); err != nil {
		return nil, err
	}
	return o, step.Finish(ctx, o, pulumi.Map{})
}

// wanted is a release that this run declares.
type wanted struct {
	installed.Release
	version string
	// key is the version's in the spec.
	key string
}

func (o *Operator) build(past installed.Past, retained bool) (err error) {
	spec := o.args.Spec
	operator, certManager := wanted{past.Operator, spec.Version, "version"}, o.chooseCertManager(past.CertManager)
	var all []wanted
	if spec.Installs() {
		all = append(all, operator)
	}
	withCertManager := spec.InstallsCertManager() && (o.args.CertManager || certManager.Stays(o.run, o.kube))
	if withCertManager {
		all = append(all, certManager)
	}
	check := o.newCheck(all)

	if spec.Installs() {
		err = o.installOperator(operator, check, retained)
	} else {
		o.release, err = o.leave(past.Operator, true)
	}
	switch {
	case err != nil:
	case withCertManager:
		o.warnIfUntested(addonversions.CertManager, certManager)
		chart := certManagerChart(spec)
		chart.Description = o.redefine(certManager)
		o.CertManager, err = o.install(certManager, chart, check, retained)
		o.certManager = o.CertManager
	case !spec.InstallsCertManager():
		o.certManager, err = o.leave(past.CertManager, o.args.CertManager)
	}
	return err
}

func (o *Operator) installOperator(operator wanted, check operatorCheck, retained bool) error {
	defined, err := o.define(strings.ReplaceAll(cmp.Or(o.args.CRDs, upstreamCRDs), "{version}", operator.version), check, operator)
	if err != nil {
		return err
	}
	o.warnIfUntested(addonversions.TidbOperator, operator)
	o.Release, err = o.install(operator, operatorChart(o.args.Spec), check, retained, step.After(defined))
	if o.release = o.Release; err == nil && o.args.OpenShift {
		o.release, err = o.grantFinalizers()
	}
	return err
}

func (o *Operator) install(one wanted, chart kubeobject.Chart, check operatorCheck, retained bool, opts ...pulumi.ResourceOption) (*kubeobject.Release, error) {
	made := installed.Made{Provider: o.provider, Kubeconfig: o.args.Kubeconfig, Version: one.version, Retained: retained}
	home, err := one.Home(o.run, made, o)
	if err != nil {
		return nil, err
	}
	if home != nil {
		opts = append(opts, step.After(home))
		if one.Chart == controller.CertManager.Chart { // Its leases would otherwise stay in kube-system for ever.
			chart.Values["global"] = pulumi.Map{"leaderElection": pulumi.Map{"namespace": pulumi.String(one.Namespace)}}
		}
	}
	hook, err := o.run.RegisterResourceHook(o.name+"/"+one.Chart, func(*pulumi.ResourceHookArgs) error {
		if err := check(one); err != nil || home == nil || o.run.DryRun() {
			return err
		}
		return one.MakeHome(o.run, o.kube)
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return nil, err
	}
	before := []*pulumi.ResourceHook{hook}
	opts = append(opts, pulumi.Parent(o), pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: before, BeforeUpdate: before}))
	chart.Name, chart.Namespace, chart.Version, chart.Mirror = one.Chart, one.Namespace, one.version, o.args.ChartRepository
	release, err := chart.Install(o.run.Context, o.name, opts...)
	if err != nil {
		return nil, err
	}
	made.Release = release
	return release, one.Note(o.run, made)
}

func operatorChart(spec tidbspec.Operator) kubeobject.Chart {
	image := func(name string) pulumi.String {
		return pulumi.String(path.Join(spec.ImageRegistry, "pingcap", name) + ":" + spec.Version)
	}
	return kubeobject.Chart{
		Home:   "https://charts.pingcap.com",
		Values: pulumi.Map{"operatorImage": image("tidb-operator"), "tidbBackupManagerImage": image("tidb-backup-manager")},
	}
}

func certManagerChart(spec tidbspec.Operator) kubeobject.Chart {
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
	return kubeobject.Chart{Home: "https://charts.jetstack.io", Values: values}
}
