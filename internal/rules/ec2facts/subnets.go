package ec2facts

import (
	"encoding/binary"
	"net/netip"
)

// A zone's subnets follow from its letter alone, so adding, removing or reordering zones moves
// nothing. The first seven eighths of a VPC are the private subnets of zones a to g. The last
// eighth is divided likewise for the public ones.

// The sizes of range that can be divided. AWS allows no subnet smaller than a /28.
const (
	WidestBits    = 16
	NarrowestBits = 22
)

// LastZone is the letter of the last zone that has a place.
const LastZone = 'g'

// PrivateSubnet is the range of a zone's private subnet.
func PrivateSubnet(vpc netip.Prefix, zone string) netip.Prefix { return eighth(vpc, slot(zone)) }

// PublicSubnet is the range of a zone's public subnet.
func PublicSubnet(vpc netip.Prefix, zone string) netip.Prefix {
	return eighth(eighth(vpc, 7), slot(zone))
}

func slot(zone string) uint32 { return uint32(zone[len(zone)-1] - 'a') }

func eighth(whole netip.Prefix, index uint32) netip.Prefix {
	bits, address := whole.Bits()+3, whole.Addr().As4()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+index<<(32-bits))
	return netip.PrefixFrom(netip.AddrFrom4(address), bits)
}
