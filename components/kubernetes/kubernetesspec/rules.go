package kubernetesspec

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/openranges"
)

var (
	className = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)
	region    = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)
)

// Validate checks a defaulted block. It is for Shoal's own packages.
func (b Block) Validate(at problem.Path, problems *problem.List) {
	problems.Require(at.Field("storageClass"), b.StorageClass, className, "a name from `kubectl get storageclass`", "fast-ssd")
	if own := b.LoadBalancers; own != nil {
		if own.DefaultCIDR != "" {
			problems.CIDR(at.Field("loadBalancers.defaultCidr"), own.DefaultCIDR)
			openranges.WarnOfDefault(at.Field("loadBalancers.defaultCidr"), own.DefaultCIDR, problems)
		}
		for _, key := range plain.Keys(own.Annotations) {
			validateAnnotation(at.Field("loadBalancers.annotations").Key(key), key, problems)
		}
	}
	if store := b.ObjectStore; store != nil {
		problems.URL(at.Field("objectStore.endpoint"), store.Endpoint)
		problems.Match(at.Field("objectStore.region"), store.Region, region, "a region", "us-east-1")
	}
	for i, check := range b.Preflight.Skip {
		problems.OneOf(at.Field("preflight.skip").Index(i), check, "version", "rights", "storage", "nodes")
	}
	problems.Distinct(at.Field("preflight.skip"), b.Preflight.Skip)
}

func validateAnnotation(at problem.Path, key string, problems *problem.List) {
	// Kubernetes ignores the letter case of an annotation's key when it checks it.
	validateKey(at, strings.ToLower(key), problems)
	if strings.HasPrefix(key, "pulumi.com/") || strings.HasPrefix(key, "shoal/") {
		problems.Add(at, "would change how Shoal itself manages the Service; remove it")
	}
}

func validateKey(at problem.Path, key string, problems *problem.List) {
	if len(validation.IsQualifiedName(key)) > 0 {
		problems.Add(at, `is not a Kubernetes key; use at most 63 letters, digits, "-", "_" and ".", after an optional "example.com/"`)
	}
}

// ValidatePool checks a pool of nodes that exist. It is for Shoal's own packages.
func ValidatePool(at problem.Path, pool nodespec.Pool, problems *problem.List) {
	PoolImpact().RefuseUnsupported(at, nodespec.Assigned{Pool: pool}, problems)
	if len(pool.Selector) == 0 && len(pool.Taints) == 0 && !problems.Has(at) {
		problems.Add(at.Field("selector"), "is missing; set it to labels of the nodes, such as {workload: database}, or remove the pool to run on any untainted node")
	}
	for _, key := range plain.Keys(pool.Selector) {
		at, value := at.Field("selector").Key(key), pool.Selector[key]
		validateKey(at, key, problems)
		if len(validation.IsValidLabelValue(value)) > 0 {
			problems.Add(at, `%q is not a Kubernetes value; use at most 63 letters, digits, "-", "_" and "."`, value)
		}
	}
	// Of the rules that other pools share, only those for taints apply.
	nodespec.Pool{Machine: nodespec.Machine{Tuning: "none"}, Size: new(0), Taints: pool.Taints}.Validate(at, problems)
}
