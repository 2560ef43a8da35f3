package vsphere

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/drain"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/vsphere/kubeadmlive"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// beforeDelete sees each VM that is removed or replaced. A cluster that is itself dropped has no
// handler, so its teardown waits for no budget.
func (c *ControlPlane) beforeDelete(args *pulumi.ResourceHookArgs) error {
	own := args.Type == vspheresdk.VirtualMachineType && step.Text(args.OldInputs, "folder") == c.args.Environment.folderPath
	if !own || !c.founded || c.run.Destroying() {
		return nil
	}
	owner, _, _ := strings.Cut(args.Name, slotSeparator)
	ctx, name := c.run.Context.Context(), step.Text(args.OldInputs, "name")
	if !c.run.DryRun() {
		return c.retire(ctx, owner, name)
	}
	if err := c.previewDrain(ctx, owner, name); err != nil {
		c.run.Warnings(c)(fmt.Sprintf("could not check the disruption budgets: %v", err))
	}
	return nil
}

func (c *ControlPlane) drainer(client *kubeapi.Client, owner string) drain.Drainer {
	timeout := c.args.DrainTimeout
	if own, declared := c.drainTimeouts.Load(owner); declared {
		timeout = own.(time.Duration)
	}
	return drain.Drainer{Client: client, Custom: client.Custom, Timeout: timeout, Progress: c.run.Progress(c), Warn: c.run.Warnings(c)}
}

func (c *ControlPlane) previewDrain(ctx context.Context, owner, name string) error {
	client, err := c.kube()
	if err != nil {
		return err
	}
	return c.drainer(client, owner).PreviewDrain(ctx, []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: name}}})
}

// retire takes a node out of the cluster, so that its VM can go. Two at once would move pods to each other.
func (c *ControlPlane) retire(ctx context.Context, owner, name string) error {
	c.retiring.Lock()
	defer c.retiring.Unlock()
	if c.failure != nil {
		return fmt.Errorf("not tried, as an earlier drain on %s failed", c.name)
	}
	if c.failure = c.leave(ctx, owner, name); c.failure != nil {
		return fmt.Errorf("%s was not deleted: %w", name, c.failure)
	}
	return nil
}

func (c *ControlPlane) leave(ctx context.Context, owner, name string) error {
	client, err := c.kube()
	if err != nil {
		return err
	}
	drainer, member := c.drainer(client, owner), owner == c.name
	var nodes []corev1.Node
	err = c.until(ctx, c, apiTimeout, func(ctx context.Context, live kubeadmlive.Cluster) (err error) {
		if nodes, err = live.Named(ctx, name); err != nil || !member {
			return err
		}
		return live.CanLose(ctx, name)
	})
	if err != nil {
		return err
	}
	if err := drainer.Drain(ctx, nodes); err != nil {
		return err
	}
	return c.until(ctx, c, max(drainer.Timeout, apiTimeout), func(ctx context.Context, live kubeadmlive.Cluster) error {
		if err := live.Detached(ctx, name); err != nil {
			return err
		}
		if member {
			if err := live.RemoveMember(ctx, name); err != nil {
				return err
			}
		}
		return kubeapi.IgnoreGone(live.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
	})
}
