package awsfake

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/tests/sandbox/kube"
)

// kubeletConfig is the part of a NodeConfig that shows on a Node, or keeps it from registering.
type kubeletConfig struct {
	kube.KubeletSettings
	MaxPods               int64               `json:"maxPods"`
	KubeReserved          corev1.ResourceList `json:"kubeReserved"`
	SystemReserved        corev1.ResourceList `json:"systemReserved"`
	TopologyManagerPolicy string              `json:"topologyManagerPolicy"`
}

func (k kubeletConfig) problem() string {
	if !slices.Contains([]string{"", "none", "static"}, k.CPUManagerPolicy) {
		return fmt.Sprintf("unknown CPU manager policy %q", k.CPUManagerPolicy)
	}
	if !slices.Contains([]string{"", "none", "best-effort", "restricted", "single-numa-node"}, k.TopologyManagerPolicy) {
		return fmt.Sprintf("unknown topology manager policy %q", k.TopologyManagerPolicy)
	}
	return ""
}

func parseUserData(encoded string) (kubeletConfig, error) {
	if encoded == "" {
		return kubeletConfig{}, nil
	}
	config, err := mergeNodeConfigs(encoded)
	if err != nil {
		return config, invalid("User data was not in the MIME multipart format, or holds a bad NodeConfig: %v", err)
	}
	return config, nil
}

// mergeNodeConfigs lets later parts win, as nodeadm does.
func mergeNodeConfigs(encoded string) (kubeletConfig, error) {
	var merged struct {
		APIVersion, Kind string
		Spec             struct {
			Kubelet struct{ Config kubeletConfig }
		}
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return kubeletConfig{}, err
	}
	message, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return kubeletConfig{}, err
	}
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if err != nil {
		return kubeletConfig{}, err
	}
	parts := multipart.NewReader(message.Body, parameters["boundary"])
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return merged.Spec.Kubelet.Config, nil
		}
		if err != nil {
			return kubeletConfig{}, err
		}
		if kind, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type")); kind != "application/node.eks.aws" {
			continue
		}
		body, err := io.ReadAll(part)
		if err == nil {
			err = yaml.Unmarshal(body, &merged)
		}
		if err != nil {
			return kubeletConfig{}, err
		}
		if merged.APIVersion != "node.eks.aws/v1alpha1" || merged.Kind != "NodeConfig" {
			return kubeletConfig{}, fmt.Errorf("%s %s is not a NodeConfig", merged.APIVersion, merged.Kind)
		}
	}
}
