// Package bootdata turns one description of a machine into the guestinfo that Ignition or cloud-init reads.
package bootdata

import (
	"encoding/base64"
	"net/netip"
)

// Host is a machine at its first boot.
type Host struct {
	Name string
	// Network is nil for DHCP.
	Network *Network
	SSHKeys []string
	Files   []File
	// Unit is the text of a systemd unit that is enabled and started.
	UnitName, Unit string
}

// Network is a static configuration of the one wired interface.
type Network struct {
	Address     netip.Prefix
	Gateway     string
	Nameservers []string
}

// File replaces whatever is at its path.
type File struct {
	Path, Content string
	// Secret files can be read only by root.
	Secret bool
}

func (f File) mode() int {
	if f.Secret {
		return 0o600
	}
	return 0o644
}

// encoded keeps text as it is, whatever the document around it makes of special characters.
func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
