package change_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

type disk struct {
	Size int `json:"size"`
}

type common struct {
	Labels map[string]string `json:"labels"`
}

type machine struct {
	common
	Root    disk   `json:"root"`
	Extra   *disk  `json:"extra"`
	Other   disk   `json:"other"`
	Spot    bool   `json:"spot"`
	Rowless string `json:"rowless"`
	Derived bool   `json:"-"`
}

var table = change.Table[machine]{
	"labels": {Impact: change.InPlace},
	"root.size": {Impact: change.Rolling, Override: func(old, now machine) (special change.Verdict) {
		if now.Root.Size < old.Root.Size {
			return change.Is(change.Refused, "cannot shrink")
		}
		return special
	}},
	"extra":      {Impact: change.Create},
	"extra.size": {Impact: change.Replace},
	"other":      {Delegated: true},
	"spot":       {Unsupported: "does not exist here; remove it"},
}

func TestCompare(t *testing.T) {
	type verdicts = map[problem.Path]change.Impact
	for name, c := range map[string]struct {
		old, now machine
		want     verdicts
	}{
		"embedded field":        {machine{}, machine{common: common{map[string]string{"a": "b"}}}, verdicts{"m.labels": change.InPlace}},
		"empty is as unset":     {machine{}, machine{common: common{map[string]string{}}}, verdicts{}},
		"ordinary case":         {machine{}, machine{Root: disk{2}}, verdicts{"m.root.size": change.Rolling}},
		"special case":          {machine{Root: disk{2}}, machine{}, verdicts{"m.root.size": change.Refused}},
		"block added":           {machine{}, machine{Extra: &disk{1}}, verdicts{"m.extra": change.Create}},
		"block edited":          {machine{Extra: &disk{1}}, machine{Extra: &disk{2}}, verdicts{"m.extra.size": change.Replace}},
		"another table's field": {machine{}, machine{Other: disk{1}}, verdicts{}},
		"not a key":             {machine{}, machine{Derived: true}, verdicts{}},
		"no row":                {machine{}, machine{Rowless: "a"}, verdicts{"m.rowless": change.Refused}},
		"row with no impact":    {machine{}, machine{Spot: true}, verdicts{"m.spot": change.Refused}},
	} {
		got := verdicts{}
		for _, one := range table.Compare("m", c.old, c.now) {
			got[one.Path] = one.Impact
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestAFieldThatThePlatformDoesNotAnswerForIsRefusedFromTheStart(t *testing.T) {
	var problems problem.List
	table.RefuseUnsupported("m", machine{Root: disk{1}, Extra: &disk{1}, Other: disk{1}}, &problems)
	require.NoError(t, problems.Err())

	table.RefuseUnsupported("m", machine{Spot: true, Rowless: "a"}, &problems)
	assert.ErrorContains(t, problems.Err(), "m.spot: does not exist here")
	assert.ErrorContains(t, problems.Err(), "m.rowless: is not supported on this platform")

	var inBlock problem.List
	change.Table[machine]{"extra": {Impact: change.Create}}.RefuseUnsupported("m", machine{Extra: &disk{1}}, &inBlock)
	assert.ErrorContains(t, inBlock.Err(), "m.extra.size: is not supported")
}

func TestEntriesShowAMissingRow(t *testing.T) {
	assert.Equal(t, []change.Entry{
		{Field: "labels", Impact: change.InPlace}, {Field: "root.size", Impact: change.Rolling},
		{Field: "extra", Impact: change.Create}, {Field: "extra.size", Impact: change.Replace}, {Field: "rowless"},
	}, table.Entries())
}

func TestOnlyRollingChangesAreCounted(t *testing.T) {
	counted := change.Counted([]change.Change{change.Is(change.Rolling, "rolls").At("a"), change.Is(change.InPlace, "stays").At("b")}, 3, "node")
	assert.Equal(t, "a: rolling: rolls (3 nodes)", counted[0].String())
	assert.Equal(t, "b: in-place: stays", counted[1].String())
}
