package program

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
)

// wiring describes a resource's dependencies, hooks and options, as the engine is given them.
func wiring(t *testing.T, request *pulumirpc.RegisterResourceRequest) []string {
	return slices.Concat(dependencyLines(request), hookLines(t, request), optionLines(request))
}

// dependencyLines names the input that each dependency comes from, if there is one.
func dependencyLines(request *pulumirpc.RegisterResourceRequest) []string {
	var lines, implied []string
	for input, dependencies := range request.GetPropertyDependencies() {
		for _, urn := range dependencies.GetUrns() {
			lines, implied = append(lines, "from "+input+": "+shortName(urn)), append(implied, urn)
		}
	}
	for _, urn := range request.GetDependencies() {
		if !slices.Contains(implied, urn) {
			lines = append(lines, "dependsOn: "+shortName(urn))
		}
	}
	return sortedSet(lines)
}

// hookLines keeps the hooks of one kind in order, as they run in that order. It requires those that
// every resource has, and leaves them out.
func hookLines(t *testing.T, request *pulumirpc.RegisterResourceRequest) []string {
	bound := request.GetHooks()
	kinds := map[string][]string{
		"beforeCreate": bound.GetBeforeCreate(), "afterCreate": bound.GetAfterCreate(),
		"beforeUpdate": bound.GetBeforeUpdate(), "afterUpdate": bound.GetAfterUpdate(),
		"beforeDelete": bound.GetBeforeDelete(), "afterDelete": bound.GetAfterDelete(), "onError": bound.GetOnError(),
	}
	common := map[string]string{}
	if request.GetCustom() {
		common["beforeDelete"] = "shoal-before-delete"
	}
	if request.GetCustom() && !strings.HasPrefix(request.GetType(), "pulumi:providers:") {
		common["beforeCreate"], common["beforeUpdate"] = "shoal-before-write", "shoal-before-write"
		common["afterCreate"], common["afterUpdate"] = "shoal-after-write", "shoal-after-write"
	}
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		hooks := kinds[kind]
		if first, isCommon := common[kind]; isCommon {
			require.Zero(t, slices.Index(hooks, first), "%s has %v for %s", request.GetName(), hooks, kind)
			hooks = hooks[1:]
		}
		for _, hook := range hooks {
			lines = append(lines, "hook "+kind+": "+hook)
		}
	}
	return lines
}

// optionLines reads the request, which also has what a resource inherits from its parent.
func optionLines(request *pulumirpc.RegisterResourceRequest) []string {
	var lines []string
	add := func(name string, values ...string) {
		if text := strings.Join(sortedSet(values), ", "); text != "" {
			lines = append(lines, name+": "+text)
		}
	}
	for name, set := range map[string]bool{
		"protect": request.GetProtect(), "retainOnDelete": request.GetRetainOnDelete(), "deleteBeforeReplace": request.GetDeleteBeforeReplace(),
	} {
		if set {
			add(name, "true")
		}
	}
	add("ignoreChanges", request.GetIgnoreChanges()...)
	add("replaceOnChanges", request.GetReplaceOnChanges()...)
	add("additionalSecretOutputs", request.GetAdditionalSecretOutputs()...)
	add("timeout create", request.GetCustomTimeouts().GetCreate())
	add("timeout update", request.GetCustomTimeouts().GetUpdate())
	add("timeout delete", request.GetCustomTimeouts().GetDelete())
	add("import", request.GetImportId())
	if reference := request.GetProvider(); reference != "" {
		urn := reference[:strings.LastIndex(reference, "::")] // The provider's ID follows.
		add("provider", shortName(urn))
	}
	if urn := request.GetDeletedWith(); urn != "" {
		add("deletedWith", shortName(urn))
	}
	for _, alias := range request.GetAliases() {
		spec := alias.GetSpec()
		for part, value := range map[string]string{"urn": alias.GetUrn(), "name": spec.GetName(), "type": spec.GetType(), "parent": spec.GetParentUrn()} {
			add("alias "+part, value)
		}
		if spec.GetNoParent() {
			add("alias parent", "none")
		}
	}
	return sortedSet(lines)
}

func shortName(urn string) string {
	return resourceID{string(resource.URN(urn).Type()), resource.URN(urn).Name()}.String()
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
