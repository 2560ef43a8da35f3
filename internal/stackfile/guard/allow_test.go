package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

var destructions = map[string]struct {
	path, action string
	edit         func(stacktest.File) stacktest.File
}{
	"database removed": {stacktest.Database, "delete", func(f stacktest.File) stacktest.File { return f.Edit(stacktest.Database, "=-") }},
	"site rebuilt": {stacktest.Site + ".eks.vpc.cidr", "replace", func(f stacktest.File) stacktest.File {
		return f.Edit(stacktest.Site, "eks.vpc.cidr=10.9.0.0/16")
	}},
	"site renamed": {stacktest.Site, "delete", func(f stacktest.File) stacktest.File {
		return stacktest.File(strings.Replace(string(f), "west:", "east:", 1))
	}},
}

func TestAllowMatchesExactly(t *testing.T) {
	for name, d := range destructions {
		t.Run(name, func(t *testing.T) {
			edited := d.edit(stacktest.EKS)
			other := map[string]string{"delete": "replace", "replace": "delete"}[d.action]
			for _, wrong := range []stacktest.File{
				edited.Allowing(d.path, other), edited.Allowing(d.path+"s", d.action), edited.Allowing(stacktest.Site+".tidbClusters", d.action),
			} {
				_, problems := review(t, stacktest.EKS, wrong)
				assert.ErrorContains(t, problems.Err(), fmt.Sprintf("add {path: %s, action: %s} to shoal:allow", d.path, d.action))
				assert.Contains(t, fmt.Sprint(problems.Warnings), "allow[0]: allows nothing")
			}
			_, problems := review(t, stacktest.EKS, edited.Allowing(d.path, d.action))
			assert.NoError(t, problems.Err())
			assert.Empty(t, problems.Warnings)
		})
	}
}

func TestAllowDoesNotLiftARefusal(t *testing.T) {
	older := stacktest.EKS.Edit(stacktest.Database, "version=v8.1.0").Allowing(stacktest.Database+".version", "replace")
	_, problems := review(t, stacktest.EKS, older)
	require.ErrorContains(t, problems.Err(), "cannot be downgraded")
}

func TestProtectTakesTwoUpdates(t *testing.T) {
	protected := stacktest.EKS.Edit("", "protect=true")
	for name, d := range destructions {
		t.Run(name, func(t *testing.T) {
			allowed := protected.Allowing(d.path, d.action)
			for _, atOnce := range []stacktest.File{allowed, allowed.Edit("", "protect=false")} {
				_, problems := review(t, protected, d.edit(atOnce))
				assert.ErrorContains(t, problems.Err(), "takes two updates")
			}
			_, first := review(t, protected, allowed)
			assert.NoError(t, first.Err())
			assert.Contains(t, fmt.Sprint(first.Warnings), "lifts the protection of")
			_, second := review(t, allowed, d.edit(allowed))
			assert.NoError(t, second.Err())
			assert.Empty(t, second.Warnings)
		})
	}
}

func TestAllowingOneDatabaseKeepsTheRestProtected(t *testing.T) {
	file := stacktest.EKS.Edit(stacktest.Site, "/protect=true; tidbClusters.sales={version: v8.5.7}").Allowing(stacktest.Database, "delete").Load(t)
	assert.False(t, guard.Protects(file, "west", "orders"))
	assert.True(t, guard.Protects(file, "west", "sales"))
	assert.True(t, guard.Protects(file, "west", ""))
}
