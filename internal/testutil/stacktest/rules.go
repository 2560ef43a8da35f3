package stacktest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// Rule is an edit, the path of the problem that it causes, and part of the remedy.
// It is an alias, so that go vet lets tables leave the field names out.
type Rule = struct{ Edit, At, Remedy string }

// Refuses requires that each edit of the file causes its error. Paths start at under, as in Edit.
func (f File) Refuses(t *testing.T, under string, rules []Rule) {
	f.check(t, under, rules, func(_ *testing.T, problems *problem.List) []problem.Problem { return problems.Errors })
}

// Warns requires that each edit of the file is valid, and causes its warning.
func (f File) Warns(t *testing.T, under string, rules []Rule) {
	f.check(t, under, rules, func(t *testing.T, problems *problem.List) []problem.Problem {
		require.NoError(t, problems.Err())
		return problems.Warnings
	})
}

func (f File) check(t *testing.T, under string, rules []Rule, pick func(*testing.T, *problem.List) []problem.Problem) {
	for _, r := range rules {
		t.Run(r.Edit[:min(len(r.Edit), 80)], func(t *testing.T) {
			_, problems := stackfile.Load(f.Edit(under, r.Edit).Config(t))
			found, at := pick(t, problems), problem.Path(Resolve(under, r.At))
			matches := func(p problem.Problem) bool { return p.Path == at && strings.Contains(p.Message, r.Remedy) }
			require.True(t, slices.ContainsFunc(found, matches), "no %q at %s among %q", r.Remedy, at, found)
			assert.NotContains(t, fmt.Sprint(found), "%!")
		})
	}
}

// Numbered formats the numbers from 0 up to count, and joins them with commas.
func Numbered(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}
