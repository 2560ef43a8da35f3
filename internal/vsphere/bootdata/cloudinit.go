package bootdata

import (
	"fmt"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

type cloudConfig struct {
	SSHAuthorizedKeys []string    `json:"ssh_authorized_keys,omitempty"`
	WriteFiles        []cloudFile `json:"write_files"`
	RunCmd            [][]string  `json:"runcmd"`
}

type cloudFile struct {
	Path        string `json:"path"`
	Permissions string `json:"permissions"`
	Encoding    string `json:"encoding"`
	Content     string `json:"content"`
}

type metadata struct {
	InstanceID    string `json:"instance-id"`
	LocalHostname string `json:"local-hostname"`
	// Redact has cloud-init clear those keys once it has read them.
	Redact  []string `json:"redact"`
	Network struct {
		Version   int                 `json:"version"`
		Ethernets map[string]ethernet `json:"ethernets"`
	} `json:"network"`
}

type ethernet struct {
	Match struct {
		Name string `json:"name"`
	} `json:"match"`
	DHCP4 bool `json:"dhcp4"`
	// Clones of one template may share the machine ID that would otherwise identify them.
	DHCPIdentifier string   `json:"dhcp-identifier,omitempty"`
	Addresses      []string `json:"addresses,omitempty"`
	Routes         []route  `json:"routes,omitempty"`
	Nameservers    struct {
		Addresses []string `json:"addresses"`
	} `json:"nameservers,omitzero"`
}

type route struct {
	To  string `json:"to"`
	Via string `json:"via"`
}

// CloudInit is the guestinfo for cloud-init's VMware data source. Both documents are JSON, which is YAML too.
func (h Host) CloudInit() map[string]string {
	config := cloudConfig{
		SSHAuthorizedKeys: h.SSHKeys,
		RunCmd:            [][]string{{"systemctl", "daemon-reload"}, {"systemctl", "enable", "--now", "--no-block", h.UnitName}},
	}
	for _, file := range append([]File{{Path: "/etc/systemd/system/" + h.UnitName, Content: h.Unit}}, h.Files...) {
		config.WriteFiles = append(config.WriteFiles, cloudFile{file.Path, fmt.Sprintf("%#o", file.mode()), "b64", encoded(file.Content)})
	}
	wired := ethernet{DHCP4: true, DHCPIdentifier: "mac"}
	if n := h.Network; n != nil {
		wired = ethernet{Addresses: []string{n.Address.String()}, Routes: []route{{"0.0.0.0/0", n.Gateway}}}
		wired.Nameservers.Addresses = n.Nameservers
	}
	wired.Match.Name = "e*"
	about := metadata{InstanceID: h.Name, LocalHostname: h.Name, Redact: []string{"userdata"}}
	about.Network.Version, about.Network.Ethernets = 2, map[string]ethernet{"wired": wired}
	return map[string]string{
		"guestinfo.userdata": encoded("#cloud-config\n" + plain.JSON(config) + "\n"), "guestinfo.userdata.encoding": "base64",
		"guestinfo.metadata": encoded(plain.JSON(about)), "guestinfo.metadata.encoding": "base64",
	}
}
