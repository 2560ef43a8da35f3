package stacktest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/shoal-iac/shoal/internal/testutil/stacktest"
)

// An edit that went astray would leave many tests checking the base file.
func TestEditsLandWhereTheySay(t *testing.T) {
	const base stacktest.File = "{sites: {west: {pool: {size: 1, spot: true}}}}"
	for edits, want := range map[string]string{
		"":                       string(base),
		"size=3; spot=-":         "{sites: {west: {pool: {size: 3}}}}",
		"={a: b=c}; disk.size=1": "{sites: {west: {pool: {a: b=c, disk: {size: 1}}}}}",
		`=-; ~version="1.30"`:    `{sites: {west: {version: "1.30"}}}`,
		"/sites=-; /tags=[a]":    "{tags: [a]}",
	} {
		assert.YAMLEq(t, want, string(base.Edit(stacktest.Site+".pool", edits)), edits)
	}
	assert.Panics(t, func() { base.Edit("", "size={") })
}

func TestAllowingAddsToEarlierEntries(t *testing.T) {
	file := stacktest.File("{protect: true}").Allowing("a", "delete").Allowing("b", "replace")
	assert.YAMLEq(t, "config: {protect: true, allow: [{path: a, action: delete}, {path: b, action: replace}]}", string(file.Text()))
}

func TestTheBaseFilesAreSound(t *testing.T) {
	for _, base := range []stacktest.File{stacktest.EKS, stacktest.GKE, stacktest.VSphere, stacktest.SNO} {
		assert.Contains(t, base.Load(t).Sites, "west")
	}
	assert.Len(t, stacktest.Many(12).Load(t).Sites["west"].TidbClusters, 12)
}
