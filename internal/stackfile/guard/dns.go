package guard

import (
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// refuseMovedNames stops a DNS name from changing hands in one update: the new record would be
// made while the old one is still there.
func refuseMovedNames(old, now stackfile.File) []change.Change {
	var changes []change.Change
	for _, wanted := range now.DNSNames() {
		for _, held := range old.DNSNames() {
			sameRecord := held.Path == wanted.Path && old.Sites[held.Site].Facts().Identity == now.Sites[wanted.Site].Facts().Identity
			if held.DNS == wanted.DNS && !sameRecord {
				changes = append(changes, change.Is(change.Refused,
					"%s still has a record for %s; first remove dns there and run `pulumi up`", held.Path, held.Name).At(wanted.Path.Field("dns.name")))
			}
		}
	}
	return changes
}
