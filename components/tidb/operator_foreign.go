package tidb

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/installed"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/controller"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/addonversions"
	"github.com/shoal-iac/shoal/internal/rules/databaseimpact"
)

// reliance is the input of a step that checks a controller which someone else installs.
type reliance struct {
	Chart string          `json:"foreign"`
	Need  controller.Need `json:"need"`
	// Faults rises when the controller no longer meets the need. The engine runs no hook for an input that stays the same.
	Faults int `json:"faults,omitempty"`
}

// foreign is a controller that someone else installs, with what is asked of it.
type foreign struct {
	controller.Controller
	need controller.Need
	// accepts may be nil. It has more to ask of a version.
	accepts func(version string) error
}

// rely declares a step that fails every preview and update in which the controller does not meet the need.
func (o *Operator) rely(run *step.Run, name string, on foreign, parent pulumi.Resource) (pulumi.Resource, error) {
	last, err := step.LastInput[reliance](run.State, name)
	if err != nil {
		return nil, err
	}
	before := *cmp.Or(last, &reliance{})
	now := reliance{Chart: on.Chart, Need: on.need, Faults: before.Faults}
	work := step.Work[reliance]{Input: now, Check: func(ctx context.Context, _ *reliance) error {
		look := o.survey // In an update, what the step has waited for may have installed the controller.
		if run.DryRun() {
			look = o.firstSurvey
		}
		fault, err := o.judge(ctx, on, before.Need, look)
		if err != nil && run.DryRun() {
			o.warnUnchecked(err)
			return nil
		}
		return cmp.Or(err, fault)
	}}
	if last != nil && !run.RunningWithMocks() {
		work.Survey = func() reliance {
			ctx, cancel := o.kube.WithTimeout(run.Lifetime(), installed.Patience)
			defer cancel()
			if fault, err := o.judge(ctx, on, before.Need, o.firstSurvey); err != nil {
				o.warnUnchecked(err)
			} else if fault != nil {
				now.Faults++
			}
			return now
		}
	}
	return step.New(run, name, work, pulumi.Parent(parent))
}

// judge gives the fault that it found, or else the error that kept it from looking.
func (o *Operator) judge(ctx context.Context, on foreign, last controller.Need, look func() (controller.Survey, error)) (fault, err error) {
	var service controller.Service
	survey, err := look()
	if err == nil {
		client, _ := o.kube() // The survey has used it.
		service, err = on.Serves(ctx, client, survey, on.need, last)
	}
	if err != nil {
		return nil, fmt.Errorf("could not check the cluster's %s: %w", on.Title, err)
	}
	if o.args.OpenShift && service.Fault == "" {
		o.judgeFinalizers(ctx, on.need, &service)
	}
	at := o.pathOf(on.InstallKey)
	if service.Fault != "" {
		return fmt.Errorf("%s: is false, but %s", at, service.Fault), nil
	}
	for _, one := range service.By {
		if one.Version == "" {
			continue
		}
		if on.Chart == controller.CertManager.Chart && addonversions.CertManager.Doubt(one.Version, o.args.KubernetesVersion) != "" {
			service.Doubts = append(service.Doubts, fmt.Sprintf("%s runs cert-manager %s, which is out of support or untested on this cluster; ask its owner for %s",
				one, one.Version, addonversions.CertManager.Default(o.args.KubernetesVersion)))
		}
		if on.accepts != nil {
			fault = cmp.Or(fault, on.accepts(one.Version))
		}
	}
	for _, doubt := range service.Doubts {
		o.warnOnce(fmt.Sprintf("%s: %s", at, doubt))
	}
	return fault, nil
}

func (o *Operator) warnUnchecked(err error) {
	if !errors.Is(err, kubeapi.ErrNoCluster) {
		o.warnOnce(err.Error())
	}
}

func (o *Operator) warnOnce(warning string) {
	if _, shown := o.warned.LoadOrStore(warning, true); !shown {
		o.run.Warnings(o)(warning)
	}
}

// leave lets go of a release that the stack has made. If the controller is needed, it gives the step that looks for it.
func (o *Operator) leave(past installed.Release, needed bool) (pulumi.Resource, error) {
	if err := past.Leave(o.run, installed.Made{Provider: o.provider, Kubeconfig: o.args.Kubeconfig}, o); err != nil || !needed {
		return nil, err
	}
	return o.rely(o.run, o.name+"/"+past.Chart+"/found", foreign{Controller: past.Controller}, o)
}

// checkWatched gives a step for each controller of someone else's that must act on the database.
func (c *TidbCluster) checkWatched(cluster map[string]any) ([]pulumi.Resource, error) {
	operator := c.args.Operator
	var all []foreign
	if !operator.args.Spec.Installs() {
		objects, err := c.operatorObjects(cluster)
		if err != nil {
			return nil, err
		}
		all = append(all, foreign{controller.Operator, controller.Need{Namespace: c.doc.Namespace(), Objects: objects}, c.acceptsOperator})
	}
	if !operator.args.Spec.InstallsCertManager() && c.needsCertManager() {
		all = append(all, foreign{Controller: controller.CertManager, need: controller.Need{Namespace: c.doc.Namespace()}})
	}
	var steps []pulumi.Resource
	for _, on := range all {
		checked, err := operator.rely(c.run, c.name+"/"+on.Chart+"/watching", on, c)
		if err != nil {
			return nil, err
		}
		steps = append(steps, checked)
	}
	return steps, nil
}

func (c *TidbCluster) needsCertManager() bool { return len(c.doc.NewCertificates()) > 0 }

// operatorObjects has the database's objects of the operator's kinds.
func (c *TidbCluster) operatorObjects(cluster map[string]any) ([]controller.Object, error) {
	declared := []any{cluster}
	if c.doc.HasFoundMonitor() {
		declared = append(declared, c.doc.FoundMonitor())
	} else if c.doc.Monitoring != nil {
		if declared = append(declared, c.doc.Monitor()); c.doc.Monitoring.Dashboard {
			declared = append(declared, c.doc.Dashboard())
		}
	}
	if c.doc.HasFoundSchedule() {
		declared = append(declared, c.doc.FoundSchedule())
	} else if c.doc.Backup != nil {
		declared = append(declared, c.doc.Schedule("", "", ""))
	}
	if c.doc.Restore != nil {
		declared = append(declared, c.doc.RestoreJob())
	}
	read, err := plain.Convert[[]metav1.PartialObjectMetadata](declared)
	var objects []controller.Object
	for _, one := range read {
		objects = append(objects, controller.Object{Kind: one.Kind, Name: one.Name, Labels: one.Labels})
	}
	return objects, err
}

// acceptsOperator holds a running operator to the rule that validateStore has for one that Shoal installs.
func (c *TidbCluster) acceptsOperator(version string) error {
	if c.doc.GoogleProject == "" {
		return nil
	}
	var found, anyway problem.List
	use := databaseimpact.CloudStorageUse{Backup: c.doc.Backup != nil, Restore: c.doc.Restore != nil, Version: c.doc.Version}
	use.Validate(c.edit.At, &anyway)
	use.OperatorVersion = version
	use.Validate(c.edit.At, &found)
	found.Tolerate(&anyway)
	if err := found.Err(); err != nil {
		return fmt.Errorf("the cluster runs TiDB Operator %s: %w", version, err)
	}
	return nil
}
