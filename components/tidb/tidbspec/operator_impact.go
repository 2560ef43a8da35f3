package tidbspec

import (
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/change"
)

// OperatorImpact says what editing each field of an Operator does.
func OperatorImpact() change.Table[Operator] {
	lowers := func(version func(Operator) string) func(old, now Operator) change.Verdict {
		return func(old, now Operator) change.Verdict {
			if versions.Older(version(now), version(old)) {
				return change.Is(change.Refused, "older CRDs would drop fields from stored objects; keep %s, or go forward", version(old))
			}
			return change.Verdict{}
		}
	}
	return change.Table[Operator]{
		"version": {Impact: change.Rolling, Reason: "the CRDs are updated, then the operator restarts",
			Override: lowers(func(o Operator) string { return o.Version }), Cases: "An older version is refused."},
		"imageRegistry": {Impact: change.Rolling, Reason: "the operator restarts"},
		"certManagerVersion": {Impact: change.Rolling, Reason: "cert-manager restarts, if a database uses TLS",
			Override: lowers(func(o Operator) string { return o.CertManagerVersion }), Cases: "An older version is refused."},
	}
}
