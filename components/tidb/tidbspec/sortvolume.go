package tidbspec

import (
	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/databaseform"
)

// SortVolume is where a pod of TiCDC keeps the changes that it has yet to send. The volume comes and goes with its pod.
type SortVolume struct {
	// Size is the size of each volume in binary units. With 0 there is none, and TiCDC sorts on its node's disk.
	// Default: 100Gi.
	Size nodespec.Quantity `json:"size,omitempty"`
	// Class names an existing storage class, whose reclaim policy should be Delete. Default: a new class, or the
	// site's where Shoal makes none.
	Class string `json:"class,omitempty"`
}

func (c Cluster) validateSortVolumes(cluster problem.Path, problems *problem.List) {
	for _, part := range c.Parts() {
		if part.Component == nil || part.Component.SortVolume == nil {
			continue
		}
		at, volume := cluster.Field(string(part.Role)+".sortVolume"), part.Component.SortVolume
		if part.Role != TiCDC {
			problems.Add(at, "is only for TiCDC; remove it")
			continue
		}
		problems.Match(at.Field("class"), volume.Class, objectName, "a storage class's name", "fast-ssd")
		var mounts []string
		for _, extra := range part.ExtraVolumes() {
			mounts = append(mounts, extra.MountPath)
		}
		switch folder, mounted := databaseform.SortFolder(c.TiCDC.Config, c.Patch, mounts); {
		case volume.Size.Or("") == "0":
			if volume.Class != "" {
				problems.Add(at.Field("class"), "has no effect, as a size of 0 means no volume; remove it")
			}
		case volume.Size != "" && volume.Size.MiB() < 10<<10:
			problems.Add(at.Field("size"), `%q is not a usable size; write it like "100Gi", from "10Gi" up, or 0 for no volume`, volume.Size)
		case mounted:
			problems.Add(at, "would be a second volume for %s, which storageVolumes or the patch provide; keep one", folder)
		case c.Adopt != nil && volume.Class == "":
			problems.Add(at.Field("class"), "is missing, and Shoal makes no storage class for an adopted database; name one")
		}
	}
}

func sortVolumeRow() change.Row[anyPart] {
	return change.Row[anyPart]{
		Impact: change.Rolling, Reason: podsRoll + ", unless they have such a volume already; each sorts again from the checkpoints",
		Cases: "Removing the block leaves the pods as they are.",
		Override: func(_, now anyPart) change.Verdict {
			if now.SortVolume == nil {
				return change.Is(change.InPlace, "the pods keep the volumes that they have; for none, set its size to 0")
			}
			return change.Verdict{}
		},
	}
}
