package ec2facts

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSubnetsLieInsideAndApart(t *testing.T) {
	for bits := WidestBits; bits <= NarrowestBits; bits++ {
		vpc := netip.PrefixFrom(netip.MustParseAddr("172.31.252.0"), bits).Masked()
		var all []netip.Prefix
		for letter := 'a'; letter <= LastZone; letter++ {
			all = append(all, PrivateSubnet(vpc, "us-west-2"+string(letter)), PublicSubnet(vpc, "us-west-2"+string(letter)))
		}
		for i, subnet := range all {
			assert.True(t, vpc.Contains(subnet.Addr()), "%s in %s", subnet, vpc)
			assert.Equal(t, subnet.Masked(), subnet)
			assert.LessOrEqual(t, subnet.Bits(), 28, "AWS allows nothing smaller")
			for _, other := range all[:i] {
				assert.False(t, subnet.Overlaps(other), "%s and %s", subnet, other)
			}
		}
	}
}

func TestSubnetsNeverMove(t *testing.T) {
	vpc := netip.MustParsePrefix("10.30.0.0/16")
	for zone, want := range map[string][2]string{
		"us-west-2a": {"10.30.0.0/19", "10.30.224.0/22"},
		"eu-west-1c": {"10.30.64.0/19", "10.30.232.0/22"},
		"us-east-1g": {"10.30.192.0/19", "10.30.248.0/22"},
	} {
		assert.Equal(t, want, [2]string{PrivateSubnet(vpc, zone).String(), PublicSubnet(vpc, zone).String()})
	}
}
