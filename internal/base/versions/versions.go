// Package versions compares version strings. Validation has seen them first; a malformed or empty
// one counts as zero.
package versions

import (
	"regexp"
	"slices"
	"strconv"
)

var digits = regexp.MustCompile(`\d+`)

func numbers(version string) []int {
	var all []int
	for _, part := range digits.FindAllString(version, -1) {
		number, _ := strconv.Atoi(part)
		all = append(all, number)
	}
	return all
}

// Older reports whether a precedes b, number by number.
func Older(a, b string) bool { return slices.Compare(numbers(a), numbers(b)) < 0 }

// Minor is a version's second number: 35 for Kubernetes 1.35.
func Minor(version string) int {
	if all := numbers(version); len(all) > 1 {
		return all[1]
	}
	return 0
}
