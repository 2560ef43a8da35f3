// Package cloudconfig writes the configuration of the vSphere cloud provider and CSI driver.
package cloudconfig

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// CSINamespace is where the driver's manifest puts it.
const CSINamespace = "vmware-system-csi"

const providerSecret = "vsphere-cloud-secret"

// Access is how a cluster's own programs reach vCenter.
type Access struct {
	vspherespec.VCenter
	Datacenter, Thumbprint string
	// ClusterID tells this cluster's volumes from others'.
	ClusterID string
	// VIP is on one node or another, and is no node's own address.
	VIP string
}

type providerVCenter struct {
	Server          string   `json:"server"`
	Port            int      `json:"port"`
	Datacenters     []string `json:"datacenters"`
	InsecureFlag    bool     `json:"insecureFlag"`
	Thumbprint      string   `json:"thumbprint,omitempty"`
	SecretName      string   `json:"secretName"`
	SecretNamespace string   `json:"secretNamespace"`
}

// ProviderConfig is the ConfigMap that the chart mounts when it writes none itself. Its own would
// turn verification off, and has no setting for the port.
func (a Access) ProviderConfig() corev1.ConfigMap {
	var config struct {
		Global  providerVCenter            `json:"global"`
		VCenter map[string]providerVCenter `json:"vcenter"`
		Nodes   struct {
			NotInternal string `json:"excludeInternalNetworkSubnetCidr"`
			NotExternal string `json:"excludeExternalNetworkSubnetCidr"`
		} `json:"nodes,omitzero"`
	}
	host, port := a.HostPort()
	config.Global = providerVCenter{host, port, []string{a.Datacenter}, a.Insecure, a.Thumbprint, providerSecret, metav1.NamespaceSystem}
	config.VCenter = map[string]providerVCenter{host: config.Global}
	if a.VIP != "" {
		config.Nodes.NotInternal, config.Nodes.NotExternal = a.VIP+"/32", a.VIP+"/32"
	}
	return corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: "cloud-config", Namespace: metav1.NamespaceSystem},
		Data:       map[string]string{"vsphere.conf": plain.JSON(config)},
	}
}

// Secret is one that holds the password.
type Secret struct {
	Object corev1.Secret
	Data   func(password string) map[string]string
}

func secret(namespace, name string, data func(string) map[string]string) Secret {
	return Secret{corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
	}, data}
}

// ProviderSecret is the cloud provider's.
func (a Access) ProviderSecret() Secret {
	host, _ := a.HostPort()
	return secret(metav1.NamespaceSystem, providerSecret, func(password string) map[string]string {
		return map[string]string{host + ".username": a.User, host + ".password": password}
	})
}

// quoted is a value in the driver's dialect of INI, which is Git's.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(text) + `"`
}

// CSISecret is the driver's whole configuration.
func (a Access) CSISecret() Secret {
	const config = "[Global]\ncluster-id = %s\nthumbprint = %s\n\n[VirtualCenter %s]\nport = \"%d\"\ninsecure-flag = \"%t\"\ndatacenters = %s\nuser = %s\npassword = %s\n"
	host, port := a.HostPort()
	return secret(CSINamespace, "vsphere-config-secret", func(password string) map[string]string {
		return map[string]string{"csi-vsphere.conf": fmt.Sprintf(config,
			quoted(a.ClusterID), quoted(a.Thumbprint), quoted(host), port, a.Insecure, quoted(a.Datacenter), quoted(a.User), quoted(password))}
	})
}
