package tidb

import (
	"context"
	"errors"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/kubeobject"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/alerting"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
)

// plainLabel has nothing that Prometheus would expand as a template or a variable.
var plainLabel = regexp.MustCompile(`^[\w./:-]+$`)

func (c *TidbCluster) siteName() string {
	if c.args.Site == "" && c.args.Operator != nil {
		return c.args.Operator.name
	}
	return c.args.Site
}

// identity has the stack's first name, so that renaming the stack restarts nothing.
func (c *TidbCluster) identity() alerting.Identity {
	return alerting.Identity{Stack: c.run.Names.Stack, Site: c.siteName(), Database: c.args.Name}
}

func (c *TidbCluster) validateAlerts(problems *problem.List) {
	if alerting.Wanted(c.doc.Cluster) {
		problems.Match("Site", c.siteName(), plainLabel, "a label for alerts", "west")
	}
	wanted := map[string]bool{}
	if c.doc.Monitoring != nil {
		for name := range c.doc.Monitoring.RemoteWriteAuth {
			wanted[name] = true
		}
	}
	at := problem.Path("RemoteWriteSecrets")
	for _, name := range plain.Keys(wanted) {
		if c.args.RemoteWriteSecrets[name] == nil {
			problems.Add(at.Key(name), "is missing; pass the password or token for that entry of monitoring.remoteWriteAuth")
		}
	}
	for _, name := range plain.Keys(c.args.RemoteWriteSecrets) {
		if !wanted[name] {
			problems.Add(at.Key(name), "has no entry in monitoring.remoteWriteAuth; add one, or remove it")
		}
	}
}

func asArgs(objects map[string]any) map[string]kubeobject.Args {
	args := map[string]kubeobject.Args{}
	for child, object := range objects {
		args[child] = kubeobject.Args{Object: object}
	}
	return args
}

// prepareMonitor declares what the monitor's pod mounts, and the rights that its alerts take.
func (c *TidbCluster) prepareMonitor() ([]pulumi.Resource, error) {
	objects := map[string]kubeobject.Args{}
	if c.doc.Monitoring.Alerts != nil {
		objects = asArgs(c.doc.KubeletAccess())
	}
	if additions := c.doc.MonitorAdditions(); len(additions.Data) > 0 {
		objects["monitor-additions"] = kubeobject.Args{Object: additions}
	}
	needs, err := c.declareAll(objects)
	if err != nil || len(c.doc.Monitoring.RemoteWriteAuth) == 0 {
		return needs, err
	}
	secret, err := c.declare("remote-write", kubeobject.Args{
		Object: c.doc.Secret(c.doc.RemoteWriteSecret()), Late: kubeobject.SecretData(c.args.RemoteWriteSecrets.ToStringMapOutput()),
	}, kubeobject.HiddenData())
	return append(needs, secret), err
}

// alert declares the exporter, and the objects for a Prometheus Operator.
func (c *TidbCluster) alert() error {
	if !alerting.Wanted(c.doc.Cluster) {
		return nil
	}
	access, err := c.declareAll(asArgs(c.doc.ExporterAccess()))
	if err != nil {
		return err
	}
	_, err = c.declare("exporter", kubeobject.Args{Object: c.doc.Exporter(c.args.Operator.args.OpenShift)}, step.After(c.Cluster), step.After(access...))
	if err != nil || c.doc.PrometheusOperator == nil {
		return err
	}
	check, err := c.run.RegisterResourceHook(c.name+"/check-prometheus-operator", c.checkPrometheusOperator, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return err
	}
	hooks := []*pulumi.ResourceHook{check}
	_, err = c.declareAll(asArgs(c.doc.PrometheusOperatorObjects()), step.After(c.Cluster),
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: hooks, BeforeUpdate: hooks}))
	return err
}

func (c *TidbCluster) checkPrometheusOperator(*pulumi.ResourceHookArgs) error {
	at := c.edit.At.Field("prometheusOperator")
	if _, err := c.args.Operator.kube(); errors.Is(err, kubeapi.ErrNoCluster) {
		c.warnOnce(string(at) + ": the cluster does not exist yet, and the update fails unless it has the Prometheus Operator by then; add the key once that is installed")
	}
	return c.inspect(c.run.Lifetime(), func(_ context.Context, site *tidblive.Site) (*problem.List, error) {
		return site.CheckPrometheusOperator(at)
	})
}
