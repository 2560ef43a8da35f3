package nodegroup

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestChoose(t *testing.T) {
	fixed := func(size int) Shape { return Shape{Min: size, Max: size} }
	store := func(id string, group int) Machine {
		return Machine{ID: id, Group: group, pods: 1, databasePods: 1, volumePods: 1}
	}
	in := func(zone, id string, pods int) Machine {
		node := &corev1.Node{}
		node.Labels = map[string]string{corev1.LabelTopologyZone: zone}
		return Machine{ID: id, node: node, pods: pods}
	}
	for name, c := range map[string]struct {
		shape    Shape
		counts   []int
		machines []Machine
		want     []string
	}{
		"the emptiest goes":            {fixed(2), []int{3}, []Machine{{ID: "a", pods: 5}, {ID: "b", pods: 1}, {ID: "c", pods: 3}}, []string{"b"}},
		"a volume outweighs many pods": {fixed(1), []int{2}, []Machine{store("a", 0), {ID: "b", pods: 50}}, []string{"b"}},
		"the zone without volumes":     {fixed(2), []int{1, 1, 1}, []Machine{store("a", 0), {ID: "b", Group: 1}, store("c", 2)}, []string{"b"}},
		"unstarted machines go first":  {fixed(2), []int{3}, []Machine{{ID: "a"}, {ID: "b"}}, nil},
		"zones stay even":              {fixed(2), []int{4}, []Machine{in("x", "a", 0), in("x", "b", 0), in("y", "c", 1), in("y", "d", 2)}, []string{"a", "c"}},
		"all go at size zero":          {fixed(0), []int{2}, []Machine{{ID: "b"}, {ID: "a"}}, []string{"a", "b"}},
		"autoscaled, down to the most": {Shape{Max: 2, Autoscaled: true}, []int{3}, []Machine{{ID: "a"}, {ID: "b"}, {ID: "c"}}, []string{"a"}},
		"floating, in whichever zone":  {Shape{Max: 2, Floating: true}, []int{2, 1}, []Machine{store("a", 0), store("b", 0), {ID: "c", Group: 1}}, []string{"c"}},
		"dedicated, in whichever zone": {Shape{Min: 3, Max: 3, Dedicated: true}, []int{2, 1, 1},
			[]Machine{store("a", 0), store("b", 0), {ID: "c", Group: 1}, store("d", 2)}, []string{"c"}},
	} {
		var chosen []string
		for _, one := range choose(c.shape, c.counts, c.machines) {
			chosen = append(chosen, one.ID)
		}
		assert.Equal(t, c.want, chosen, name)
	}
}
