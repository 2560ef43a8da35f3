package nodeadm

import (
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/testutil/golden"
)

var full = nodespec.Machine{
	Tuning: "tidb", Sysctls: map[string]string{"vm.swappiness": "1", "net.ipv4.tcp_rmem": "4096 87380 6291456"},
	Kubelet: nodespec.Kubelet{
		CPUManagerPolicy: "static", CPUCFSQuota: new(false), PodPidsLimit: new(4096), MaxPods: new(30), AllowedUnsafeSysctls: []string{"net.*"},
	},
}

func TestBytesNeverChange(t *testing.T) {
	for name, machine := range map[string]nodespec.Machine{"plain": {}, "tidb": {Tuning: "tidb"}, "full": full} {
		document, err := UserData(machine, name == "full")
		require.NoError(t, err)
		// Carriage returns are spelled out, so that no checkout can convert them.
		golden.Equal(t, "testdata/"+name+".golden", strings.ReplaceAll(document, "\r", `\r`), "every running node would be replaced")
	}
}

// parts reads the user data as a node does, by content type.
func parts(t *testing.T, machine nodespec.Machine) map[string]string {
	encoded, err := Encoded(machine, false)
	require.NoError(t, err)
	message, err := mail.ReadMessage(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	require.NoError(t, err)
	kind, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	require.NoError(t, err)
	require.Equal(t, "multipart/mixed", kind)
	all := map[string]string{}
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := reader.NextPart()
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		body, err := io.ReadAll(part)
		require.NoError(t, err)
		all[part.Header.Get("Content-Type")] = string(body)
	}
}

func TestSettingsReachTheNode(t *testing.T) {
	all := parts(t, full)
	var config map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(all["application/node.eks.aws"]), &config))
	assert.JSONEq(t, `{"cpuManagerPolicy": "static", "cpuCFSQuota": false, "podPidsLimit": 4096, "maxPods": 30, "allowedUnsafeSysctls": ["net.*"]}`,
		plain.JSON(plain.At(config, "spec", "kubelet", "config")))
	assert.Contains(t, all["text/x-shellscript"], "\nvm.swappiness = 1\n", "the user's value wins over the tuning")
	assert.NotContains(t, parts(t, nodespec.Machine{}), "text/x-shellscript")
}

func TestValuesStayText(t *testing.T) {
	for _, value := range []string{"|/bin/dump $HOME `id` 'a' \"b\" %p", "END", "--" + boundary + "--"} {
		script := parts(t, nodespec.Machine{Sysctls: map[string]string{"kernel.core_pattern": value}})["text/x-shellscript"]
		assert.Contains(t, script, "<<'END'\nkernel.core_pattern = "+value+"\nEND\n")
	}
}
