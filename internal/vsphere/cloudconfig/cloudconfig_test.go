package cloudconfig_test

import (
	"testing"

	"github.com/go-git/gcfg/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/vsphere/cloudconfig"
)

var access = cloudconfig.Access{
	VCenter:    vspherespec.VCenter{Server: "vcenter.example.com:8443", User: `corp\nina`},
	Datacenter: "Main; West", Thumbprint: "AB:CD", ClusterID: "shop-west",
}

func TestTheDriverReadsAnyPasswordBack(t *testing.T) {
	type vcenter struct {
		Port, Datacenters, User, Password string
		Insecure                          bool `gcfg:"insecure-flag"`
	}
	for _, password := range []string{"plain", `a"b\`, ` a;b #c `, `\n%s€`, "a\tb\n[Global]\ncluster-id = other"} {
		var config struct {
			Global struct {
				ClusterID  string `gcfg:"cluster-id"`
				Thumbprint string
			}
			VirtualCenter map[string]*vcenter
		}
		require.NoError(t, gcfg.ReadStringInto(&config, access.CSISecret().Data(password)["csi-vsphere.conf"]), password)
		assert.Equal(t, []string{"shop-west", "AB:CD"}, []string{config.Global.ClusterID, config.Global.Thumbprint})
		assert.Equal(t, map[string]*vcenter{"vcenter.example.com": {"8443", "Main; West", `corp\nina`, password, false}}, config.VirtualCenter)
	}
}

type providerConfig struct {
	VCenter map[string]struct {
		Server, Thumbprint string
		Port               int
		Datacenters        []string
		Insecure           bool   `yaml:"insecureFlag"`
		SecretName         string `yaml:"secretName"`
		SecretNamespace    string `yaml:"secretNamespace"`
	}
	Nodes map[string]string
}

func read(t *testing.T, a cloudconfig.Access) (config providerConfig) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(a.ProviderConfig().Data["vsphere.conf"]), &config))
	return config
}

func TestTheCloudProviderFindsItsPassword(t *testing.T) {
	vcenter, secret := read(t, access).VCenter["vcenter.example.com"], access.ProviderSecret()
	assert.Equal(t, []any{"vcenter.example.com", 8443, []string{"Main; West"}, "AB:CD", false}, []any{vcenter.Server, vcenter.Port, vcenter.Datacenters, vcenter.Thumbprint, vcenter.Insecure})
	assert.Equal(t, secret.Object.Namespace+"/"+secret.Object.Name, vcenter.SecretNamespace+"/"+vcenter.SecretName)
	assert.Equal(t, map[string]string{vcenter.Server + ".username": access.User, vcenter.Server + ".password": "sesame"}, secret.Data("sesame"))
}

func TestNoNodeTakesTheVIPForItsOwnAddress(t *testing.T) {
	assert.Empty(t, read(t, access).Nodes)
	withVIP := access
	withVIP.VIP = "192.0.2.10"
	assert.Equal(t, map[string]string{"excludeInternalNetworkSubnetCidr": "192.0.2.10/32", "excludeExternalNetworkSubnetCidr": "192.0.2.10/32"}, read(t, withVIP).Nodes)
}
