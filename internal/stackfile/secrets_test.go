package stackfile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/site"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

func TestSecretsComeFromTheirKeysOrTheEnvironment(t *testing.T) {
	t.Setenv("VSPHERE_PASSWORD", "")
	config := stacktest.SNO.Config(t)
	file := stacktest.SNO.Load(t)
	_, err := file.ReadSecrets(config)
	require.ErrorContains(t, err, "west-kubeconfig: is missing; run `pulumi config set --secret shoal:west-kubeconfig`")
	require.ErrorContains(t, err, "or set VSPHERE_PASSWORD")

	t.Setenv("VSPHERE_PASSWORD", "ambient")
	config["shoal:west-kubeconfig"] = stackfile.Value{Text: "kind: Config", Secret: true}
	secrets, err := file.ReadSecrets(config)
	require.NoError(t, err)
	assert.Equal(t, stackfile.Secrets{site.Kubeconfig: "kind: Config", site.VcenterPassword: "ambient"}, secrets["west"])

	config["shoal:west-vcenter-password"] = stackfile.Value{Text: "own", Secret: true}
	secrets, _ = file.ReadSecrets(config)
	assert.Equal(t, "own", secrets["west"][site.VcenterPassword])
}

func TestAMisplacedSecretIsRefusedAndNotRepeated(t *testing.T) {
	for key, want := range map[string]struct {
		secret bool
		says   string
	}{
		"west-vcenter-password": {false, "is in clear"},
		"east-vcenter-password": {true, "is a secret that no site reads"},
	} {
		config := stacktest.SNO.Config(t)
		config["shoal:"+key] = stackfile.Value{Text: "hunter2", Secret: want.secret}
		_, problems := stackfile.Load(config)
		require.ErrorContains(t, problems.Err(), key+": "+want.says)
		assert.NotContains(t, problems.Err().Error(), "hunter2")
	}
}
