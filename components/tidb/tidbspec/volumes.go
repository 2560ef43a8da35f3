package tidbspec

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"github.com/pingcap/tidb-operator/pkg/apis/pingcap/v1alpha1"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

// The operator puts the role before a volume's name, and the two must make a DNS label.
var volumeName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,53}[a-z0-9])?$`)

// ExtraVolumes lists the part's storageVolumes.
func (p Part) ExtraVolumes() []Volume {
	if p.Component == nil {
		return nil
	}
	return p.Component.StorageVolumes
}

// NeedsClass reports whether some volume of the part takes its storage class from the part's Placement.
func (p Part) NeedsClass() bool {
	return p.Role.HasVolumes() || slices.ContainsFunc(p.ExtraVolumes(), func(volume Volume) bool { return volume.Class == "" })
}

func (p Part) validateExtraVolumes(list problem.Path, problems *problem.List) {
	volumes := p.ExtraVolumes()
	if p.Role == TiFlash && len(volumes) > 0 {
		problems.Add(list, "would be ignored, as the operator gives TiFlash no such volumes; remove it, and raise storage.size")
		return
	}
	for i, volume := range volumes {
		at := list.Index(i)
		problems.Require(at.Field("name"), volume.Name, volumeName, "a volume's name", "raftlog")
		problems.Match(at.Field("class"), volume.Class, objectName, "a storage class's name", "fast-ssd")
		if volume.Size.MiB() < 1 {
			problems.Add(at.Field("size"), `%q is not a usable size; write it like "10Gi"`, volume.Size)
		}
		if volume.Class == "" && p.Storage.Local {
			problems.Add(at.Field("class"), "is missing, and the local disks are for the main volume; name a storage class")
		}
		if volume.MountPath != "" && !path.IsAbs(volume.MountPath) {
			problems.Add(at.Field("mountPath"), `%q is not an absolute path; write it like "/var/lib/raftlog"`, volume.MountPath)
		}
		for _, earlier := range volumes[:i] {
			if earlier.Name == volume.Name {
				problems.Add(at.Field("name"), "is used twice; give each volume a name of its own")
			}
			if volume.MountPath != "" && path.Clean(earlier.MountPath) == path.Clean(volume.MountPath) {
				problems.Add(at.Field("mountPath"), "is used twice; give each volume a folder of its own")
			}
		}
	}
}

// mountedVolumes gives each component's storageVolumes in the operator's type, for the rules of its pods.
func (c Cluster) mountedVolumes() map[string][]v1alpha1.StorageVolume {
	all := map[string][]v1alpha1.StorageVolume{}
	for _, part := range c.Parts() {
		for _, volume := range part.ExtraVolumes() {
			all[string(part.Role)] = append(all[string(part.Role)], v1alpha1.StorageVolume{Name: volume.Name, MountPath: volume.MountPath})
		}
	}
	return all
}

// volumesCases describes editsVolumes for the docs.
const volumesCases = "Adding, removing, renaming or shrinking a volume is refused, and so is another `class`. " +
	"Another `mountPath` is refused for PD and TiKV, and `rolling` for the others. Another order is `rolling`."

// editsVolumes follows pkg/manager/volumes of TiDB Operator v1.6.6. A StatefulSet's claim templates cannot change, and
// the operator makes it again only for another size or class.
func editsVolumes(old, now anyPart) change.Verdict {
	remedy := "keep the volumes as they were, or " + viaRestore
	if now.role == TiCDC || now.role == TiProxy {
		remedy = "keep the volumes as they were, or remove " + string(now.role) + " and add it again"
	}
	for _, before := range old.StorageVolumes {
		if !slices.ContainsFunc(now.StorageVolumes, func(one Volume) bool { return one.Name == before.Name }) {
			return change.Is(change.Refused, "the operator cannot take the volume %s from a running component, whose other volumes could then never grow; %s", before.Name, remedy)
		}
	}
	var verdict change.Verdict
	for i, after := range now.StorageVolumes {
		j := slices.IndexFunc(old.StorageVolumes, func(one Volume) bool { return one.Name == after.Name })
		if j < 0 {
			return change.Is(change.Refused, "the operator cannot add the volume %s to a running component, and would stop applying edits to the database; %s", after.Name, remedy)
		}
		before := old.StorageVolumes[j]
		switch class := cmp.Or(before.Class, old.Storage.Class); {
		case class != cmp.Or(after.Class, now.Storage.Class):
			return change.Is(change.Refused, "the operator would leave the volumes %s in %s; %s", after.Name, cmp.Or(class, "their class"), remedy)
		case after.Size.MiB() < before.Size.MiB():
			return change.Is(change.Refused, "volumes cannot shrink, and the operator would ignore it; keep %s for %s", before.Size, after.Name)
		case before.MountPath != after.MountPath && before.MountPath != "" && now.role.HasVolumes():
			return change.Is(change.Refused, "%s would no longer find what it has written to %s; keep that mountPath for %s", now.role, before.MountPath, after.Name)
		case before.MountPath != after.MountPath && now.role.HasVolumes():
			return change.Is(change.Refused, "the volume %s could hide what %s has written to %s; leave its mountPath out", after.Name, now.role, after.MountPath)
		case before.MountPath != after.MountPath, i != j:
			verdict = change.Is(change.Rolling, podsRoll+", to mount their volumes anew")
		}
	}
	return verdict
}
