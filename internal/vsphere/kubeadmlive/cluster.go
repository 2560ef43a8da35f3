// Package kubeadmlive does to a running kubeadm cluster what replacing its machines needs.
package kubeadmlive

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/vsphere/kubeadm"
)

const (
	system            = metav1.NamespaceSystem
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
	// kubeadm keeps the cluster's settings in this ConfigMap, under this key.
	configName, configKey = "kubeadm-config", "ClusterConfiguration"
	// tokenLifetime covers a slow clone and a boot.
	tokenLifetime = time.Hour
)

// Cluster is a running cluster. Each method may be called again after an error.
type Cluster struct{ *kubeapi.Client }

// Admit makes a token valid for the next hour.
func (c Cluster) Admit(ctx context.Context, token kubeadm.Token) error {
	secret := applycorev1.Secret(secretOf(token), system).WithType(corev1.SecretTypeBootstrapToken).WithData(map[string][]byte{
		"token-id": []byte(token.ID), "token-secret": []byte(token.Secret),
		"expiration":                     []byte(time.Now().Add(tokenLifetime).UTC().Format(time.RFC3339)),
		"usage-bootstrap-authentication": []byte("true"), "usage-bootstrap-signing": []byte("true"),
		"auth-extra-groups": []byte("system:bootstrappers:kubeadm:default-node-token"),
	})
	_, err := c.CoreV1().Secrets(system).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "shoal", Force: true})
	return err
}

// Revoke ends a token's life early.
func (c Cluster) Revoke(ctx context.Context, token kubeadm.Token) error {
	return kubeapi.IgnoreGone(c.CoreV1().Secrets(system).Delete(ctx, secretOf(token), metav1.DeleteOptions{}))
}

func secretOf(token kubeadm.Token) string { return "bootstrap-token-" + token.ID }

// Joined says why a machine cannot yet be counted on, or is nil. A control-plane node need not be
// Ready, as the network comes after it.
func (c Cluster) Joined(ctx context.Context, name, release string, role kubeadm.Role) error {
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	// Builds may add "+vendor".
	if runs, _, _ := strings.Cut(node.Status.NodeInfo.KubeletVersion, "+"); runs != release {
		return wait.Permanent(fmt.Errorf("%s runs Kubernetes %s, and its template should have %s; correct the template's name or templateVersion", name, runs, release))
	}
	if role == kubeadm.Worker {
		if !kubeapi.Ready(*node) || node.Spec.ProviderID == "" {
			return fmt.Errorf("%s has registered, and waits for the CNI or for the vSphere cloud provider", name)
		}
		return nil
	}
	// kubeadm sets the label last.
	if _, marked := node.Labels[controlPlaneLabel]; !marked {
		return fmt.Errorf("%s has yet to join the control plane", name)
	}
	if err := c.serving(ctx, "etcd", name); err != nil {
		return err
	}
	return c.serving(ctx, "kube-apiserver", name)
}

// serving goes by a static pod's mirror.
func (c Cluster) serving(ctx context.Context, program, node string) error {
	pod, err := c.CoreV1().Pods(system).Get(ctx, program+"-"+node, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if kubeapi.PodReady(*pod) {
		return nil
	}
	return fmt.Errorf("%s on %s is not ready", program, node)
}

// Forget deletes a drained node and the pods that are left on it. Kubernetes collects those only a minute later, and
// until then a successor of the same name would seem to serve. The node goes first, or its kubelet would mirror them again.
func (c Cluster) Forget(ctx context.Context, name string) error {
	if err := kubeapi.IgnoreGone(c.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})); err != nil {
		return err
	}
	return c.deletePodsOn(ctx, name)
}

// SetRelease sets the version that members start their control plane with when they join.
func (c Cluster) SetRelease(ctx context.Context, release string) error {
	return c.editConfig(ctx, func(config map[string]any) error {
		config["kubernetesVersion"] = release
		return nil
	})
}

// SetDNSName puts a name in place of the last one, in the certificates of members that join. Either may be empty.
func (c Cluster) SetDNSName(ctx context.Context, last, name string) error {
	return c.editConfig(ctx, func(config map[string]any) error {
		all, _ := plain.At(config, "apiServer", "certSANs").([]any)
		kept := slices.DeleteFunc(slices.Clone(all), func(one any) bool { return one == last && one != name })
		if name != "" && !slices.Contains(kept, any(name)) {
			kept = append(kept, name)
		}
		if slices.Equal(all, kept) {
			return nil
		}
		return unstructured.SetNestedSlice(config, kept, "apiServer", "certSANs")
	})
}

// editConfig is untyped, so that whatever else is in kubeadm's settings stays.
func (c Cluster) editConfig(ctx context.Context, edit func(config map[string]any) error) error {
	stored, err := c.CoreV1().ConfigMaps(system).Get(ctx, configName, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var config map[string]any
	if err := yaml.Unmarshal([]byte(stored.Data[configKey]), &config); err != nil || config == nil {
		return wait.Permanent(fmt.Errorf("the ConfigMap %s/%s has no readable %s; restore it", system, configName, configKey))
	}
	before := plain.JSON(config)
	if err := edit(config); err != nil || plain.JSON(config) == before {
		return err
	}
	encoded, err := yaml.Marshal(config)
	if err != nil {
		return err
	}
	stored.Data[configKey] = string(encoded)
	_, err = c.CoreV1().ConfigMaps(system).Update(ctx, stored, metav1.UpdateOptions{})
	return err
}

// UpgradeProxy moves kube-proxy to the release, which only `kubeadm upgrade` would otherwise do.
func (c Cluster) UpgradeProxy(ctx context.Context, release string) error {
	proxy, err := c.AppsV1().DaemonSets(system).Get(ctx, "kube-proxy", metav1.GetOptions{})
	if err != nil {
		return err
	}
	image := &proxy.Spec.Template.Spec.Containers[0].Image
	if strings.HasSuffix(*image, ":"+release) {
		return nil
	}
	untagged, _ := versions.SplitImage(*image)
	*image = untagged + ":" + release
	_, err = c.AppsV1().DaemonSets(system).Update(ctx, proxy, metav1.UpdateOptions{})
	return err
}

// Detached says which volume a drained node still holds, or is nil. Its VM would take that disk with it.
func (c Cluster) Detached(ctx context.Context, node string) error {
	attachments, err := c.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, attachment := range attachments.Items {
		if attachment.Spec.NodeName == node {
			return fmt.Errorf("%s still has a volume, through the VolumeAttachment %s", node, attachment.Name)
		}
	}
	return nil
}
