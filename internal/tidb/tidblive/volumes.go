package tidblive

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
)

// member is one pod of a StatefulSet.
type member struct {
	component string
	ordinal   int
}

// claimName is how a StatefulSet names a claim: by its template, the database, the component and the ordinal.
var claimName = regexp.MustCompile(`^(.+)-(pd|tikv|tiflash|monitor|tidb-dashboard)-(\d+)$`)

// templates are the operator's names for each component's claims.
var templates = map[string]string{"pd": "pd", "tikv": "tikv", "tiflash": "data0", "monitor": "tidbmonitor"}

// memberOf says which of a database's pods mounts the claim of this name. Labels alone cannot tell, because a
// neighbour can share them and a claim that was made again by hand lacks them.
func memberOf(database, claim string, labels map[string]string) (_ member, own bool) {
	parts := claimName.FindStringSubmatch(claim)
	if parts == nil {
		return member{}, false
	}
	template, own := strings.CutSuffix(parts[1], "-"+database)
	if known, fixed := templates[parts[2]]; fixed {
		own = own && template == known
	} else {
		own = own && labels[tidbapi.InstanceLabel] == database
	}
	ordinal, err := strconv.Atoi(parts[3])
	return member{parts[2], ordinal}, own && err == nil
}

// disk is what a member's pod would start on: its claim, or a volume that is reserved for that claim.
type disk struct {
	slot
	name, class string
	// asked is the claim's request, and has the volume's capacity. has is empty until there is a volume.
	asked, has nodespec.Quantity
	// retired is true if the member has left the database, by a scale-in.
	retired bool
	// reserved is true for a volume whose claim does not exist yet.
	reserved bool
}

// size ignores growth that has not happened, and room that a whole local disk has beyond the request.
func (d disk) size() nodespec.Quantity {
	if d.has != "" && d.has.MiB() < d.asked.MiB() {
		return d.has
	}
	return d.asked
}

// misfits reports whether a new StatefulSet that asks for this size and class could not use the disk as declared.
func (d disk) misfits(size nodespec.Quantity, class string) bool {
	if d.class != "" && class != "" && d.class != class {
		return true
	}
	if d.reserved {
		return d.size().MiB() < size.MiB() // Kubernetes would pass it over, and make a new volume.
	}
	return d.size().MiB() > size.MiB()
}

func storageIn(list corev1.ResourceList) nodespec.Quantity {
	if list.Storage().IsZero() {
		return ""
	}
	return nodespec.Quantity(list.Storage().String())
}

func claimedDisk(who slot, claim corev1.PersistentVolumeClaim) disk {
	found := disk{slot: who, name: claim.Name, asked: storageIn(claim.Spec.Resources.Requests), has: storageIn(claim.Status.Capacity)}
	if class := claim.Spec.StorageClassName; class != nil {
		found.class = *class
	}
	found.retired = isRetired(claim)
	return found
}

// disksOf lists the main disks of a component.
func (v view) disksOf(component string) []disk {
	return slices.DeleteFunc(slices.Clone(v.disks), func(one disk) bool { return one.component != component || one.volume != "" })
}

// inUse lists the disks of the first replicas members.
func (v view) inUse(component string, replicas int) []disk {
	return slices.DeleteFunc(v.disksOf(component), func(one disk) bool { return one.retired || one.ordinal >= replicas })
}

// sortVolumes finds the database's disks, and the volumes that its deleted claims have left.
func (v *view) sortVolumes(site *Site) {
	claimed := map[slot]bool{}
	for _, claim := range site.claims {
		if who, own := slotOf(v.name, claim.Name, claim.Labels); own && claim.Namespace == v.home && claim.DeletionTimestamp == nil {
			v.disks, claimed[who] = append(v.disks, claimedDisk(who, claim)), true
		}
	}
	v.released = map[slot]corev1.PersistentVolume{}
	for _, volume := range site.volumes {
		ref := volume.Spec.ClaimRef
		if ref == nil || ref.Namespace != v.home {
			continue
		}
		who, own := slotOf(v.name, ref.Name, volume.Labels)
		switch earlier, another := v.released[who]; {
		case !own || claimed[who]:
		case ref.UID == "":
			size := storageIn(volume.Spec.Capacity)
			v.disks = append(v.disks, disk{slot: who, name: ref.Name, class: volume.Spec.StorageClassName, asked: size, has: size, reserved: true})
		case !another || earlier.CreationTimestamp.Before(&volume.CreationTimestamp):
			v.released[who] = volume
		}
	}
	for _, one := range v.disks {
		delete(v.released, one.slot)
	}
}
