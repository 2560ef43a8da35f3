package gcp

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi-gcp/sdk/v7/go/gcp/container"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// kubeletConfig gives the provider each setting under its own name. Validation has refused the keys that GKE lacks.
// A key that the provider has no field for is an error, and is never dropped.
func kubeletConfig(settings nodespec.Kubelet) (container.NodePoolNodeConfigKubeletConfigPtrInput, error) {
	settings.MaxPods = nil // It is an argument of the node pool itself.
	decoder := json.NewDecoder(strings.NewReader(plain.JSON(settings)))
	decoder.DisallowUnknownFields()
	var config container.NodePoolNodeConfigKubeletConfig
	if err := decoder.Decode(&config); err != nil {
		return nil, fmt.Errorf("kubelet: this version of the Google provider cannot set one of the keys (%w); remove it", err)
	}
	return pulumi.ToOutput(config).(container.NodePoolNodeConfigKubeletConfigOutput), nil
}
