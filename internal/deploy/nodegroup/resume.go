package nodegroup

// Survey is a cluster's groups by name, as a cloud describes them. It is nil if the cloud could not be asked.
type Survey[Group any] interface {
	~map[string]Group
	// CountIn is the number of the named groups' machines in a zone.
	CountIn(zone string, groups []string) int
}

// Settings is what an update stored for a pool. Each cloud has its own shape, and its own survey S.
type Settings[S any] interface {
	// Applied gives the groups that the settings were for, and the repairs that they had counted.
	Applied() (groups []string, repairs int)
	// Drifted reports whether the groups are no longer as the settings left them.
	Drifted(S) bool
}

// Resume carries a pool on from its last settings. They are nil for a new pool, which needs no survey.
// units has the zones of each unit that the cloud scales.
//
// Drift adds a repair, which makes the engine apply the settings again.
// counts has the machines in each unit's zones now.
// A group that replaces another starts with those, as it needs nodes where the old one's pods and volumes are.
func Resume[T Settings[S], S Survey[Group], Group any](last *T, survey func() S, units [][]string) (repairs int, counts []int) {
	counts = make([]int, len(units))
	if last == nil {
		return 0, counts
	}
	groups, repairs := (*last).Applied()
	live := survey()
	if live == nil {
		return repairs, counts
	}
	if (*last).Drifted(live) {
		repairs++
	}
	for i, zones := range units {
		for _, zone := range zones {
			counts[i] += live.CountIn(zone, groups)
		}
	}
	return repairs, counts
}
