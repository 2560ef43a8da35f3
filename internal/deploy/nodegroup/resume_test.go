package nodegroup

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// byZone has each group's machines in each zone.
type byZone map[string]map[string]int

func (s byZone) CountIn(zone string, groups []string) (count int) {
	for _, group := range groups {
		count += s[group][zone]
	}
	return count
}

// lastSettings have drifted once their group is gone.
type lastSettings struct{ repairs int }

func (l lastSettings) Applied() ([]string, int) { return []string{"web"}, l.repairs }
func (lastSettings) Drifted(survey byZone) bool { return survey["web"] == nil }

func TestResume(t *testing.T) {
	live := byZone{"web": {"a": 1, "b": 2, "c": 4}, "other": {"a": 8}}
	zonal := [][]string{{"b"}, {"a"}, {"new"}}
	for name, c := range map[string]struct {
		survey  byZone
		units   [][]string
		repairs int
		counts  []int
	}{
		"each zone keeps its machines":         {live, zonal, 2, []int{2, 1, 0}},
		"a unit adds up its zones":             {live, [][]string{{"a", "c"}}, 2, []int{5}},
		"drift adds one repair":                {byZone{"other": {"a": 8}}, zonal, 3, []int{0, 0, 0}},
		"a cluster with no groups has drifted": {byZone{}, zonal, 3, []int{0, 0, 0}},
		"a cloud that is away is not drift":    {nil, zonal, 2, []int{0, 0, 0}},
	} {
		repairs, counts := Resume(&lastSettings{repairs: 2}, func() byZone { return c.survey }, c.units)
		assert.Equal(t, c.repairs, repairs, name)
		assert.Equal(t, c.counts, counts, name)
	}
}

func TestANewPoolAsksTheCloudNothing(t *testing.T) {
	repairs, counts := Resume((*lastSettings)(nil), func() byZone {
		t.Error("the cloud was asked")
		return nil
	}, [][]string{{"a"}, {"b"}})
	assert.Zero(t, repairs)
	assert.Equal(t, []int{0, 0}, counts)
}
