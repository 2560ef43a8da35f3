// Package workerboot makes the boot data of an OpenShift worker from its cluster's own Ignition.
package workerboot

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	ignition "github.com/coreos/ignition/v2/config/v3_2/types"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/vsphere/bootdata"
)

const connectionPath = "/etc/NetworkManager/system-connections/shoal.nmconnection"

// Host is what a machine is told at its first boot. Name and Interface must have been validated.
type Host struct {
	Name string
	// Interface is empty for whichever wired one comes up.
	Interface   string
	Address     netip.Prefix
	Gateway     netip.Addr
	Nameservers []netip.Addr
}

// KernelArguments give the machine its address before Ignition runs, which needs it to reach the cluster.
func (h Host) KernelArguments() string {
	mask := net.IP(net.CIDRMask(h.Address.Bits(), 32))
	arguments := fmt.Sprintf("ip=%s::%s:%s:%s:%s:none", h.Address.Addr(), h.Gateway, mask, h.Name, h.Interface)
	for _, server := range h.Nameservers {
		arguments += " nameserver=" + server.String()
	}
	return arguments
}

// connection is the same address for NetworkManager, which keeps it from then on.
func (h Host) connection() string {
	lines := []string{"[connection]", "id=shoal", "type=ethernet", "autoconnect-priority=100"}
	if h.Interface != "" {
		lines = append(lines, "interface-name="+h.Interface)
	}
	servers := ""
	for _, server := range h.Nameservers {
		servers += server.String() + ";"
	}
	lines = append(lines, "", "[ipv4]", "method=manual", fmt.Sprintf("address1=%s,%s", h.Address, h.Gateway), "dns="+servers, "may-fail=false")
	// Another address would be in the kubelet's serving request, which would then be left unapproved.
	return strings.Join(append(lines, "", "[ipv6]", "method=disabled", ""), "\n")
}

// Pointer is a cluster's Ignition for workers, which says where to fetch the rest.
type Pointer struct {
	// The sections stay as they were read, since their spec may be newer than Shoal's library.
	sections, storage map[string]json.RawMessage
	files             []json.RawMessage
}

// Parse reads a Pointer. Its errors do not quote the text, which is a secret.
func Parse(text string) (Pointer, error) {
	var p Pointer
	var known struct {
		Ignition ignition.Ignition
		Storage  map[string]json.RawMessage
	}
	if json.Unmarshal([]byte(text), &p.sections) != nil || json.Unmarshal([]byte(text), &known) != nil {
		return p, errors.New("it is not an Ignition config")
	}
	if !strings.HasPrefix(known.Ignition.Version, "3.") {
		return p, fmt.Errorf("it has the Ignition spec %q, and Shoal knows only 3.x", known.Ignition.Version)
	}
	if len(known.Ignition.Config.Merge) == 0 {
		return p, errors.New("it names no config to merge, so a machine would never join")
	}
	p.storage = known.Storage
	if files, listed := p.storage["files"]; listed && json.Unmarshal(files, &p.files) != nil {
		return p, errors.New("its storage.files is not a list")
	}
	return p, nil
}

// Ignition is the pointer, in its own version, with the host's name and address.
func (p Pointer) Ignition(host Host) string {
	files := slices.Clone(p.files)
	// On platform None nothing reads guestinfo.hostname, and a kubelet without this file is "localhost".
	for _, own := range []bootdata.File{{Path: "/etc/hostname", Content: host.Name + "\n"}, {Path: connectionPath, Content: host.connection(), Secret: true}} {
		files = slices.DeleteFunc(files, func(other json.RawMessage) bool {
			node, _ := plain.Decode[ignition.Node](string(other)) // One with no path is no rival.
			return node.Path == own.Path
		})
		files = append(files, json.RawMessage(plain.JSON(own.Ignition())))
	}
	return plain.JSON(with(p.sections, "storage", with(p.storage, "files", files)))
}

func with(object map[string]json.RawMessage, key string, value any) map[string]json.RawMessage {
	edited := map[string]json.RawMessage{key: json.RawMessage(plain.JSON(value))}
	for other, kept := range object {
		if other != key {
			edited[other] = kept
		}
	}
	return edited
}
