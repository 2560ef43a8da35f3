package awsspec

import (
	"regexp"

	"github.com/shoal-iac/shoal/internal/problem"
)

// Volume holds the settings of encrypted gp3 volumes. Every field is optional.
type Volume struct {
	// IOPS is the IOPS of each volume. Zero means gp3's baseline.
	IOPS int
	// Throughput is each volume's throughput in MiB/s. Zero means gp3's baseline.
	Throughput int
	// EncryptionKey is the ARN of a KMS key. If it is empty, the account's default key is used.
	EncryptionKey string
}

// Every gp3 volume has at least these IOPS and this throughput, in MiB/s.
const (
	BaselineIOPS       = 3000
	BaselineThroughput = 125
)

// Validate checks the settings for volumes of gib GiB. If gib is zero, it skips the checks that depend on the
// size.
func (v Volume) Validate(at problem.Path, gib int, region string, problems *problem.List) {
	iops := max(v.IOPS, BaselineIOPS)
	if v.IOPS != 0 {
		problems.Between(at.Field("iops"), v.IOPS, BaselineIOPS, 80000)
	}
	if gib > 0 && iops > max(BaselineIOPS, 500*gib) {
		problems.Add(at.Field("iops"), "gp3 gives at most 500 IOPS per GiB; use %d or less, or a larger volume", max(BaselineIOPS, 500*gib))
	}
	if gib > 64<<10 {
		problems.Add(at.Field("size"), `is more than a gp3 volume holds; use at most "64Ti", and more replicas`)
	}
	if v.Throughput != 0 {
		problems.Between(at.Field("throughput"), v.Throughput, BaselineThroughput, 2000)
	}
	if v.Throughput > iops/4 {
		problems.Add(at.Field("throughput"), "gp3 gives at most 1 MiB/s per 4 IOPS; use %d or less, or raise iops", iops/4)
	}
	validateKey(at.Field("encryptionKey"), v.EncryptionKey, region, problems)
}

var hostedZoneID = regexp.MustCompile(`^[A-Z0-9]{8,32}$`)

// ValidateHostedZone checks the ID of a Route 53 zone.
func ValidateHostedZone(at problem.Path, id string, problems *problem.List) {
	problems.Require(at, id, hostedZoneID, "a Route 53 zone's ID", "Z0123456789ABCDEFGHIJ")
}
