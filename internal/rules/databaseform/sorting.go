package databaseform

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// SortVolumeSize is what a new TiCDC gets for its sorting folder.
const SortVolumeSize = "100Gi"

// SortFolder is the folder in which a TiCDC with this config sorts, and whether a volume holds it already. That is one
// of its storageVolumes, whose paths are in mounts, or one that the database's patch mounts.
func SortFolder(config, patch map[string]any, mounts []string) (folder string, mounted bool) {
	folder, _ = config["data-dir"].(string)
	folder = path.Clean(cmp.Or(folder, "/tmp/cdc_data"))
	holds := func(mount string) bool { return mount != "" && strings.HasPrefix(folder+"/", path.Clean(mount)+"/") }
	// The patch has rules of its own for its shape.
	patched, _ := plain.Convert[[]struct{ MountPath string }](plain.At(patch, "spec", "ticdc", "additionalVolumeMounts"))
	for _, one := range patched {
		if holds(one.MountPath) {
			return folder, true
		}
	}
	return folder, slices.ContainsFunc(mounts, holds)
}
