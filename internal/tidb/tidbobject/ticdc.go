package tidbobject

import (
	"cmp"
	"strings"

	"github.com/pingcap/tidb-operator/pkg/apis/pingcap/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/databaseform"
	"github.com/shoal-iac/shoal/internal/site/sorting"
)

// sortAnnotation on TiCDC's pods has the size and the class of their sorting volume, with a space between. It also
// brings both into their TemplateAnnotation.
const sortAnnotation = "shoal/sort-volume"

// sortVolumeName ends the name of each pod's claim.
const sortVolumeName = "shoal-sort"

// SinkAccount names the service account with which TiCDC writes to buckets.
func (r Ref) SinkAccount() string { return r.Own("ticdc-sinks") }

// SortVolumeOf decides a database's sorting volume, which is nil for none. deployed has the annotations of the TiCDC
// that runs, and is nil if none does. An empty class stands for the platform's.
func SortVolumeOf(spec tidbspec.Cluster, deployed map[string]string) *tidbspec.SortVolume {
	if spec.TiCDC == nil {
		return nil
	}
	size, class, had := strings.Cut(deployed[sortAnnotation], " ")
	if strings.HasPrefix(class, "tidb.") { // Shoal made it, and it follows the kind of machine.
		class = ""
	}
	switch _, mounted := sorting.Folder(spec); {
	case mounted:
	case spec.TiCDC.SortVolume != nil:
		if volume := *spec.TiCDC.SortVolume; volume.Size.Or("") != "0" {
			return &tidbspec.SortVolume{Size: volume.Size.Or(databaseform.SortVolumeSize), Class: volume.Class}
		}
	case spec.Adopt != nil:
	case had:
		return &tidbspec.SortVolume{Size: nodespec.Quantity(size), Class: class}
	case deployed == nil:
		return &tidbspec.SortVolume{Size: databaseform.SortVolumeSize}
	}
	return nil
}

// keepSortVolume takes the deployed TidbCluster, or nil.
func (d *Database) keepSortVolume(at problem.Path, cluster map[string]any, problems *problem.List) {
	if d.TiCDC == nil || d.Adopt != nil {
		return
	}
	if plain.At(cluster, "metadata", "name") == d.Name && plain.At(cluster, "spec", "ticdc") != nil {
		mark, _ := plain.At(cluster, "spec", "ticdc", "annotations", sortAnnotation).(string)
		d.deployedTiCDC = map[string]string{sortAnnotation: mark}
	}
	if _, mounted := sorting.Folder(d.Cluster); !mounted && d.TiCDC.SortVolume == nil && SortVolumeOf(d.Cluster, d.deployedTiCDC) == nil {
		problems.Warn(at.Field("ticdc.sortVolume"), "TiCDC sorts on its nodes' disks, as it was deployed, and can fill them; set it to {}, which restarts the pods in turn, or to {size: 0} to keep it so")
	}
}

// SortVolume is nil if TiCDC has none, or no class for one.
func (d Database) SortVolume() *tidbspec.SortVolume {
	volume := SortVolumeOf(d.Cluster, d.deployedTiCDC)
	if volume == nil {
		return nil
	}
	if volume.Class = cmp.Or(volume.Class, d.Placements[tidbspec.TiCDC].SortClass); volume.Class == "" {
		return nil
	}
	return volume
}

func (d Database) ticdc(c component) *v1alpha1.TiCDCSpec {
	if volume := d.SortVolume(); volume != nil {
		c.pod.Annotations[sortAnnotation] = string(volume.Size) + " " + volume.Class
	}
	spec := &v1alpha1.TiCDCSpec{ComponentSpec: c.pod, ResourceRequirements: c.main, BaseImage: c.image, Replicas: c.replicas, StorageVolumes: c.volumes}
	if len(d.SinkFolders()) > 0 {
		spec.ServiceAccount = d.Ref().SinkAccount()
	}
	return spec
}

// mountSortVolume comes after the patch, whose lists would take the place of these.
//
// The volume is an ephemeral one, and none of storageVolumes. TiCDC discards what it has sorted when it starts, so
// nothing is lost with it. The pods stay free to leave their zones, and a running StatefulSet can gain or resize it.
func (d Database) mountSortVolume(cluster map[string]any) {
	volume := d.SortVolume()
	if volume == nil {
		return
	}
	section := plain.At(cluster, "spec", "ticdc").(map[string]any)
	add := func(key string, item any) {
		list, _ := section[key].([]any)
		tree := plain.Tree(item)
		dropUnset(tree)
		section[key] = append(list[:len(list):len(list)], tree)
	}
	claim := corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: &volume.Class,
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: quantity(volume.Size)}},
	}
	folder, _ := sorting.Folder(d.Cluster)
	add("additionalVolumes", corev1.Volume{Name: sortVolumeName, VolumeSource: corev1.VolumeSource{
		Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: claim}},
	}})
	add("additionalVolumeMounts", corev1.VolumeMount{Name: sortVolumeName, MountPath: folder})
}
