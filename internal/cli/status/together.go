package status

import (
	"slices"
	"sync"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

// together asks about several things at once, so that a large site does not take a round trip for each in turn.
// The answers keep the order of the things.
func together[Thing, Answer any](things []Thing, ask func(Thing) Answer) []Answer {
	answers, slots := make([]Answer, len(things)), make(chan struct{}, 16)
	var asking sync.WaitGroup
	for i, thing := range things {
		slots <- struct{}{}
		asking.Go(func() {
			defer func() { <-slots }()
			answers[i] = ask(thing)
		})
	}
	asking.Wait()
	return answers
}

// eachDatabase gives the rows of all databases, in the order of their names.
func eachDatabase(declared map[string]tidbspec.Cluster, check func(name string, spec tidbspec.Cluster) []Row) []Row {
	return slices.Concat(together(plain.Keys(declared), func(name string) []Row { return check(name, declared[name]) })...)
}
