package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/sizing"
)

func TestChoose(t *testing.T) {
	fixed := func(size int) sizing.Shape { return sizing.Shape{Min: size, Max: size} }
	store := func(id string, group int) machine {
		return machine{id: id, group: group, pods: 1, databasePods: 1, volumePods: 1}
	}
	for name, c := range map[string]struct {
		shape    sizing.Shape
		counts   []int
		machines []machine
		want     []string
	}{
		"the emptiest goes":            {fixed(2), []int{3}, []machine{{id: "a", pods: 5}, {id: "b", pods: 1}, {id: "c", pods: 3}}, []string{"b"}},
		"a volume outweighs many pods": {fixed(1), []int{2}, []machine{store("a", 0), {id: "b", pods: 50}}, []string{"b"}},
		"the zone without volumes":     {fixed(2), []int{1, 1, 1}, []machine{store("a", 0), {id: "b", group: 1}, store("c", 2)}, []string{"b"}},
		"unstarted machines go first":  {fixed(2), []int{3}, []machine{{id: "a"}, {id: "b"}}, nil},
		"all go at size zero":          {fixed(0), []int{2}, []machine{{id: "b"}, {id: "a"}}, []string{"a", "b"}},
		"autoscaled, down to the most": {sizing.Shape{Max: 2, Autoscaled: true}, []int{3}, []machine{{id: "a"}, {id: "b"}, {id: "c"}}, []string{"a"}},
		"dedicated, in whichever zone": {sizing.Shape{Min: 3, Max: 3, Dedicated: true}, []int{2, 1, 1},
			[]machine{store("a", 0), store("b", 0), {id: "c", group: 1}, store("d", 2)}, []string{"c"}},
	} {
		var chosen []string
		for _, one := range choose(c.shape, c.counts, c.machines) {
			chosen = append(chosen, one.id)
		}
		assert.Equal(t, c.want, chosen, name)
	}
}

func TestEditOf(t *testing.T) {
	type tags = map[string]string
	for name, c := range map[string]struct {
		live, wanted, before tags
		want                 tagEdit
	}{
		"added or changed":     {tags{"a": "1"}, tags{"a": "2", "b": ""}, tags{"a": "1"}, tagEdit{set: []string{"a", "b"}}},
		"removed":              {tags{"a": "1"}, nil, tags{"a": "1"}, tagEdit{remove: []string{"a"}}},
		"removed by hand":      {nil, tags{"a": "1"}, tags{"a": "1"}, tagEdit{set: []string{"a"}}},
		"already gone":         {nil, nil, tags{"a": "1"}, tagEdit{}},
		"other people's stays": {tags{"a": "1", "theirs": "x"}, tags{"a": "1"}, nil, tagEdit{}},
	} {
		assert.Equal(t, c.want, editOf(c.live, c.wanted, c.before), name)
	}
}
