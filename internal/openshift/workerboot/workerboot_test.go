package workerboot_test

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_2"
	"github.com/coreos/ignition/v2/config/v3_4"
	"github.com/coreos/ignition/v2/config/v3_5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/openshift/workerboot"
	"github.com/shoal-iac/shoal/internal/testutil/golden"
)

const source = "https://api-int.edge.example.com:22623/config/worker"

var host = workerboot.Host{
	Name: "worker-a", Interface: "eno1", Address: netip.MustParsePrefix("192.0.2.21/25"), Gateway: netip.MustParseAddr("192.0.2.1"),
	Nameservers: []netip.Addr{netip.MustParseAddr("192.0.2.53"), netip.MustParseAddr("192.0.2.54")},
}

func ignition(t *testing.T, version, more string) []byte {
	pointer, err := workerboot.Parse(fmt.Sprintf(`{"ignition":{"config":{"merge":[{"source":%q}]},
		"security":{"tls":{"certificateAuthorities":[{"source":"data:text/plain;charset=utf-8;base64,Y2E="}]}},"version":%q}%s}`, source, version, more))
	require.NoError(t, err)
	return []byte(pointer.Ignition(host))
}

// Each of these parsers takes only its own version, and reports a key that the version lacks.
func TestIgnitionsValidatorAcceptsEachSpec(t *testing.T) {
	_, report, err := v3_2.Parse(ignition(t, "3.2.0", ""))
	require.NoError(t, err)
	assert.Empty(t, report.Entries)
	_, report, err = v3_4.Parse(ignition(t, "3.4.0", ""))
	require.NoError(t, err)
	assert.Empty(t, report.Entries)
	config, report, err := v3_5.Parse(ignition(t, "3.5.0", ""))
	require.NoError(t, err)
	assert.Empty(t, report.Entries)

	assert.Equal(t, source, *config.Ignition.Config.Merge[0].Source)
	assert.Len(t, config.Ignition.Security.TLS.CertificateAuthorities, 1)
	text := host.KernelArguments() + "\n"
	for _, file := range config.Storage.Files {
		content, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(*file.Contents.Source, "data:;base64,"))
		require.NoError(t, err)
		text += fmt.Sprintf("--- %s %o\n%s", file.Path, *file.Mode, content)
	}
	golden.Equal(t, "testdata/worker.golden", text, "new workers would boot otherwise than deployed ones did")
}

func TestTheClustersOwnAdditionsAreKept(t *testing.T) {
	config, report, err := v3_4.Parse(ignition(t, "3.4.0", `,"kernelArguments":{"shouldExist":["quiet"]},
		"storage":{"directories":[{"path":"/var/x"}],"files":[{"path":"/etc/motd"},{"path":"/etc/hostname"}]}`))
	require.NoError(t, err, report)
	assert.Len(t, config.KernelArguments.ShouldExist, 1)
	assert.Len(t, config.Storage.Directories, 1)
	require.Len(t, config.Storage.Files, 3)
	assert.Equal(t, "/etc/motd", config.Storage.Files[0].Path)
	assert.NotNil(t, config.Storage.Files[1].Contents.Source, "the worker's own name replaces the cluster's file")
	assert.Contains(t, string(ignition(t, "3.99.0", `,"future":{"n":12345678901234567890}`)), `"future":{"n":12345678901234567890}`)
}

func TestWhatCannotBootAWorkerIsRefused(t *testing.T) {
	for text, reason := range map[string]string{
		"#cloud-config":                    "not an Ignition config",
		"null":                             "only 3.x",
		`{"ignition":{"version":"2.2.0"}}`: "only 3.x",
		`{"ignition":{"version":"3.2.0"}}`: "no config to merge",
		`{"ignition":{"version":"3.2.0","config":{"merge":[{}]}},"storage":{"files":1}}`: "not a list",
	} {
		_, err := workerboot.Parse(text)
		assert.ErrorContains(t, err, reason, text)
	}
}
