package edits

import (
	"fmt"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// PartName is the name under which one part of a component is allowed to go, such as orders.sql.databases.shop.
// within is the part's path in the component's spec.
func PartName(component string, within problem.Path) string { return component + "." + string(within) }

// HowToAllowDeletion is empty if deleting a part is allowed. It wants an allowance also of a program that does not
// require them. at is the component's path in the stack file, and empty in a user's program.
func HowToAllowDeletion(run *step.Run, component string, at, within problem.Path) string {
	name := PartName(component, within)
	if Allowed(run, name, change.Delete) {
		return ""
	}
	if at == "" {
		return HowToAllow(name, change.Delete)
	}
	return fmt.Sprintf("if you mean it, add {path: %s, action: delete} to shoal:allow", at.Field(string(within)))
}

// Allowed reports whether the program has called Allow for an action.
func Allowed(run *step.Run, name string, action change.Impact) bool {
	return policyOf(run).has(name, action)
}

// Permitted is Allowed, but also true in a program that requires no allowances.
func Permitted(run *step.Run, name string, action change.Impact) bool {
	rules := policyOf(run)
	return Allowed(run, name, action) || !rules.strict.Load() && !rules.reviewed.Load()
}

// Released reports whether the program has allowed a database to leave it and keep running.
func Released(run *step.Run, name string) bool { return Allowed(run, name, change.Release) }

// HowToAllow is the remedy for a user's own program.
func HowToAllow(name string, action change.Impact) string {
	constant := "Replace"
	if action == change.Delete {
		constant = "Delete"
	}
	return fmt.Sprintf("if you mean it, call components.Allow(ctx, %q, components.%s) at the start of the program", name, constant)
}
