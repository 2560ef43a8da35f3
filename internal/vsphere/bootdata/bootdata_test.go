package bootdata_test

import (
	"encoding/base64"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/coreos/ignition/v2/config/v3_2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vincent-petithory/dataurl"
	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/internal/vsphere/bootdata"
)

const (
	awkward = "a: \"b\" # c\n\t{{ d }} %41 $e \\ €\n"
	unit    = "[Service]\nExecStart=/usr/bin/true\n\n[Install]\nWantedBy=multi-user.target\n"
	sshKey  = "ssh-ed25519 AAAA a: #b"
)

var (
	dynamic = bootdata.Host{Name: "west-0", UnitName: "join.service", Unit: unit}
	static  = bootdata.Host{
		Name: "west-0", UnitName: "join.service", Unit: unit, SSHKeys: []string{sshKey},
		Network: &bootdata.Network{Address: netip.MustParsePrefix("192.0.2.21/24"), Gateway: "192.0.2.1", Nameservers: []string{"192.0.2.53", "192.0.2.54"}},
		Files:   []bootdata.File{{Path: "/etc/open", Content: awkward}, {Path: "/etc/ca.key", Content: "key", Secret: true}},
	}
)

type file struct {
	content string
	mode    int
}

func decoded(t *testing.T, encoding, text string) []byte {
	t.Helper()
	require.Contains(t, []string{"base64", "b64"}, encoding)
	content, err := base64.StdEncoding.DecodeString(text)
	require.NoError(t, err)
	return content
}

func guestInfo(t *testing.T, info map[string]string, key string) []byte {
	t.Helper()
	return decoded(t, info["guestinfo."+key+".encoding"], info["guestinfo."+key])
}

// ignite reads a host's boot data with Ignition's own parser, and gives the files and each user's keys.
func ignite(t *testing.T, host bootdata.Host) (map[string]file, map[string][]string) {
	t.Helper()
	config, report, err := v3_2.Parse(guestInfo(t, host.Ignition(), "ignition.config.data"))
	require.NoError(t, err)
	assert.Empty(t, report.Entries)
	require.Len(t, config.Systemd.Units, 1)
	started := config.Systemd.Units[0]
	assert.Equal(t, []any{"join.service", new(true), new(unit)}, []any{started.Name, started.Enabled, started.Contents})

	files, keys := map[string]file{}, map[string][]string{}
	for _, one := range config.Storage.Files {
		source, err := dataurl.DecodeString(*one.Contents.Source)
		require.NoError(t, err)
		assert.Equal(t, new(true), one.Overwrite, "a template that has %s would not boot", one.Path)
		files[one.Path] = file{string(source.Data), *one.Mode}
	}
	for _, user := range config.Passwd.Users {
		for _, key := range user.SSHAuthorizedKeys {
			keys[user.Name] = append(keys[user.Name], string(key))
		}
	}
	return files, keys
}

func TestIgnition(t *testing.T) {
	files, keys := ignite(t, dynamic)
	assert.Equal(t, map[string]file{"/etc/hostname": {"west-0\n", 0o644}}, files)
	assert.Empty(t, keys)

	files, keys = ignite(t, static)
	assert.Equal(t, file{awkward, 0o644}, files["/etc/open"])
	assert.Equal(t, file{"key", 0o600}, files["/etc/ca.key"])
	assert.Equal(t, map[string][]string{"core": {sshKey}}, keys)
	match, network, _ := strings.Cut(files["/etc/systemd/network/00-shoal.network"].content, "[Network]")
	assert.Regexp(t, `^\[Match\]\nDriver=vmxnet3`, match)
	assert.Subset(t, strings.Split(network, "\n"), []string{"Address=192.0.2.21/24", "Gateway=192.0.2.1", "DNS=192.0.2.53 192.0.2.54"})
}

func TestCloudInitUserData(t *testing.T) {
	text := guestInfo(t, static.CloudInit(), "userdata")
	assert.Regexp(t, "^#cloud-config\n", string(text))
	var config struct {
		Keys     []string            `yaml:"ssh_authorized_keys"`
		Files    []map[string]string `yaml:"write_files"`
		Commands [][]string          `yaml:"runcmd"`
	}
	require.NoError(t, yaml.Unmarshal(text, &config))
	files := map[string]file{}
	for _, one := range config.Files {
		mode, err := strconv.ParseInt(one["permissions"], 8, 0)
		require.NoError(t, err)
		files[one["path"]] = file{string(decoded(t, one["encoding"], one["content"])), int(mode)}
	}
	assert.Equal(t, map[string]file{"/etc/systemd/system/join.service": {unit, 0o644}, "/etc/open": {awkward, 0o644}, "/etc/ca.key": {"key", 0o600}}, files)
	assert.Equal(t, []string{sshKey}, config.Keys)
	require.NotEmpty(t, config.Commands)
	assert.Subset(t, config.Commands[len(config.Commands)-1], []string{"systemctl", "enable", "--now", "join.service"})
}

func TestCloudInitMetadata(t *testing.T) {
	for wired, host := range map[string]bootdata.Host{
		"dhcp4: true, dhcp-identifier: mac": dynamic,
		"dhcp4: false, addresses: [192.0.2.21/24], routes: [{to: 0.0.0.0/0, via: 192.0.2.1}], nameservers: {addresses: [192.0.2.53, 192.0.2.54]}": static,
	} {
		want := "{instance-id: west-0, local-hostname: west-0, redact: [userdata], network: {version: 2, ethernets: {wired: {match: {name: e*}, " + wired + "}}}}"
		assert.YAMLEq(t, want, string(guestInfo(t, host.CloudInit(), "metadata")))
	}
}
