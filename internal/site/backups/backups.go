// Package backups says what a database needs of an object store, in any cloud.
package backups

import (
	"strings"

	"github.com/shoal-iac/shoal/internal/problem"
)

// Needs has the fields of each cloud's BackupStoreArgs, which describe them.
type Needs struct {
	Namespace       string
	ServiceAccounts []string
	Prefix, Bucket  string
	ExpiringPrefix  string
	RetentionDays   int
	Readable        []string
}

// NewBucket reports whether a bucket has to be made.
func (n Needs) NewBucket() bool { return n.Prefix != "" && n.Bucket == "" }

// Problems lists what is missing.
func (n Needs) Problems() *problem.List {
	problems := &problem.List{}
	if n.Namespace == "" || len(n.ServiceAccounts) == 0 || (n.Prefix == "" && len(n.Readable) == 0) {
		problems.Add("", "needs a Namespace, ServiceAccounts, and a Prefix or something Readable")
	}
	if n.NewBucket() {
		problems.Between("RetentionDays", n.RetentionDays, 1, 3650)
	}
	return problems
}

// Split divides an address such as gs://bucket/prefix/.
func Split(address string) (bucket, prefix string) {
	_, place, _ := strings.Cut(address, "://")
	bucket, prefix, _ = strings.Cut(place, "/")
	return bucket, strings.TrimSuffix(prefix, "/")
}
