// Package gcefacts reads what it can from the name of a Compute Engine machine type, so that
// checks work offline and for series newer than this code.
package gcefacts

import (
	"regexp"
	"strconv"
	"strings"
)

// TypeName matches a machine type: family, generation, variant, class and what follows.
var TypeName = regexp.MustCompile(`^([a-z]+)(\d)([a-z]*)-([a-z]+)((?:-[a-z0-9]+)*)$`)

// Type describes a machine type.
type Type struct {
	Arm bool
	// Hyperdisk series cannot attach persistent disks.
	Hyperdisk bool
	// ChoosesSSDs says that a pool picks the number of local SSDs. BundlesSSDs says that the type does.
	ChoosesSSDs, BundlesSSDs bool
	// CPUs and MiB are zero when the name does not tell.
	CPUs, MiB int
}

// mibPerCPU is the least that any series after N1 has in a class.
var mibPerCPU = map[string]int{"highcpu": 1024, "standard": 3840, "highmem": 7680}

// DescribeType gives the zero Type for a malformed name.
func DescribeType(name string) Type {
	parts := TypeName.FindStringSubmatch(name)
	if parts == nil {
		return Type{}
	}
	family, generation, class, rest := parts[1], parts[2], parts[4], strings.Split(parts[5]+"--", "-")[1:]
	general := family == "n" || family == "c"
	described := Type{
		Arm:         parts[3] == "a",
		Hyperdisk:   generation >= "4",
		ChoosesSSDs: family != "e" && family != "t" && (!general || generation < "3"),
		BundlesSSDs: strings.HasSuffix(name, "lssd"),
	}
	cpus, _ := strconv.Atoi(rest[0]) // Shared-core and accelerator types do not tell.
	ratio := mibPerCPU[class]
	switch {
	case class == "custom":
		described.CPUs = cpus
		described.MiB, _ = strconv.Atoi(rest[1])
		return described
	case family+generation == "n1" && class != "standard":
		ratio = ratio * 13 / 15
	case class == "standard" && generation > "1" && generation < "4":
		ratio = 4096
	}
	if ratio > 0 {
		described.CPUs, described.MiB = cpus, cpus*ratio
	}
	return described
}

// Room is what pods can ask of one node, after the kernel, GKE's reservations and its daemons.
// It errs low. Both figures are zero for a type of unknown size.
func (t Type) Room() (milliCPU, mib int) {
	if t.CPUs == 0 || t.MiB == 0 {
		return 0, 0
	}
	// GKE reserves a falling share of each further slice of memory, and 100 MiB for evictions.
	reserved, left := 100, t.MiB
	for _, slice := range []struct{ gib, percent int }{{4, 25}, {4, 20}, {8, 10}, {112, 6}, {1 << 20, 2}} {
		part := min(left, slice.gib<<10)
		reserved, left = reserved+part*slice.percent/100, left-part
	}
	const daemonMilliCPU, daemonMiB = 500, 700
	return t.CPUs*1000 - 70 - t.CPUs*3 - daemonMilliCPU, max(1, t.MiB*97/100-reserved-daemonMiB)
}
