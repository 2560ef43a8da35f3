package record

import (
	"encoding/json"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/aws/awsspec"
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// base has listed pools, and TiDB on nodes of its own.
var base = stacktest.EKS.Edit(stacktest.Database, "tidb={}")

const (
	pools     = stacktest.Site + ".nodePools."
	tidbNodes = stacktest.Database + ".tidb.nodes"
)

// stored is the file's records as a release of that format wrote them. That release did not store what lacks matches.
func stored(file stackfile.File, format int, lacks string) map[string]string {
	texts, site := map[string]string{}, file.Sites["west"]
	add := func(path string, one Record) {
		one.Format, one.Owner, one.Prefix = format, "west", "west"
		texts[path] = regexp.MustCompile(lacks).ReplaceAllString(plain.JSON(one), "")
	}
	for name, pool := range site.NodePools {
		add(pools+name, Record{Name: name, Pool: &pool})
	}
	add(stacktest.Database, Record{Name: "orders", Database: new(site.TidbClusters["orders"])})
	site.NodePools, site.TidbClusters = nil, nil
	add(stacktest.Site, Record{Site: &site})
	return texts
}

// edits is what the guard finds between the records and the file.
func edits(t *testing.T, h history, texts map[string]string, now stackfile.File) map[string]change.Impact {
	stack, err := h.assemble(texts)
	require.NoError(t, err)
	old := now
	old.Sites = stack.Sites
	changes, _ := guard.Review(guard.Deployed{File: old}, now)
	found := map[string]change.Impact{}
	for _, one := range changes {
		found[string(one.Path)] = one.Impact
	}
	return found
}

// These tests pretend that disk.size came with format 2. Its default is 50Gi.
const withoutDisks = `"disk":\{"size":"50Gi"\},`

func diskSizeWas(size string) history {
	return history{{format: 2, in: reflect.TypeFor[nodespec.Disk](), key: "size", was: size}}
}

var everyDiskRolls = map[string]change.Impact{
	pools + "apps.disk.size": change.Rolling, pools + "data.disk.size": change.Rolling,
	pools + "system.disk.size": change.Rolling, tidbNodes + ".disk.size": change.Rolling,
}

func TestANewKeyIsNotTakenForAnEdit(t *testing.T) {
	file := base.Load(t)
	old := stored(file, 1, withoutDisks)
	assert.Equal(t, everyDiskRolls, edits(t, nil, old, file), "without its line, the key looks like an edit")
	assert.Empty(t, edits(t, diskSizeWas("50Gi"), old, file))
}

func TestAChangedDefaultIsNotHidden(t *testing.T) {
	old := stored(base.Load(t), 1, withoutDisks)
	assert.Equal(t, everyDiskRolls, edits(t, diskSizeWas("40Gi"), old, base.Load(t)))

	kept := base.Edit(stacktest.Site, "nodePools.apps.disk.size=40Gi; nodePools.data.disk.size=40Gi; nodePools.system.disk.size=40Gi; tidbClusters.orders.tidb.nodes.disk.size=40Gi")
	assert.Empty(t, edits(t, diskSizeWas("40Gi"), old, kept.Load(t)), "a file that spells out the old behaviour edits nothing")
}

func TestALineFillsOnlyWhatItsReleaseLacked(t *testing.T) {
	file := base.Load(t)
	spot := laterKey{format: 2, in: reflect.TypeFor[nodespec.Machine](), key: "spot", was: true}
	assert.Contains(t, edits(t, history{spot}, stored(file, 1, "^$"), file), pools+"apps.spot", "Machine is embedded in Pool")
	assert.Empty(t, edits(t, history{spot}, stored(file, 2, "^$"), file), "format 2 leaves the key out because it is false")
	assert.Empty(t, edits(t, diskSizeWas("40Gi"), stored(file, 1, "^$"), file), "a stored value wins")

	for platform, applies := range map[string]bool{"eks": true, "gke": false} {
		spot.platform = platform
		assert.Equal(t, applies, len(edits(t, history{spot}, stored(file, 1, "^$"), file)) > 0, platform)
	}
}

func TestALineReachesASitesBlockAndTheItemsOfLists(t *testing.T) {
	file := base.Edit(stacktest.Pool, "taints=[{key: a, effect: NoSchedule}]").Load(t)
	h := history{
		{format: 2, in: reflect.TypeFor[awsspec.Account](), key: "region", was: "us-west-2", platform: "eks"},
		{format: 3, in: reflect.TypeFor[nodespec.Taint](), key: "effect", was: "NoSchedule"},
		{format: 3, in: reflect.TypeFor[nodespec.Autoscale](), key: "max", was: 9},
	}
	old := stored(file, 1, `"region":"us-west-2",|,"effect":"NoSchedule"`)
	assert.NotEmpty(t, edits(t, nil, old, file))
	assert.Empty(t, edits(t, h, old, file))
	assert.Equal(t, 3, h.format())
}

func TestEachLineNamesAKeyAndAValueOfItsType(t *testing.T) {
	for _, line := range append(diskSizeWas("50Gi"), laterKeys...) {
		tree, value := map[string]any{}, reflect.New(line.in).Interface()
		line.fill(tree, line.in)
		require.Contains(t, tree, line.key, "%s has no such key", line.in)
		require.NoError(t, json.Unmarshal([]byte(plain.JSON(tree)), value))
		require.Greater(t, line.format, 1)
	}
}

func TestARecordThatCannotBeUnderstoodIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		`{"format": 99, "site": "of another shape"}`: "deployed by a later Shoal",
		`{"format": 1, "site": {"renamed": true}}`:   `unknown field "renamed"`,
		`{"format": 1, "site": []}`:                  "cannot be read",
		`{"format": 1}`:                              "holds no site",
	} {
		_, err := ReadSite(stacktest.Site, text)
		assert.ErrorContains(t, err, stacktest.Site, text)
		assert.ErrorContains(t, err, want, text)
	}
}
