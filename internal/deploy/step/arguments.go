package step

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/problem"
)

// OptionalArg is nil for an empty string.
func OptionalArg(value string) pulumi.StringInput {
	if value == "" {
		return nil
	}
	return pulumi.String(value)
}

// PlainArg is a value that the program has already, and otherwise empty.
func PlainArg(value pulumi.StringInput) string {
	text, _ := value.(pulumi.String)
	return string(text)
}

// ArgRule adds a value's problems.
type ArgRule func(at problem.Path, value string, problems *problem.List)

// CheckedArg holds a plain or missing value to the rule at once, and an output when it resolves: what
// uses the result then fails. The result is nil for a missing or empty value.
func CheckedArg(component string, at problem.Path, value pulumi.StringInput, rule ArgRule, problems *problem.List) pulumi.StringInput {
	if _, isPlain := value.(pulumi.String); isPlain || value == nil {
		rule(at, PlainArg(value), problems)
		return OptionalArg(PlainArg(value))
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

// IsSet is the rule that a value is there.
func IsSet(at problem.Path, value string, problems *problem.List) {
	if value == "" {
		problems.Add(at, "is missing; set it")
	}
}

// IsCIDR is the rule for a range of addresses.
func IsCIDR(at problem.Path, value string, problems *problem.List) { problems.CIDR(at, value) }

// IsAnything is the rule that every value meets.
func IsAnything(problem.Path, string, *problem.List) {}
