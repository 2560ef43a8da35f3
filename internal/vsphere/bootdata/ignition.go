package bootdata

import (
	"fmt"
	"strings"

	ignition "github.com/coreos/ignition/v2/config/v3_2/types"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Ignition is the guestinfo for Flatcar.
func (h Host) Ignition() map[string]string {
	var config ignition.Config
	config.Ignition.Version = ignition.MaxVersion.String()
	files := append([]File{{Path: "/etc/hostname", Content: h.Name + "\n"}}, h.Files...)
	if n := h.Network; n != nil {
		// By driver, or the pods' own interfaces would match.
		const network = "[Match]\nDriver=vmxnet3 e1000 e1000e\n\n[Network]\nAddress=%s\nGateway=%s\nDNS=%s\n"
		files = append(files, File{Path: "/etc/systemd/network/00-shoal.network", Content: fmt.Sprintf(network, n.Address, n.Gateway, strings.Join(n.Nameservers, " "))})
	}
	for _, file := range files {
		config.Storage.Files = append(config.Storage.Files, file.Ignition())
	}
	config.Systemd.Units = []ignition.Unit{{Name: h.UnitName, Enabled: new(true), Contents: &h.Unit}}
	if len(h.SSHKeys) > 0 {
		user := ignition.PasswdUser{Name: "core"}
		for _, key := range h.SSHKeys {
			user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, ignition.SSHAuthorizedKey(key))
		}
		config.Passwd.Users = []ignition.PasswdUser{user}
	}
	return IgnitionGuestInfo(plain.JSON(config))
}

// Ignition is the file as an entry of storage.files, in any 3.x spec.
func (f File) Ignition() ignition.File {
	return ignition.File{
		Node:          ignition.Node{Path: f.Path, Overwrite: new(true)},
		FileEmbedded1: ignition.FileEmbedded1{Mode: new(f.mode()), Contents: ignition.Resource{Source: new("data:;base64," + encoded(f.Content))}},
	}
}

// IgnitionGuestInfo hands a config to a VM.
func IgnitionGuestInfo(config string) map[string]string {
	return map[string]string{"guestinfo.ignition.config.data": encoded(config), "guestinfo.ignition.config.data.encoding": "base64"}
}
