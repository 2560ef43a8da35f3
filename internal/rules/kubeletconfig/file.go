package kubeletconfig

import "github.com/shoal-iac/shoal/components/nodespec"

// File is the settings in a KubeletConfiguration, which Shoal writes on EKS and vSphere.
//
// It is part of the boot data. A field that is written when unset would replace running nodes, and so would another order.
type File struct {
	CPUManagerPolicy     string   `json:"cpuManagerPolicy,omitempty"`
	CPUCFSQuota          *bool    `json:"cpuCFSQuota,omitempty"`
	PodPidsLimit         *int     `json:"podPidsLimit,omitempty"`
	MaxPods              *int     `json:"maxPods,omitempty"`
	AllowedUnsafeSysctls []string `json:"allowedUnsafeSysctls,omitempty"`
}

// ForFile has only what the settings set.
func ForFile(k nodespec.Kubelet) File {
	// The fields go unnamed, so that a new one does not compile without its value.
	return File{k.CPUManagerPolicy, k.CPUCFSQuota, k.PodPidsLimit, k.MaxPods, k.AllowedUnsafeSysctls}
}
