package nodegroup

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// everyCase tries each small shape on three groups with each small count.
func everyCase(try func(s Shape, counts []int, name string)) {
	for most := range 9 {
		shapes := []Shape{{Min: most, Max: most}, {Min: most, Max: most, Dedicated: true}}
		for fewest := 0; fewest <= most && most >= 3; fewest++ {
			shapes = append(shapes, Shape{Min: fewest, Max: most, Autoscaled: true})
		}
		for _, shape := range shapes {
			for n := range 64 {
				counts := []int{n % 4, n / 4 % 4, n / 16}
				try(shape, counts, fmt.Sprintf("%+v from %v", shape, counts))
			}
		}
	}
}

func TestWantedMeetsTheShapeAndThenRests(t *testing.T) {
	everyCase(func(s Shape, counts []int, name string) {
		wanted := s.Wanted(counts, nil)
		require.Equal(t, wanted, s.Wanted(wanted, nil), name)
		if s.Dedicated && Sum(counts) > s.Max {
			require.Equal(t, counts, wanted, name)
			require.False(t, s.Matches(s.ScalingsFor(counts)), name)
			return
		}
		require.True(t, s.Min <= Sum(wanted) && Sum(wanted) <= s.Max, name)
		require.True(t, s.Matches(s.ScalingsFor(wanted)), name)
		if !s.Dedicated && !s.Autoscaled {
			require.LessOrEqual(t, slices.Max(wanted)-slices.Min(wanted), 1, name)
		}
	})
}

func TestGrownTakesNothingAwayAndSuitsEKS(t *testing.T) {
	everyCase(func(s Shape, counts []int, name string) {
		grown := s.Grown(counts)
		require.GreaterOrEqual(t, Sum(Counts(grown)), s.Min, name)
		for i, group := range grown {
			require.GreaterOrEqual(t, group.Desired, counts[i], name)
			require.True(t, group.Min <= group.Desired && group.Desired <= group.Max && group.Max >= 1, name)
		}
	})
}

func TestWanted(t *testing.T) {
	for name, c := range map[string]struct {
		shape              Shape
		counts, load, want []int
	}{
		"an autoscaled count stays":  {Shape{Min: 1, Max: 9, Autoscaled: true}, []int{7}, nil, []int{7}},
		"a raised minimum lifts it":  {Shape{Min: 4, Max: 9, Autoscaled: true}, []int{2}, nil, []int{4}},
		"an uneven share stays put":  {Shape{Min: 4, Max: 4}, []int{1, 1, 2}, nil, []int{1, 1, 2}},
		"load keeps its machines":    {Shape{Min: 4, Max: 4}, []int{2, 2, 2}, []int{0, 3, 1}, []int{1, 2, 1}},
		"dedicated fills thin zones": {Shape{Min: 5, Max: 5, Dedicated: true}, []int{2, 0, 1}, nil, []int{2, 2, 1}},
	} {
		assert.Equal(t, c.want, c.shape.Wanted(c.counts, c.load), name)
	}
}
