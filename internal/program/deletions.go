package program

import (
	"errors"
	"strings"

	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/guard"
)

// siteOf gives west for west/cluster, west.shop/ready, west~3f2a/vpc and record:sites.west.nodePools.apps.
func siteOf(name string) string {
	name = strings.TrimPrefix(name, recordPrefix+"sites.")
	if end := strings.IndexAny(name, "./~"); end >= 0 {
		return name[:end]
	}
	return name
}

// protection is why the stack cannot be destroyed, or nil. An allowance for a site covers its databases.
func protection(file stackfile.File) error {
	for name := range file.Sites {
		if guard.Protects(file, name, "") {
			return errors.New("the stack is protected, so a destroy deletes nothing; to destroy it, set shoal:protect to false and run `pulumi up` first")
		}
	}
	return nil
}
