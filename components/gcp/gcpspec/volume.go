package gcpspec

import (
	"cmp"

	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/gcefacts"
)

// Volume describes the disks of a storage class. The zero Volume is an SSD persistent disk.
type Volume struct {
	// Hyperdisk makes them Hyperdisk Balanced. Machine series from the fourth generation attach no persistent disk,
	// and those before the third attach no Hyperdisk.
	Hyperdisk bool
	// IOPS is the IOPS of each Hyperdisk. Zero leaves it to Google, which goes by the size.
	IOPS int
	// Throughput is each Hyperdisk's throughput in MiB/s. Zero leaves it to Google, which goes by the size.
	Throughput int
}

// These limits, and the formulas below, are from Google's page "About Hyperdisk Balanced".
const (
	fewestIOPS, mostIOPS             = 3000, 160000
	leastThroughput, mostThroughput  = 140, 2400
	smallestHyperdiskGiB, iopsPerGiB = 4, 500
)

// Validate checks the volume. gib is its size, or zero if that is not known. It is for Shoal's own packages.
func (v Volume) Validate(at problem.Path, gib int, problems *problem.List) {
	if v.Hyperdisk {
		v.validateHyperdisk(at, gib, problems)
		return
	}
	const followsSize = "cannot be set on an SSD persistent disk, whose speed follows its size; remove it and raise size, or use Hyperdisk, on a series such as C4"
	if v.IOPS != 0 {
		problems.Add(at.Field("iops"), followsSize)
	}
	if v.Throughput != 0 {
		problems.Add(at.Field("throughput"), followsSize)
	}
}

func (v Volume) validateHyperdisk(at problem.Path, gib int, problems *problem.List) {
	if v.IOPS != 0 {
		problems.Between(at.Field("iops"), v.IOPS, fewestIOPS, mostIOPS)
	}
	if v.Throughput != 0 {
		problems.Between(at.Field("throughput"), v.Throughput, leastThroughput, mostThroughput)
	}
	iops, throughput := v.IOPS, v.Throughput
	if gib > 0 {
		usualIOPS, usualThroughput := gcefacts.HyperdiskDefaults(gib)
		iops, throughput = cmp.Or(iops, usualIOPS), cmp.Or(throughput, usualThroughput)
	}
	switch least, most := max(leastThroughput, iops/256), min(mostThroughput, iops/4); {
	case problems.Has(at):
	case gib > 0 && gib < smallestHyperdiskGiB:
		problems.Add(at.Field("size"), `is less than a Hyperdisk holds; use at least "4Gi"`)
	case gib > 0 && iops > iopsPerGiB*gib:
		problems.Add(at.Field("iops"), "a Hyperdisk gives at most 500 IOPS per GiB; use fewer, or a larger volume")
	case iops != 0 && throughput != 0 && (throughput < least || throughput > most):
		problems.Add(at.Field("throughput"), "would be %d, and a Hyperdisk with %d IOPS gives %d to %d MiB/s; set it within that range, or change iops", throughput, iops, least, most)
	}
}
