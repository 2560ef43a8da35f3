// Package report tells a reviewer what an edit does to one stack, and posts that on a pull request.
package report

import (
	"regexp"
	"slices"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Outcome is how a check of a stack ended.
type Outcome int

// The outcomes.
const (
	Passed Outcome = iota
	Invalid
	Refused
	Failed
	// Drifted is a preview that was told to expect no changes, and found some.
	Drifted
)

// Report is the findings about one stack.
type Report struct {
	Stack   string
	Outcome Outcome
	// Note follows the verdict.
	Note     string
	Warnings []string
	// Log is what went wrong, in the words of whatever failed.
	Log string

	items []item
}

// place is what items are grouped by. Both fields are empty for the stack as a whole.
type place struct{ site, database string }

type item struct {
	place
	impact change.Impact
	// subject is a path in the stack file, or a type of resource.
	subject, reason string
	// names are those of the resources.
	names []string
}

// FromReview reports the guard's verdicts on an edit.
func FromReview(stack string, changes []change.Change, problems *problem.List) Report {
	r := Report{Stack: stack}
	for _, one := range changes {
		if !slices.ContainsFunc(problems.Errors, func(found problem.Problem) bool { return found.Path == one.Path }) {
			r.add(one.Path, one.Impact, one.Reason)
		}
	}
	for _, found := range problems.Errors {
		r.Outcome = Refused
		r.add(found.Path, change.Refused, found.Message)
	}
	for _, found := range problems.Warnings {
		r.Warnings = append(r.Warnings, found.String())
	}
	return r
}

// FromProblems reports a stack file that is invalid.
func FromProblems(stack string, problems *problem.List) Report {
	r := FromReview(stack, nil, problems)
	r.Outcome = Invalid
	return r
}

var placeInPath = regexp.MustCompile(`^sites\.([\w-]+)(?:\.tidbClusters\.([\w-]+))?`)

func placeOf(path problem.Path) place {
	if parts := placeInPath.FindStringSubmatch(string(path)); parts != nil {
		return place{parts[1], parts[2]}
	}
	return place{}
}

func (r *Report) add(path problem.Path, impact change.Impact, reason string) {
	r.items = append(r.items, item{place: placeOf(path), impact: impact, subject: string(path), reason: reason})
}

func (r Report) has(impacts ...change.Impact) bool {
	return slices.ContainsFunc(r.items, func(one item) bool { return slices.Contains(impacts, one.impact) })
}

func (r Report) verdict() string {
	switch {
	case r.Outcome == Invalid:
		return "the stack file is invalid"
	case r.Outcome == Refused:
		return "the edit is refused"
	case r.Outcome == Failed:
		return "the preview failed"
	case r.Outcome == Drifted:
		return "what runs differs from the stack file"
	case r.has(change.Delete, change.Replace):
		return "passes, and deletes or replaces something"
	case r.has(change.Rolling):
		return "passes, and restarts nodes or pods"
	case len(r.items) > 0:
		return "passes, and nothing restarts"
	}
	return "no changes"
}
