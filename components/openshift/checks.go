package openshift

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/client-go/util/retry"

	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/openshift/router"
	"github.com/shoal-iac/shoal/internal/openshift/snocluster"
	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
)

const surveyTimeout = 20 * time.Second

// identity is what is kept of the cluster, for the runs that cannot reach it.
type identity struct {
	ID string `json:"id"`
	// Pointer is the workers' Ignition.
	Pointer string `json:"pointer"`
}

// plan is the input of the preflight step, which runs again whenever it changes.
type plan struct {
	ClusterID string              `json:"clusterId"`
	Site      openshiftspec.Block `json:"site"`
}

func (j *SnoWorkerJoin) read(ctx context.Context) (snocluster.Cluster, *kubeapi.Client, error) {
	client, err := j.kube()
	if err != nil {
		return snocluster.Cluster{}, nil, err
	}
	cluster, err := snocluster.Read(ctx, client)
	return cluster, client, err
}

// prepare declares all that precedes the workers.
func (j *SnoWorkerJoin) prepare() error {
	if err := j.identify(); err != nil {
		return err
	}
	if err := j.connect(); err != nil {
		return err
	}
	checked, err := step.New(j.run, j.name+"/preflight", step.Work[plan]{
		Input: plan{j.known.ID, j.args.Spec}, Check: j.preflight,
		Apply: func(ctx context.Context, _ *plan) error { return j.keepRouter(ctx) },
	}, pulumi.Parent(j))
	if err != nil {
		return err
	}
	// After the checks, so that the state never has the kubeconfig of a cluster that they refused.
	if _, err := step.Secret(j.run, j.name+"/cluster", pulumi.String(plain.JSON(j.known)), pulumi.Parent(j), step.After(checked)); err != nil {
		return err
	}
	access := j.args.Kubeconfig.ToStringOutput().ApplyT(func(kubeconfig string) string {
		return plain.JSON(snojoin.Access{Kubeconfig: kubeconfig, DrainTimeout: j.args.DrainTimeout, UnpinRouter: j.args.UnpinRouter})
	}).(pulumi.StringOutput)
	snojoin.WatchOf(j.run).Use(j.name, access)
	j.Checked, err = step.Secret(j.run, j.name+"/access", access, pulumi.Parent(j), step.After(checked))
	return err
}

// identify does not fail for a cluster that is away, which would stop work on other sites.
func (j *SnoWorkerJoin) identify() error {
	last, err := step.LastInput[identity](j.run.State, j.name+"/cluster")
	if err != nil {
		return err
	}
	if j.run.RunningWithMocks() {
		return nil
	}
	ctx, cancel := j.kube.WithTimeout(j.run.Lifetime(), surveyTimeout)
	defer cancel()
	switch j.survey, _, err = j.read(ctx); {
	case err == nil && last != nil && last.ID != j.survey.ID:
		return fmt.Errorf("%s: the kubeconfig leads to the cluster %s, and the workers belong to %s; use the old cluster's kubeconfig, or add the new cluster as a site with another name", j.name, j.survey.ID, last.ID)
	case err == nil:
		j.known = identity{j.survey.ID, j.survey.Pointer}
	case last != nil:
		j.known = *last
		j.run.Warnings(j)(fmt.Sprintf("could not read the cluster, so no host can join in this run: %v", err))
	}
	return nil
}

func (j *SnoWorkerJoin) preflight(ctx context.Context, old *plan) error {
	cluster, _, err := j.read(ctx)
	if errors.Is(err, kubeapi.ErrNoCluster) && j.run.DryRun() {
		return nil
	}
	if err == nil && j.known.ID == "" {
		err = errors.New("it answered too late")
	}
	if err != nil {
		return fmt.Errorf("the preflight checks could not be run, as the cluster cannot be read; check the kubeconfig, and that this machine can reach the API: %w", err)
	}
	warnings, failures := snocluster.Preflight(ctx, cluster, j.args.Spec)
	for _, warning := range warnings {
		j.run.Warnings(j)(warning)
	}
	action, refusal := j.routerAction(cluster)
	if refusal == nil && action != router.Leave {
		j.run.Progress(j)(fmt.Sprintf("this update will %s the router, which restarts it", action))
	}
	return errors.Join(failures, refusal, j.checkWorkers(cluster, old))
}

func (j *SnoWorkerJoin) routerAction(cluster snocluster.Cluster) (router.Action, error) {
	labels := map[string]map[string]string{}
	for name, worker := range j.args.Spec.Workers {
		labels[name] = worker.Labels
	}
	return cluster.Router.Decide(cluster.RouterHosts(labels), j.args.Spec.IngressLoadBalancer)
}

// keepRouter runs again before each boot and each admission, as the pin may have been lifted since.
func (j *SnoWorkerJoin) keepRouter(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		cluster, client, err := j.read(ctx)
		if err != nil {
			return err
		}
		action, err := j.routerAction(cluster)
		if err != nil {
			return err
		}
		return cluster.Router.Apply(ctx, client.Custom, action)
	})
}
