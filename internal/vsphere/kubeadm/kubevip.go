package kubeadm

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kubeVIP is the static pod that keeps the API's address on whichever member holds a lease.
func (n Node) kubeVIP() corev1.Pod {
	const mounted = "/etc/kubernetes/admin.conf"
	kubeconfig := mounted
	if n.Role == Founder {
		// admin.conf gets its rights through the address that kube-vip has yet to bring up.
		kubeconfig = "/etc/kubernetes/super-admin.conf"
	}
	return corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "kube-vip", Namespace: metav1.NamespaceSystem},
		Spec: corev1.PodSpec{
			HostNetwork: true,
			HostAliases: []corev1.HostAlias{{IP: "127.0.0.1", Hostnames: []string{"kubernetes"}}},
			Volumes: []corev1.Volume{{Name: "kubeconfig", VolumeSource: corev1.VolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: kubeconfig, Type: new(corev1.HostPathFile)},
			}}},
			Containers: []corev1.Container{{
				Name: "kube-vip", Image: n.Cluster.KubeVIPImage, Args: []string{"manager"},
				Env: []corev1.EnvVar{
					{Name: "address", Value: n.Cluster.Address}, {Name: "port", Value: strconv.Itoa(n.Cluster.Port)},
					{Name: "vip_arp", Value: "true"}, {Name: "vip_subnet", Value: "32"},
					{Name: "cp_enable", Value: "true"}, {Name: "cp_namespace", Value: metav1.NamespaceSystem},
					{Name: "vip_leaderelection", Value: "true"}, {Name: "vip_leaseduration", Value: "15"},
					{Name: "vip_renewdeadline", Value: "10"}, {Name: "vip_retryperiod", Value: "2"},
					{Name: "vip_nodename", Value: n.Name},
				},
				SecurityContext: &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}}},
				VolumeMounts:    []corev1.VolumeMount{{Name: "kubeconfig", MountPath: mounted, ReadOnly: true}},
			}},
		},
	}
}
