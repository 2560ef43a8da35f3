package ec2facts

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDescribe(t *testing.T) {
	const arm, x86 = "AL2023_ARM_64_STANDARD", "AL2023_x86_64_STANDARD"
	for name, want := range map[string]Type{
		"m7g.xlarge":     {arm, false, 4, 16 << 10},
		"m6gd.medium":    {arm, true, 1, 4 << 10},
		"a1.large":       {arm, false, 2, 4 << 10},
		"t4g.small":      {arm, false, 2, 2 << 10},
		"im4gn.4xlarge":  {arm, true, 16, 64 << 10},
		"r7i.4xlarge":    {x86, false, 16, 128 << 10},
		"c7i-flex.large": {x86, false, 2, 4 << 10},
		"m7i.metal-24xl": {x86, false, 96, 384 << 10},
		"i3.large":       {x86, true, 2, 15616},
		"m5.metal":       {x86, false, 0, 0},
		"g4ad.xlarge":    {x86, true, 0, 0},
		"g4dn.xlarge":    {"AL2023_x86_64_NVIDIA", true, 0, 0},
		"g5g.xlarge":     {"AL2023_ARM_64_NVIDIA", false, 0, 0},
		"inf2.xlarge":    {"AL2023_x86_64_NEURON", false, 0, 0},
		"m7g":            {},
		"M7G.LARGE":      {},
	} {
		assert.Equal(t, want, DescribeType(name), name)
	}
}

func TestRoomIsLessThanTheMachine(t *testing.T) {
	for _, name := range []string{"t3.nano", "c7g.medium", "c7g.xlarge", "m7g.4xlarge", "r7i.48xlarge"} {
		described := DescribeType(name)
		milliCPU, mib := described.Room()
		assert.True(t, 0 < milliCPU && milliCPU < described.CPUs*1000, name)
		assert.True(t, 0 < mib && mib < described.MiB, name)
	}
	milliCPU, mib := DescribeType("m5.metal").Room()
	assert.Zero(t, milliCPU+mib)
}
