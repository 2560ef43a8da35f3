package site

import (
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/problem"
)

// ValidateExtraVolumes checks each of a part's storageVolumes that is in the class which the platform makes for the
// part. check is the platform's rule for a volume of that class.
func ValidateExtraVolumes(at problem.Path, part tidbspec.Part, problems *problem.List, check func(gib int, found *problem.List)) {
	if part.Storage.Class != "" || problems.Has(at.Field("storage")) {
		return
	}
	for i, volume := range part.ExtraVolumes() {
		if volume.Class != "" || volume.Size.MiB() < 1 {
			continue
		}
		found := &problem.List{}
		if check((volume.Size.MiB()+1023)>>10, found); len(found.Errors) > 0 { // The drivers round up to whole GiB.
			problems.Add(at.Field("storageVolumes").Index(i), "cannot be made in the storage class of %s (%s); change its size, or give it a class", part.Role, found.Errors[0])
		}
	}
}

// hasVolumes reports whether the part's pods have any volume, and so cannot leave their zones.
func hasVolumes(part tidbspec.Part) bool {
	return part.Role.HasVolumes() || len(part.ExtraVolumes()) > 0
}
