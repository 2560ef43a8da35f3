// Package tagset holds tags, of which some may come from other resources.
package tagset

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Set gives plain inputs while all of its tags are plain, so that a preview shows them.
type Set struct {
	// Plain has the tags that the program knows already.
	Plain map[string]string
	// all is nil if there are no others.
	all pulumi.StringMapInput
}

// Rule adds the problems of some tags.
type Rule func(at problem.Path, tags map[string]string, problems *problem.List)

// New lays extra, which may be nil, over the plain tags. Once extra resolves, all are held to the
// rule, and what uses them fails if they break it.
func New(component string, tags map[string]string, extra pulumi.StringMapInput, rule Rule) Set {
	set := Set{Plain: plain.Union(tags)}
	if extra == nil {
		return set
	}
	set.all = extra.ToStringMapOutput().ApplyT(func(extra map[string]string) (map[string]string, error) {
		all, problems := plain.Union(set.Plain, extra), problem.List{}
		rule("ExtraTags", all, &problems)
		if err := problems.Err(); err != nil {
			return nil, fmt.Errorf("%s has invalid arguments:\n%w", component, err)
		}
		return all, nil
	}).(pulumi.StringMapOutput)
	return set
}

// Over is the set laid over another.
func (s Set) Over(under Set) Set {
	both := Set{Plain: plain.Union(under.Plain, s.Plain)}
	if s.all != nil || under.all != nil {
		both.all = pulumi.StringMapArray{under.Input(), s.Input()}.ToStringMapArrayOutput().ApplyT(func(layers []map[string]string) map[string]string {
			return plain.Union(layers...)
		}).(pulumi.StringMapOutput)
	}
	return both
}

// Input is all of the tags.
func (s Set) Input() pulumi.StringMapInput {
	return s.Map(func(tags map[string]string) map[string]string { return tags })
}

// Empty reports whether there can be no tag at all.
func (s Set) Empty() bool { return len(s.Plain) == 0 && s.all == nil }

// Map is what convert makes of the tags, which it must not change.
func (s Set) Map(convert func(tags map[string]string) map[string]string) pulumi.StringMapInput {
	if s.all == nil {
		return pulumi.ToStringMap(convert(s.Plain))
	}
	return s.all.ToStringMapOutput().ApplyT(convert).(pulumi.StringMapOutput)
}

// Text is like Map, for a text.
func (s Set) Text(convert func(tags map[string]string) string) pulumi.StringInput {
	if s.all == nil {
		return pulumi.String(convert(s.Plain))
	}
	return s.all.ToStringMapOutput().ApplyT(convert).(pulumi.StringOutput)
}
