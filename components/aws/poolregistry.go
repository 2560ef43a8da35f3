package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/drain"
	"github.com/shoal-iac/shoal/internal/fleet"
	"github.com/shoal-iac/shoal/internal/kubeapi"
	"github.com/shoal-iac/shoal/internal/step"
)

const (
	surveyTimeout = 15 * time.Second
	// rollTimeout is how long the provider waits for a group's update.
	rollTimeout = time.Hour
)

// poolRegistry lets a control plane drain the pools that the program has changed or dropped.
// A cluster that is itself dropped has none, so its teardown waits for no budget.
type poolRegistry struct {
	plane *ControlPlane
	// survey is nil if AWS could not be asked, which must not stop a destroy or work on another site.
	survey func() fleet.Survey

	declared sync.Map // of *NodePool, by name
	// shrinking is held for a whole drain: two at once would move pods to each other's nodes.
	shrinking sync.Mutex
	failure   error
}

func newPoolRegistry(c *ControlPlane) *poolRegistry {
	registry := &poolRegistry{plane: c}
	registry.survey = sync.OnceValue(func() fleet.Survey {
		ctx, cancel := context.WithTimeout(c.run.Context.Context(), surveyTimeout)
		defer cancel()
		var survey fleet.Survey
		cloud, err := c.cloud()
		if err == nil {
			survey, err = cloud.Survey(ctx)
		}
		if err != nil {
			c.run.Warnings(nil)(fmt.Sprintf("could not check the pools of %s for drift: %v", c.name, err))
			return nil
		}
		return survey
	})
	c.run.OnDelete(registry.beforeDelete)
	return registry
}

func (r *poolRegistry) add(pool *NodePool) { r.declared.Store(pool.name, pool) }

func (r *poolRegistry) machines(under pulumi.Resource, timeout time.Duration) (fleet.Pool, error) {
	c := r.plane
	client, err := c.kube()
	if err != nil {
		return fleet.Pool{}, err
	}
	cloud, err := c.cloud()
	return fleet.Pool{Cloud: cloud, Drainer: drain.Drainer{
		Client: client, Custom: client.Custom, Timeout: timeout, Progress: c.run.Progress(under), Warn: c.run.Warnings(under),
	}}, err
}

// withMachines runs work that only warns in a preview, where being unable to is a warning too.
func (r *poolRegistry) withMachines(under pulumi.Resource, timeout time.Duration, work func(fleet.Pool) error) error {
	machines, err := r.machines(under, timeout)
	if err == nil {
		err = work(machines)
	}
	if err == nil || !r.plane.run.DryRun() {
		return err
	}
	if !errors.Is(err, kubeapi.ErrNoCluster) {
		r.plane.run.Warnings(under)(fmt.Sprintf("could not check the disruption budgets: %v", err))
	}
	return nil
}

func (r *poolRegistry) beforeDelete(args *pulumi.ResourceHookArgs) error {
	c := r.plane
	old := step.OldInput[outline](args)
	// A group whose pool never got as far as a shape step may still have been given pods.
	if group := text(args.OldInputs, "nodeGroupName"); group != "" && !c.run.DryRun() {
		old = &outline{Cluster: text(args.OldInputs, "clusterName"), Groups: []string{group}, DrainTimeout: defaultDrainTimeout.String()}
	}
	if old == nil || old.Cluster != c.ClusterName || c.run.Destroying() {
		return nil
	}
	var under pulumi.Resource = c
	settings := fleet.Settings{DrainTimeout: old.DrainTimeout}
	if pool, kept := r.declared.Load(old.Pool); kept {
		under, settings = pool.(*NodePool), pool.(*NodePool).settings
	}
	retired := slices.DeleteFunc(old.Groups, func(group string) bool { return slices.Contains(settings.Groups, group) })
	timeout, err := time.ParseDuration(settings.DrainTimeout)
	if err != nil {
		return err
	}

	r.shrinking.Lock()
	defer r.shrinking.Unlock()
	if r.failure != nil {
		return fmt.Errorf("not tried, as an earlier drain on %s failed", c.name)
	}
	ctx := c.run.Context.Context()
	r.failure = r.withMachines(under, timeout, func(machines fleet.Pool) error {
		if c.run.DryRun() {
			return machines.ForeseeShrink(ctx, settings, retired)
		}
		return machines.Shrink(ctx, settings, retired)
	})
	return r.failure
}
