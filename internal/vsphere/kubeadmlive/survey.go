package kubeadmlive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
)

// Survey is a cluster at one moment.
type Survey struct {
	// Minors are those that API servers run, such as "1.34", the newest first.
	Minors []string
	// PodCIDR and ServiceCIDR are empty if the cluster does not say.
	PodCIDR, ServiceCIDR string

	nodes []corev1.Node
}

// Survey reads what a new machine must agree with.
func (c Cluster) Survey(ctx context.Context) (Survey, error) {
	nodes, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return Survey{}, err
	}
	survey := Survey{nodes: nodes.Items}
	return survey, errors.Join(survey.readMinors(ctx, c), survey.readRanges(ctx, c))
}

// readMinors goes by the API servers, because `kubeadm upgrade` moves them before any kubelet. One that
// has never started has written nothing, and so does not count.
func (s *Survey) readMinors(ctx context.Context, c Cluster) error {
	servers, err := c.CoreV1().Pods(system).List(ctx, metav1.ListOptions{LabelSelector: "component=kube-apiserver", FieldSelector: "status.phase=Running"})
	if err != nil {
		return err
	}
	var minors []int
	for _, pod := range servers.Items {
		if _, tag := versions.SplitImage(pod.Spec.Containers[0].Image); versions.Minor(tag) > 0 {
			minors = append(minors, versions.Minor(tag))
		}
	}
	slices.Sort(minors)
	for _, minor := range slices.Backward(slices.Compact(minors)) {
		s.Minors = append(s.Minors, fmt.Sprint("1.", minor))
	}
	return nil
}

func (s *Survey) readRanges(ctx context.Context, c Cluster) error {
	stored, err := c.CoreV1().ConfigMaps(system).Get(ctx, configName, metav1.GetOptions{})
	if err != nil {
		return kubeapi.IgnoreGone(err)
	}
	var config struct {
		Networking struct{ PodSubnet, ServiceSubnet string }
	}
	_ = yaml.Unmarshal([]byte(stored.Data[configKey]), &config) // SetRelease says how to mend one that cannot be read.
	s.PodCIDR, s.ServiceCIDR = config.Networking.PodSubnet, config.Networking.ServiceSubnet
	return nil
}

// IsStranger reports whether the Node of that name is another machine's. uuid is that of Shoal's VM
// of that name, and is empty if there is none.
//
// A Node that Shoal has let in is never a stranger. Nor is one that the VM may just have registered,
// of which the cloud provider has yet to say whose it is.
func (s Survey) IsStranger(name, uuid string) bool {
	return slices.ContainsFunc(s.nodes, func(node corev1.Node) bool {
		if node.Name != name || kubeapi.Marked(node) {
			return false
		}
		return uuid == "" || node.Spec.ProviderID != "" && !strings.EqualFold(node.Spec.ProviderID, "vsphere://"+uuid)
	})
}

// Holders names the nodes that report an address.
func (s Survey) Holders(address string) []string {
	var names []string
	for _, node := range s.nodes {
		if slices.ContainsFunc(node.Status.Addresses, func(one corev1.NodeAddress) bool { return one.Address == address }) {
			names = append(names, node.Name)
		}
	}
	return names
}

// Members names the control plane's nodes.
func (s Survey) Members() []string {
	var names []string
	for _, node := range s.nodes {
		if metav1.HasLabel(node.ObjectMeta, controlPlaneLabel) {
			names = append(names, node.Name)
		}
	}
	return names
}
