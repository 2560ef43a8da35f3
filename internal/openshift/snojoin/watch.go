// Package snojoin lets workers into an OpenShift cluster that is not Shoal's, and takes them out again.
package snojoin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/retire"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/openshift/snocluster"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// Claim is the input of a worker's <worker>/node step, which makes a Node of that name Shoal's.
// The step precedes the worker's VM, and so is deleted after it.
type Claim struct {
	// Join is the name of the component.
	Join string `json:"snoJoin"`
	Node string `json:"node"`
	// Existing hosts have no VM whose deletion would drain them.
	Existing bool `json:"existing,omitempty"`
}

// Access is the secret input of a component's <name>/access step, which outlives its workers.
type Access struct {
	Kubeconfig   string        `json:"kubeconfig"`
	DrainTimeout time.Duration `json:"drainTimeout"`
}

const joinType = "shoal:openshift:SnoWorkerJoin"

// admitted is the input of the <worker>/joined step of an existing host that has joined.
const admitted = "admitted"

// HostState is the input of an existing host's joined step.
func HostState(booted bool) string {
	if booted {
		return admitted
	}
	return "pending"
}

// Admitted reports whether an existing host joined in an earlier update.
func Admitted(state step.State, worker string) bool {
	return state[step.Type][worker+"/joined"]["input"] == admitted
}

// Watch sees every worker that is deleted, also when its component has left the program.
type Watch struct {
	run      *step.Run
	declared sync.Map // of pulumi.StringOutput that holds an Access, by the component's name
	// queues are by the address of the API, because two components can have workers in one cluster.
	queues sync.Map // of *retire.Queue
}

// WatchOf gives the run's Watch, and starts it on the first call.
func WatchOf(run *step.Run) *Watch {
	return step.Shared(run, func() *Watch {
		watch := &Watch{run: run.Within(joinType)}
		run.OnDelete(watch.beforeDelete, joinType)
		return watch
	})
}

// Use has the workers of a component that is still declared leave with its current Access, as JSON.
func (w *Watch) Use(join string, access pulumi.StringOutput) { w.declared.Store(join, access) }

func (w *Watch) beforeDelete(args *pulumi.ResourceHookArgs) error {
	var claim *Claim
	var err error
	worker, isVM := strings.CutSuffix(args.Name, "/vm")
	if isVM = isVM && args.Type == vspheresdk.VirtualMachineType; isVM {
		claim, err = step.LastInput[Claim](w.run.State, worker+"/node")
	} else if strings.HasSuffix(args.Name, "/node") {
		claim, err = step.OldInput[Claim](args)
	}
	if claim == nil {
		return err
	}
	return w.remove(*claim, isVM)
}

// remove drains a worker before its VM goes, and deletes its node before its claim goes.
// An existing host has no VM, so its claim does both.
func (w *Watch) remove(claim Claim, isVM bool) error {
	queue := &retire.Queue{Run: w.run, Cluster: claim.Join, DrainsOnDestroy: true}
	access, err := w.access(w.run.Lifetime(), claim.Join)
	if err != nil {
		return queue.WarnInPreview(nil, err)
	}
	client, err := kubeapi.Connect(access.Kubeconfig)
	if err != nil {
		return queue.WarnInPreview(nil, err)
	}
	shared, _ := w.queues.LoadOrStore(client.Config.Host, queue)
	return shared.(*retire.Queue).Remove(retire.Removal{
		Kube: func() (*kubeapi.Client, error) { return client, nil }, Timeout: access.DrainTimeout,
		Nodes: func(ctx context.Context, _ drain.Drainer) ([]corev1.Node, error) {
			if !isVM && !claim.Existing {
				return nil, nil
			}
			return client.Named(ctx, claim.Node)
		},
		CleanUp: func(ctx context.Context, _ drain.Drainer, drained []corev1.Node) error {
			if isVM {
				return nil
			}
			if len(drained) > 0 {
				w.run.Warnings(nil)(claim.Node + " has left the cluster; shut the host down, or it registers again when its kubelet restarts")
			}
			return DeleteNode(ctx, client, claim.Node)
		},
	})
}

func (w *Watch) access(ctx context.Context, join string) (Access, error) {
	if current, declared := w.declared.Load(join); declared {
		if text, known, err := step.Await[string](ctx, current.(pulumi.StringOutput)); known && err == nil {
			return plain.Decode[Access](text)
		}
	}
	last, err := step.LastInput[Access](w.run.State, join+"/access")
	if last == nil {
		return Access{}, cmp.Or(err, fmt.Errorf("the state has no kubeconfig for %s", join))
	}
	return *last, nil
}

// DeleteNode forgets a worker whose machine is gone.
func DeleteNode(ctx context.Context, client *kubeapi.Client, name string) error {
	nodes, err := client.Named(ctx, name)
	if err != nil || len(nodes) == 0 {
		return err
	}
	if snocluster.IsControlPlane(nodes[0]) {
		return fmt.Errorf("%s is a control-plane node, which Shoal never deletes; check the kubeconfig", name)
	}
	return kubeapi.IgnoreGone(client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
}
