// Package ec2facts knows EC2's instance types and subnets without asking AWS. It reads a type's
// size from its name, so that checks also work for generations newer than this code.
package ec2facts

import (
	"regexp"
	"strconv"
	"strings"
)

// TypeName matches an instance type: series, generation, options and size.
var TypeName = regexp.MustCompile(`^([a-z]+)(?:-)?(\d+)([a-z0-9-]*)\.(nano|micro|small|medium|large|\d*xlarge|metal(?:-\d+xl)?)$`)

// Type describes an instance type.
type Type struct {
	// Image is EKS's name for the AL2023 image that boots it.
	Image      string
	LocalDisks bool
	// CPUs and MiB are zero when the name does not tell.
	CPUs, MiB int
}

// mibPerCPU is the least that any current type of a series has.
var mibPerCPU = map[string]int{
	"a": 2048, "c": 2048, "m": 4096, "im": 4096, "is": 6144, "i": 7808, "r": 8192, "z": 8192, "x": 15616,
}

var burstable = map[string][2]int{
	"nano": {2, 512}, "micro": {2, 1024}, "small": {2, 2048}, "medium": {2, 4096},
	"large": {2, 8192}, "xlarge": {4, 16384}, "2xlarge": {8, 32768},
}

// DescribeType gives the zero Type for a malformed name.
func DescribeType(name string) Type {
	parts := TypeName.FindStringSubmatch(name)
	if parts == nil {
		return Type{}
	}
	series, options, size := parts[1], parts[3], parts[4]
	described := Type{
		Image:      image(series, options),
		LocalDisks: strings.Contains(options, "d") || series == "i" || series == "im" || series == "is",
	}
	if series == "t" {
		described.CPUs, described.MiB = burstable[size][0], burstable[size][1]
	} else if ratio, known := mibPerCPU[series]; known {
		described.CPUs = cpus(size)
		described.MiB = described.CPUs * ratio
	}
	return described
}

func image(series, options string) string {
	architecture, variant := "x86_64", "STANDARD"
	if series == "a" || strings.HasPrefix(options, "g") {
		architecture = "ARM_64"
	}
	switch {
	case series == "p", series == "gr", series == "g" && options != "ad":
		variant = "NVIDIA"
	case series == "inf", series == "trn":
		variant = "NEURON"
	}
	return "AL2023_" + architecture + "_" + variant
}

var digits = regexp.MustCompile(`\d+`)

func cpus(size string) int {
	if count, named := map[string]int{"medium": 1, "large": 2, "xlarge": 4}[size]; named {
		return count
	}
	multiple, _ := strconv.Atoi(digits.FindString(size)) // A bare "metal" does not tell.
	return 4 * multiple
}

// Room is what pods can ask of one node, after the kernel, the kubelet's reservations and the
// add-ons' daemons. It errs low. Both figures are zero for a type of unknown size.
func (t Type) Room() (milliCPU, mib int) {
	if t.CPUs == 0 {
		return 0, 0
	}
	// The kubelet reserves memory by the number of pods that the node's interfaces can address.
	pods := 737
	switch {
	case t.CPUs <= 2:
		pods = 35
	case t.CPUs <= 8:
		pods = 58
	case t.CPUs <= 48:
		pods = 234
	}
	const daemonMilliCPU, daemonMiB = 500, 500
	return t.CPUs*1000 - daemonMilliCPU, max(1, t.MiB*93/100-(255+11*pods)-daemonMiB)
}
