package nodespec

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

var (
	sysctlKey   = regexp.MustCompile(`^(abi|debug|dev|fs|kernel|net|sunrpc|user|vm)(\.[A-Za-z0-9_-]+)+$`)
	sysctlValue = regexp.MustCompile(`^[[:graph:]]([[:print:]\t]*)$`)
)

// Validate checks the rules that hold on every platform.
func (p Pool) Validate(at problem.Path, problems *problem.List) {
	switch {
	case p.Size != nil && p.Autoscale != nil:
		problems.Add(at, "has both size and autoscale; keep one")
	case p.Size == nil && p.Autoscale == nil:
		problems.Add(at.Field("size"), "is missing; set size, or autoscale with min and max")
	case p.Size != nil && *p.Size < 0:
		problems.Add(at.Field("size"), "%d is negative; use 0 or more", *p.Size)
	case p.Autoscale != nil && p.Autoscale.Min < 0:
		problems.Add(at.Field("autoscale.min"), "%d is negative; use 0 or more", p.Autoscale.Min)
	case p.Autoscale != nil && p.Autoscale.Max < max(1, p.Autoscale.Min):
		problems.Add(at.Field("autoscale.max"), "%d is too low; use at least %d", p.Autoscale.Max, max(1, p.Autoscale.Min))
	}
	for _, key := range plain.Keys(p.Labels) {
		validateLabel(at.Field("labels").Key(key), key, p.Labels[key], problems)
	}
	for i, taint := range p.Taints {
		at := at.Field("taints").Index(i)
		validateLabel(at, taint.Key, taint.Value, problems)
		problems.OneOf(at.Field("effect"), taint.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
		if slices.ContainsFunc(p.Taints[:i], func(t Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }) {
			problems.Add(at, "repeats the key and effect of an earlier taint; remove one")
		}
	}
	problems.Distinct(at.Field("zones"), p.Zones)
	problems.OneOf(at.Field("tuning"), p.Tuning, "tidb", "none")
	p.Kubelet.validate(at.Field("kubelet"), problems)
	for _, key := range plain.Keys(p.Sysctls) {
		at := at.Field("sysctls").Key(key)
		if !sysctlKey.MatchString(key) {
			problems.Add(at, `is not a sysctl; write its name like "net.core.somaxconn"`)
		}
		problems.Require(at, p.Sysctls[key], sysctlValue, "one line of text", "1")
	}
}

func validateLabel(at problem.Path, key, value string, problems *problem.List) {
	if strings.HasPrefix(key, "shoal/") {
		problems.Add(at, `the prefix "shoal/" is Shoal's own; choose another key`)
	}
	if len(validation.IsQualifiedName(key)) > 0 {
		problems.Add(at, `%q is not a Kubernetes key; use at most 63 letters, digits, "-", "_" and ".", after an optional "example.com/"`, key)
	}
	if len(validation.IsValidLabelValue(value)) > 0 {
		problems.Add(at, `%q is not a Kubernetes value; use at most 63 letters, digits, "-", "_" and "."`, value)
	}
}
