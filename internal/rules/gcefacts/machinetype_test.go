package gcefacts

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDescribe(t *testing.T) {
	for name, want := range map[string]Type{
		"n2-standard-16":     {ChoosesSSDs: true, CPUs: 16, MiB: 65536},
		"n1-highmem-2":       {ChoosesSSDs: true, CPUs: 2, MiB: 13312},
		"n2-custom-6-20480":  {ChoosesSSDs: true, CPUs: 6, MiB: 20480},
		"e2-medium":          {},
		"t2a-standard-4":     {Arm: true, CPUs: 4, MiB: 16384},
		"c3-standard-8-lssd": {BundlesSSDs: true, CPUs: 8, MiB: 32768},
		"c4a-highcpu-4":      {Arm: true, Hyperdisk: true, CPUs: 4, MiB: 4096},
		"a2-highgpu-1g":      {ChoosesSSDs: true},
		"m7g.xlarge":         {},
	} {
		assert.Equal(t, want, DescribeType(name), name)
	}
}
