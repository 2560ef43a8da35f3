// Package input checks the arguments that may come from another resource.
package input

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/problem"
)

// Optional is nil for an empty string.
func Optional(value string) pulumi.StringInput {
	if value == "" {
		return nil
	}
	return pulumi.String(value)
}

// Plain is a value that the program has already, and otherwise empty.
func Plain(value pulumi.StringInput) string {
	text, _ := value.(pulumi.String)
	return string(text)
}

// Rule adds a value's problems.
type Rule func(at problem.Path, value string, problems *problem.List)

// Checked holds a plain or missing value to the rule at once, and an output when it resolves: what
// uses the result then fails. The result is nil for a missing or empty value.
func Checked(component string, at problem.Path, value pulumi.StringInput, rule Rule, problems *problem.List) pulumi.StringInput {
	if _, isPlain := value.(pulumi.String); isPlain || value == nil {
		rule(at, Plain(value), problems)
		return Optional(Plain(value))
	}
	return value.ToStringOutput().ApplyT(func(text string) (string, error) {
		var late problem.List
		if text == "" {
			late.Add(at, "is an output that turned out empty; check the resource that it comes from")
		} else {
			rule(at, text, &late)
		}
		if err := late.Err(); err != nil {
			return "", fmt.Errorf("%s has invalid arguments:\n%w", component, err)
		}
		return text, nil
	}).(pulumi.StringOutput)
}

// Required is the rule that a value is there.
func Required(at problem.Path, value string, problems *problem.List) {
	if value == "" {
		problems.Add(at, "is missing; set it")
	}
}

// CIDR is the rule for a range of addresses.
func CIDR(at problem.Path, value string, problems *problem.List) { problems.CIDR(at, value) }

// Any is the rule that every value meets.
func Any(problem.Path, string, *problem.List) {}
