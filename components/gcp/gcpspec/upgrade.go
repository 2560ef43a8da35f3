package gcpspec

import (
	"cmp"
	"time"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// These are the values of a pool's upgrade.strategy.
const (
	Surge     = "surge"
	BlueGreen = "blueGreen"
)

const longestSoak = 7 * 24 * time.Hour

func defaultedUpgrade(u nodespec.Upgrade) nodespec.Upgrade {
	u.Strategy = cmp.Or(u.Strategy, Surge)
	switch u.Strategy {
	case Surge:
		u.MaxSurge, u.MaxUnavailable = cmp.Or(u.MaxSurge, new(1)), cmp.Or(u.MaxUnavailable, new(0))
	case BlueGreen:
		u.BatchNodes, u.BatchSoak, u.Soak = cmp.Or(u.BatchNodes, new(1)), cmp.Or(u.BatchSoak, "0s"), cmp.Or(u.Soak, "1h")
	}
	return u
}

func validateUpgrade(at problem.Path, u nodespec.Upgrade, problems *problem.List) {
	problems.OneOf(at.Field("strategy"), u.Strategy, Surge, BlueGreen)
	var foreign nodespec.Upgrade
	switch u.Strategy {
	case Surge:
		foreign = nodespec.Upgrade{BatchNodes: u.BatchNodes, BatchSoak: u.BatchSoak, Soak: u.Soak}
		if surge, away := *u.MaxSurge, *u.MaxUnavailable; min(surge, away) < 0 || surge+away < 1 || surge+away > 100 {
			problems.Add(at, "maxSurge is %d and maxUnavailable is %d; use numbers from 0 that add up to between 1 and 100", surge, away)
		}
	case BlueGreen:
		foreign = nodespec.Upgrade{MaxSurge: u.MaxSurge, MaxUnavailable: u.MaxUnavailable}
		if *u.BatchNodes < 1 {
			problems.Add(at.Field("batchNodes"), "%d would have GKE delete the old nodes without a drain; use 1 or more", *u.BatchNodes)
		}
		for _, soak := range [][2]string{{"batchSoak", u.BatchSoak}, {"soak", u.Soak}} {
			if length, err := time.ParseDuration(soak[1]); err != nil || length < 0 || length > longestSoak || length%time.Second != 0 {
				problems.Add(at.Field(soak[0]), `%q is not a soak time that GKE allows; use whole seconds from "0s" to "168h"`, soak[1])
			}
		}
	}
	for _, key := range plain.Keys(plain.Tree(foreign)) {
		problems.Add(at.Field(key), "has no effect under the strategy %q; remove it, or change strategy", u.Strategy)
	}
}

// UpdateTimeout is the longest time that one update of a valid pool can take. The provider's default of 30 minutes
// is too short. It would expire during a soak, or while a disruption budget holds up one node.
func (p Pool) UpdateTimeout() time.Duration {
	const (
		// GKE waits up to an hour for each node's pods.
		perNode = time.Hour + 10*time.Minute
		// The machine, the kubelet, the sysctls and the tags each have a roll of their own.
		rolls = 4
	)
	_, nodes := p.Bounds()
	timeout := 30*time.Minute + rolls*time.Duration(nodes)*perNode
	if p.Upgrade.Strategy == BlueGreen {
		batchSoak, _ := time.ParseDuration(p.Upgrade.BatchSoak)
		soak, _ := time.ParseDuration(p.Upgrade.Soak)
		batches := (nodes + *p.Upgrade.BatchNodes - 1) / *p.Upgrade.BatchNodes
		timeout += min(longestSoak, soak+time.Duration(batches)*batchSoak)
	}
	return timeout
}
