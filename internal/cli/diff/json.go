package diff

import (
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile/edit"
)

// The keys that decide how many nodes or volumes there are, and of what kind. They are the pool's or the storage's
// own, or else those of its owner.
var (
	nodeKeys   = []string{"size", "autoscale", "instanceType", "cpus", "memory", "spot", "pool", "replicas"}
	volumeKeys = []string{"size", "replicas"}
)

// Rows is the JSON array, which is never null.
func (d Diff) Rows() []Row {
	rows := append([]Row{}, d.errors...)
	causes := causes{map[problem.Path]int{}, map[problem.Path]int{}, map[problem.Path]int{}}
	for _, row := range d.Edit.Rows {
		causes.add(row, len(rows))
		rows = append(rows, Row{Row: row})
	}
	if len(rows) == 0 {
		return rows
	}
	for _, one := range d.Edit.Nodes {
		row := &rows[causes.of(one.Path, nodeKeys)]
		row.Nodes = append(row.Nodes, one)
	}
	for _, one := range d.Edit.Volumes {
		row := &rows[causes.of(one.Path, volumeKeys)]
		row.Volumes = append(row.Volumes, one)
	}
	if d.Cost != nil {
		rows[0].Cost = &price{d.Cost.String(), d.Cost}
	}
	return rows
}

// causes has a row for each path: one at it, one at or below it, and one below it that rebuilds or is refused.
type causes struct{ at, within, rebuilding map[problem.Path]int }

func (c causes) add(row edit.Row, place int) {
	c.at[row.Path] = place
	for path := row.Path; path != ""; path = path.Parent() {
		c.within[path] = place
		if row.Impact == change.Replace || row.Impact == change.Refused {
			c.rebuilding[path] = place
		}
	}
}

// of finds the row for the nodes or volumes at a path: the nearest one that is around them or at one of the keys.
// A site that is rebuilt has its row in the platform's block.
func (c causes) of(path problem.Path, keys []string) int {
	for outer := path; outer != ""; outer = outer.Parent() {
		if row, found := c.at[outer]; found {
			return row
		}
		for _, key := range keys {
			if row, found := c.within[outer.Field(key)]; found {
				return row
			}
		}
	}
	for outer := path; outer != ""; outer = outer.Parent() {
		if row, found := c.rebuilding[outer]; found {
			return row
		}
	}
	return 0
}
