// Package nodeadm writes the user data of AL2023 nodes.
//
// Any change in these bytes replaces every running node, so golden files hold them.
package nodeadm

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/rules/kubeletconfig"
	"github.com/shoal-iac/shoal/internal/site/hosttuning"
)

// LocalDiskDir is where nodeadm mounts each local disk.
const LocalDiskDir = "/mnt/k8s-disks"

const boundary = "shoal-user-data"

type nodeConfig struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Kubelet struct {
			Config kubeletconfig.File `json:"config,omitzero"`
		} `json:"kubelet,omitzero"`
		Containerd struct {
			BaseRuntimeSpec struct {
				Process struct {
					Rlimits []rlimit `json:"rlimits"`
				} `json:"process"`
			} `json:"baseRuntimeSpec"`
		} `json:"containerd,omitzero"`
		Instance struct {
			LocalStorage struct {
				Strategy string `json:"strategy"`
			} `json:"localStorage"`
		} `json:"instance,omitzero"`
	} `json:"spec"`
}

type rlimit struct {
	Type string `json:"type"`
	Soft int    `json:"soft"`
	Hard int    `json:"hard"`
}

// UserData is a MIME document, to which EKS adds the part that names the cluster.
func UserData(machine nodespec.Machine, localDisks bool) (string, error) {
	config, err := yaml.Marshal(configFor(machine, localDisks))
	if err != nil {
		return "", err
	}
	var document bytes.Buffer
	fmt.Fprintf(&document, "MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=%q\r\n\r\n", boundary)
	writer := multipart.NewWriter(&document)
	if err := writer.SetBoundary(boundary); err != nil {
		return "", err
	}
	for _, part := range [][2]string{{"application/node.eks.aws", string(config)}, {"text/x-shellscript", hostScript(machine)}} {
		if part[1] == "" {
			continue
		}
		body, err := writer.CreatePart(textproto.MIMEHeader{"Content-Type": {part[0]}})
		if err != nil {
			return "", err
		}
		if _, err := body.Write([]byte(part[1])); err != nil {
			return "", err
		}
	}
	err = writer.Close()
	return document.String(), err
}

func configFor(machine nodespec.Machine, localDisks bool) nodeConfig {
	config := nodeConfig{APIVersion: "node.eks.aws/v1alpha1", Kind: "NodeConfig"}
	config.Spec.Kubelet.Config = kubeletconfig.ForFile(machine.Kubelet)
	if machine.Tuning == "tidb" {
		config.Spec.Containerd.BaseRuntimeSpec.Process.Rlimits = []rlimit{{"RLIMIT_NOFILE", hosttuning.OpenFiles, hosttuning.OpenFiles}}
	}
	if localDisks {
		config.Spec.Instance.LocalStorage.Strategy = "Mount"
	}
	return config
}

// hostScript sets what NodeConfig has no field for. It runs once, so it leaves files that the
// system reads again at each boot.
func hostScript(machine nodespec.Machine) string {
	sysctls, tuned := hosttuning.Sysctls(machine), machine.Tuning == "tidb"
	if len(sysctls) == 0 {
		return ""
	}
	var script strings.Builder
	// A quoted here-document expands nothing, and validation keeps each value to one line.
	script.WriteString("#!/bin/bash\nset -euo pipefail\ncat > /etc/sysctl.d/99-shoal.conf <<'END'\n")
	for _, key := range plain.Keys(sysctls) {
		fmt.Fprintf(&script, "%s = %s\n", key, sysctls[key])
	}
	script.WriteString("END\n")
	if tuned {
		script.WriteString("echo 'w /sys/kernel/mm/transparent_hugepage/enabled - - - - never' > /etc/tmpfiles.d/shoal.conf\n")
		script.WriteString("systemd-tmpfiles --create /etc/tmpfiles.d/shoal.conf\n")
	}
	script.WriteString("sysctl -p /etc/sysctl.d/99-shoal.conf\n")
	return script.String()
}

// Encoded is UserData as a launch template takes it.
func Encoded(machine nodespec.Machine, localDisks bool) (string, error) {
	document, err := UserData(machine, localDisks)
	return base64.StdEncoding.EncodeToString([]byte(document)), err
}
