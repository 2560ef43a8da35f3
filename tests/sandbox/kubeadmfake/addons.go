package kubeadmfake

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/tests/sandbox/kube"
	"github.com/shoal-iac/shoal/tests/sandbox/vcenter"
)

// addons stands in for the CNI, the cloud provider and the CSI driver, each once it runs and can sign in.
func (c *Cluster) addons(ctx context.Context) error {
	if !c.Running("cilium") || !c.Running("vsphere-cpi") {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range c.machines {
		if one.initialised {
			continue
		}
		if err := c.providerSignsIn(ctx); err != nil {
			return err
		}
		one.node.NotReady, one.node.ProviderID = false, one.providerID
		if err := c.UpdateNode(ctx, one.node); err != nil {
			return err
		}
		one.initialised = true
	}
	if c.driverRuns {
		return nil
	}
	const namespace = "vmware-system-csi"
	controller, err := c.Client().AppsV1().Deployments(namespace).Get(ctx, "vsphere-csi-controller", metav1.GetOptions{})
	if err != nil || controller.Status.ReadyReplicas == 0 {
		return err
	}
	secret, err := c.Client().CoreV1().Secrets(namespace).Get(ctx, "vsphere-config-secret", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !strings.Contains(string(secret.Data["csi-vsphere.conf"]), fmt.Sprintf("\npassword = %q\n", vcenter.Password)) {
		return errors.New("the CSI driver has the wrong password")
	}
	c.driverRuns = true
	c.SetCSIDriver(true)
	return nil
}

func (c *Cluster) providerSignsIn(ctx context.Context) error {
	mounted, err := c.Client().CoreV1().ConfigMaps(system).Get(ctx, "cloud-config", metav1.GetOptions{})
	if err != nil {
		return err
	}
	var config struct {
		Global struct{ Server, SecretName, SecretNamespace string }
	}
	if err := yaml.Unmarshal([]byte(mounted.Data["vsphere.conf"]), &config); err != nil {
		return err
	}
	secret, err := c.Client().CoreV1().Secrets(config.Global.SecretNamespace).Get(ctx, config.Global.SecretName, metav1.GetOptions{})
	if err == nil && string(secret.Data[config.Global.Server+".password"]) != vcenter.Password {
		return errors.New("the cloud provider has the wrong password")
	}
	return err
}

// Volumes has the size in GiB of each volume, by its ID.
func (c *Cluster) Volumes() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.volumes)
}

// FailPolicy has no datastore meet a storage policy. The driver then makes no volume, and the claim stays pending.
func (c *Cluster) FailPolicy(name string) { c.unmetPolicies.Store(name, true) }

// CreateVolume is part of kube.Cloud.
func (c *Cluster) CreateVolume(ctx context.Context, volume kube.Volume) (string, error) {
	policy := volume.Parameters["storagepolicyname"]
	if _, unmet := c.unmetPolicies.Load(policy); unmet {
		return "", fmt.Errorf("no compatible datastore found for the storage policy %q", policy)
	}
	id := rand.Text()
	return id, c.ResizeVolume(ctx, id, volume.GiB)
}

// ResizeVolume is part of kube.Cloud.
func (c *Cluster) ResizeVolume(_ context.Context, id string, gib int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.volumes[id] = gib
	return nil
}

// DeleteVolume is part of kube.Cloud.
func (c *Cluster) DeleteVolume(_ context.Context, id string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.volumes, id)
	return nil
}

// EnsureLoadBalancer stands in for one that the user runs.
func (*Cluster) EnsureLoadBalancer(context.Context, *corev1.Service) (string, error) {
	return "192.0.2.200", nil
}

// DeleteLoadBalancer is part of kube.Cloud.
func (*Cluster) DeleteLoadBalancer(context.Context, *corev1.Service) error { return nil }
