package inventory

import (
	"cmp"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/databaseform"
	"github.com/shoal-iac/shoal/internal/site/gke"
	"github.com/shoal-iac/shoal/internal/site/sorting"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// dashboardSize is what tidbobject gives TiDB Dashboard.
const dashboardSize = "10Gi"

// Volumes are like volumes of one part of a database, one for each pod.
type Volumes struct {
	// Path is unique. It is the part's path with storage, storageVolumes.NAME, sortVolume or dashboard.
	Path           problem.Path
	Site, Database string
	Role           tidbspec.Role
	// Name is empty for the part's main volume, and otherwise "sort", "dashboard" or that of an extra volume.
	Name  string
	Count int
	// Size is that of each, as the file has it.
	Size nodespec.Quantity
	Disk
	// Class names a storage class that Shoal does not make.
	Class string
	// Local volumes are their nodes' own disks.
	Local bool
	// Kept volumes outlive their pods, so a scale-in or a removal leaves them.
	Kept bool
}

func volumesOf(name string, site stackfile.Site) []Volumes {
	var all []Volumes
	for _, key := range plain.Keys(site.TidbClusters) {
		database := site.TidbClusters[key]
		for _, part := range database.Parts() {
			if database.Adopt != nil && part.Component != nil && part.Component.Replicas == nil {
				continue
			}
			at := stackfile.DatabasePath(name, key).Field(string(part.Role))
			for _, one := range claimsOf(at, &database, part) {
				if one.Size == "" {
					continue
				}
				kind := ""
				if one.Class == "" && !one.Local && database.Adopt == nil {
					kind = volumeType(site, part)
				}
				one.Site, one.Database, one.Role, one.Count = name, key, part.Role, part.Replicas()
				one.Disk = diskOf(kind, one.Size, part.Storage.IOPS, part.Storage.Throughput)
				all = append(all, one)
			}
		}
	}
	return all
}

// claimsOf lists what each pod of a part claims.
func claimsOf(at problem.Path, database *tidbspec.Cluster, part tidbspec.Part) []Volumes {
	var all []Volumes
	storage := part.Storage
	if part.Role.HasVolumes() {
		all = append(all, Volumes{Path: at.Field("storage"), Size: storage.Size, Class: storage.Class, Local: storage.Local, Kept: !storage.Local})
	}
	for _, extra := range part.ExtraVolumes() {
		all = append(all, Volumes{Path: at.Field("storageVolumes").Key(extra.Name), Name: extra.Name, Size: extra.Size, Class: cmp.Or(extra.Class, storage.Class), Kept: true})
	}
	if part.Role == tidbspec.Monitor && database.Monitoring.Dashboard {
		all = append(all, Volumes{Path: at.Field("dashboard"), Name: "dashboard", Size: dashboardSize, Class: storage.Class, Kept: true})
	}
	if part.Role == tidbspec.TiCDC {
		if sort := sortVolume(database); sort != nil {
			all = append(all, Volumes{Path: at.Field("sortVolume"), Name: "sort", Size: sort.Size, Class: sort.Class})
		}
	}
	return all
}

// sortVolume is that of a new TiCDC. Where the key is unset, one that is deployed keeps what it has.
func sortVolume(database *tidbspec.Cluster) *tidbspec.SortVolume {
	written := database.TiCDC.SortVolume
	if _, mounted := sorting.Folder(*database); mounted || written == nil && database.Adopt != nil {
		return nil
	}
	volume := *cmp.Or(written, &tidbspec.SortVolume{})
	if volume.Size = volume.Size.Or(databaseform.SortVolumeSize); volume.Size == "0" {
		return nil
	}
	return &volume
}

// volumeType is that of the class which Shoal makes for a part.
func volumeType(site stackfile.Site, part tidbspec.Part) string {
	switch {
	case site.EKS != nil:
		return gp3
	case site.GKE == nil:
		return ""
	case gke.Volume(part, site.NodePools[part.Pool].InstanceType).Hyperdisk:
		return hyperdisk
	}
	return pdSSD
}
