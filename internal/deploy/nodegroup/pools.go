package nodegroup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

const surveyTimeout = 15 * time.Second

// Cluster is a control plane, as its registry needs it.
type Cluster[C Cloud] struct {
	Component       pulumi.Resource
	Name, CloudName string
	Kube            kubeapi.Connection
	Cloud           func() (C, error)
	// ClusterInput and GroupInput are the inputs of a group's resource that name its cluster and itself.
	ClusterInput, GroupInput resource.PropertyKey
}

// Registry lets a control plane drain the pools that the program has changed or dropped.
// A cluster that is itself dropped has none, so its teardown waits for no budget.
type Registry[C Cloud] struct {
	run     *step.Run
	cluster Cluster[C]

	declared sync.Map // of declaration, by the pool's name
	// shrinking is held for a whole drain: two at once would move pods to each other's nodes.
	shrinking sync.Mutex
	failure   error
}

type declaration struct {
	pool pulumi.Resource
	plan Plan
}

// outline is the input of a pool's shape step. The step's name hashes the pool's groups and size,
// so an edit to those deletes the old step. Deletions come last in an update, after pods have
// moved and stores have left, and that is when a pool may shrink.
type outline struct {
	Cluster      string   `json:"cluster"`
	Pool         string   `json:"pool"`
	Groups       []string `json:"groups"`
	DrainTimeout string   `json:"drainTimeout"`
}

// NewRegistry starts to watch deletions. The resources of the cluster's groups must bind the run's DeleteHook.
func NewRegistry[C Cloud](run *step.Run, cluster Cluster[C]) *Registry[C] {
	registry := &Registry[C]{run: run, cluster: cluster}
	run.OnDelete(registry.beforeDelete)
	return registry
}

// Surveyor reads the cluster's groups at most once. It gives the zero S if the cloud cannot be
// asked, which must not stop a destroy or work on another site.
func Surveyor[C Cloud, S any](r *Registry[C], read func(C, context.Context) (S, error)) func() S {
	return sync.OnceValue(func() (none S) {
		ctx, cancel := context.WithTimeout(r.run.Context.Context(), surveyTimeout)
		defer cancel()
		var survey S
		cloud, err := r.cluster.Cloud()
		if err == nil {
			survey, err = read(cloud, ctx)
		}
		if err != nil {
			r.run.Warnings(nil)(fmt.Sprintf("could not check the pools of %s for drift: %v", r.cluster.Name, err))
			return none
		}
		return survey
	})
}

// Declare adds a pool's shape step. More repairs make the pool shrink again.
func (r *Registry[C]) Declare(pool pulumi.Resource, name string, plan Plan, repairs int, opts ...pulumi.ResourceOption) error {
	r.declared.Store(name, declaration{pool, plan})
	_, err := step.New(r.run, name+"/shape-"+names.Hash(plan.Groups, plan.Shape, repairs), step.Work[outline]{
		Input: outline{r.cluster.CloudName, name, plan.Groups, plan.DrainTimeout},
	}, append(opts, pulumi.Parent(pool))...)
	return err
}

// With runs work that only warns in a preview, where being unable to is a warning too.
func (r *Registry[C]) With(under pulumi.Resource, timeout time.Duration, work func(C, Pool) error) error {
	err := r.with(under, timeout, work)
	if err == nil || !r.run.DryRun() {
		return err
	}
	if !errors.Is(err, kubeapi.ErrNoCluster) {
		r.run.Warnings(under)(fmt.Sprintf("could not check the disruption budgets: %v", err))
	}
	return nil
}

func (r *Registry[C]) with(under pulumi.Resource, timeout time.Duration, work func(C, Pool) error) error {
	client, err := r.cluster.Kube()
	if err != nil {
		return err
	}
	cloud, err := r.cluster.Cloud()
	if err != nil {
		return err
	}
	return work(cloud, Pool{cloud, drain.Drainer{
		Client: client, Custom: client.Custom, Timeout: timeout, Progress: r.run.Progress(under), Warn: r.run.Warnings(under),
	}})
}

// BeforeRoll prepares a group for the cloud's own roll, which evicts within budgets but knows
// nothing of TiKV. hold is how long the roll can take.
func (r *Registry[C]) BeforeRoll(under pulumi.Resource, timeout, hold time.Duration, group *pulumi.ResourceHookArgs) error {
	ctx := r.run.Context.Context()
	return r.With(under, timeout, func(_ C, pool Pool) error {
		nodes, err := pool.Nodes(ctx, step.Text(group.OldInputs, r.cluster.GroupInput))
		if err != nil {
			return err
		}
		if r.run.DryRun() {
			return pool.Foresee(ctx, nodes)
		}
		return pool.HandOverLeaders(ctx, nodes, hold)
	})
}

func (r *Registry[C]) beforeDelete(args *pulumi.ResourceHookArgs) error {
	old := step.OldInput[outline](args)
	// A group whose pool never got as far as a shape step may still have been given pods.
	if group := step.Text(args.OldInputs, r.cluster.GroupInput); group != "" && !r.run.DryRun() {
		old = &outline{Cluster: step.Text(args.OldInputs, r.cluster.ClusterInput), Groups: []string{group}, DrainTimeout: DefaultDrainTimeout.String()}
	}
	if old == nil || old.Cluster != r.cluster.CloudName || r.run.Destroying() {
		return nil
	}
	now := declaration{r.cluster.Component, Plan{DrainTimeout: old.DrainTimeout}}
	if kept, isKept := r.declared.Load(old.Pool); isKept {
		now = kept.(declaration)
	}
	retired := slices.DeleteFunc(old.Groups, func(group string) bool { return slices.Contains(now.plan.Groups, group) })
	timeout, err := time.ParseDuration(now.plan.DrainTimeout)
	if err != nil {
		return err
	}

	r.shrinking.Lock()
	defer r.shrinking.Unlock()
	if r.failure != nil {
		return fmt.Errorf("not tried, as an earlier drain on %s failed", r.cluster.Name)
	}
	ctx := r.run.Context.Context()
	r.failure = r.With(now.pool, timeout, func(_ C, pool Pool) error {
		if r.run.DryRun() {
			return pool.ForeseeShrink(ctx, now.plan, retired)
		}
		return pool.Shrink(ctx, now.plan, retired)
	})
	return r.failure
}
