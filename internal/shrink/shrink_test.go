package shrink

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/sizing"
)

func TestChoose(t *testing.T) {
	fixed := func(size int) sizing.Shape { return sizing.Shape{Min: size, Max: size} }
	store := func(id string, group int) Machine {
		return Machine{ID: id, Group: group, pods: 1, databasePods: 1, volumePods: 1}
	}
	for name, c := range map[string]struct {
		shape    sizing.Shape
		counts   []int
		machines []Machine
		want     []string
	}{
		"the emptiest goes":            {fixed(2), []int{3}, []Machine{{ID: "a", pods: 5}, {ID: "b", pods: 1}, {ID: "c", pods: 3}}, []string{"b"}},
		"a volume outweighs many pods": {fixed(1), []int{2}, []Machine{store("a", 0), {ID: "b", pods: 50}}, []string{"b"}},
		"the zone without volumes":     {fixed(2), []int{1, 1, 1}, []Machine{store("a", 0), {ID: "b", Group: 1}, store("c", 2)}, []string{"b"}},
		"unstarted machines go first":  {fixed(2), []int{3}, []Machine{{ID: "a"}, {ID: "b"}}, nil},
		"all go at size zero":          {fixed(0), []int{2}, []Machine{{ID: "b"}, {ID: "a"}}, []string{"a", "b"}},
		"autoscaled, down to the most": {sizing.Shape{Max: 2, Autoscaled: true}, []int{3}, []Machine{{ID: "a"}, {ID: "b"}, {ID: "c"}}, []string{"a"}},
		"floating, in whichever zone":  {sizing.Shape{Max: 2, Floating: true}, []int{2, 1}, []Machine{store("a", 0), store("b", 0), {ID: "c", Group: 1}}, []string{"c"}},
		"dedicated, in whichever zone": {sizing.Shape{Min: 3, Max: 3, Dedicated: true}, []int{2, 1, 1},
			[]Machine{store("a", 0), store("b", 0), {ID: "c", Group: 1}, store("d", 2)}, []string{"c"}},
	} {
		var chosen []string
		for _, one := range choose(c.shape, c.counts, c.machines) {
			chosen = append(chosen, one.ID)
		}
		assert.Equal(t, c.want, chosen, name)
	}
}
