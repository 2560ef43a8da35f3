package nodegroup

import (
	"cmp"
	"slices"
)

// Shape is the number of machines that a pool asks for, over all of its groups.
type Shape struct {
	Min        int  `json:"min"`
	Max        int  `json:"max"`
	Autoscaled bool `json:"autoscaled,omitempty"`
	// Dedicated machines stay in whichever zones their pods are.
	Dedicated bool `json:"dedicated,omitempty"`
	// Floating bounds are on the total alone, and an autoscaler picks the groups.
	Floating bool `json:"floating,omitempty"`
}

// Scaling is one group's bounds and count.
type Scaling struct{ Min, Max, Desired int }

// Grown is each group's scaling once machines have been added, given how many each has now.
// Nothing is taken away, as that needs a drain.
func (s Shape) Grown(counts []int) []Scaling {
	wanted := s.Wanted(counts, nil)
	grown := make([]int, len(counts))
	for i := range grown {
		grown[i] = max(counts[i], wanted[i])
	}
	return s.ScalingsFor(grown)
}

// ScalingsFor is each group's scaling with exactly these counts.
func (s Shape) ScalingsFor(counts []int) []Scaling {
	fewest, most := evenly(s.Min, len(counts)), evenly(s.Max, len(counts))
	scalings := make([]Scaling, len(counts))
	for i, count := range counts {
		// EKS needs a maximum of at least one.
		scalings[i] = Scaling{count, max(count, 1), count}
		if s.Autoscaled {
			scalings[i] = Scaling{fewest[i], max(most[i], count, 1), count}
		}
	}
	return scalings
}

// Wanted is how many machines each group should end with. Where a share is uneven, groups that
// have more machines keep more, and then those with more load, which may be nil. A dedicated pool
// that is too large is left as it is: its emptied machines decide.
func (s Shape) Wanted(counts, load []int) []int {
	wanted := slices.Clone(counts)
	switch {
	case s.Autoscaled:
		fewest, most := evenly(s.Min, len(counts)), evenly(s.Max, len(counts))
		for i := range wanted {
			wanted[i] = min(max(wanted[i], fewest[i]), most[i])
		}
	case s.Dedicated, s.Floating:
		fill(wanted, s.Min)
	default:
		order := make([]int, len(counts))
		for i := range order {
			order[i] = i
		}
		load = append(slices.Clone(load), make([]int, len(counts))...)
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Or(counts[b]-counts[a], load[b]-load[a]) })
		for rank, share := range evenly(s.Min, len(counts)) {
			wanted[order[rank]] = share
		}
	}
	return wanted
}

// Matches reports whether the groups are as the shape asks.
func (s Shape) Matches(live []Scaling) bool {
	counts := Counts(live)
	return slices.Equal(live, s.ScalingsFor(s.Wanted(counts, nil))) && Sum(counts) <= s.Max
}

func evenly(total, groups int) []int {
	shares := make([]int, groups)
	fill(shares, total)
	return shares
}

// fill adds to the smallest counts until they come to total.
func fill(counts []int, total int) {
	for range total - Sum(counts) {
		counts[slices.Index(counts, slices.Min(counts))]++
	}
}

// Counts is each group's count.
func Counts(scalings []Scaling) []int {
	counts := make([]int, len(scalings))
	for i, scaling := range scalings {
		counts[i] = scaling.Desired
	}
	return counts
}

// Sum adds the counts.
func Sum(counts []int) int {
	sum := 0
	for _, count := range counts {
		sum += count
	}
	return sum
}
