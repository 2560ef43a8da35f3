// Package sorting says where a database's TiCDC keeps the changes that it has yet to send.
package sorting

import (
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/rules/databaseform"
)

// Folder is the folder in which TiCDC sorts, and whether storageVolumes or the patch have a volume for it already.
func Folder(spec tidbspec.Cluster) (folder string, mounted bool) {
	if spec.TiCDC == nil {
		return "", false
	}
	var mounts []string
	for _, volume := range spec.TiCDC.StorageVolumes {
		mounts = append(mounts, volume.MountPath)
	}
	return databaseform.SortFolder(spec.TiCDC.Config, spec.Patch, mounts)
}
