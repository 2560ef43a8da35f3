package program

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
)

// wiring collects each resource's options as the program gives them.
// The engine's own list of dependencies differs from run to run. The SDK replaces a component in it
// with the children that it knows so far, and it learns of them in the background.
type wiring struct {
	mutex   sync.Mutex
	options map[resourceID]*pulumi.ResourceOptions
}

func (w *wiring) watch(ctx *pulumi.Context) error {
	w.options = map[resourceID]*pulumi.ResourceOptions{}
	return ctx.RegisterStackTransformation(func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		options, err := pulumi.NewResourceOptions(args.Opts...)
		must(err)
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.options[resourceID{args.Type, args.Name}] = options
		return nil
	})
}

// lines describes a resource's dependencies, hooks and options, once the program has ended.
func (w *wiring) lines(t *testing.T, id resourceID, request *pulumirpc.RegisterResourceRequest) []string {
	options := w.options[id]
	require.NotNil(t, options, "the transformation did not see %s", id)
	return slices.Concat(explicitDependencies(t, options), inputDependencies(request), hookLines(options.Hooks), optionLines(request))
}

func explicitDependencies(t *testing.T, options *pulumi.ResourceOptions) []string {
	resources := slices.Clone(options.DependsOn)
	for _, input := range options.DependsOnInputs {
		result, err := internals.UnsafeAwaitOutput(t.Context(), input.ToResourceArrayOutput())
		require.NoError(t, err)
		listed, _ := result.Value.([]pulumi.Resource)
		resources = slices.Concat(resources, listed, result.Dependencies)
	}
	var lines []string
	for _, one := range resources {
		lines = append(lines, "dependsOn: "+resourceID{one.PulumiResourceType(), one.PulumiResourceName()}.String())
	}
	return sortedSet(lines)
}

func inputDependencies(request *pulumirpc.RegisterResourceRequest) []string {
	var lines []string
	for input, dependencies := range request.GetPropertyDependencies() {
		for _, urn := range dependencies.GetUrns() {
			lines = append(lines, "from "+input+": "+shortName(urn))
		}
	}
	return sortedSet(lines)
}

// hookLines keeps the hooks of one kind in order, as they run in that order.
func hookLines(binding *pulumi.ResourceHookBinding) []string {
	if binding == nil {
		return nil
	}
	kinds := map[string][]*pulumi.ResourceHook{
		"beforeCreate": binding.BeforeCreate, "afterCreate": binding.AfterCreate,
		"beforeUpdate": binding.BeforeUpdate, "afterUpdate": binding.AfterUpdate,
		"beforeDelete": binding.BeforeDelete, "afterDelete": binding.AfterDelete,
	}
	var lines []string
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, hook := range kinds[kind] {
			lines = append(lines, "hook "+kind+": "+hook.Name)
		}
	}
	for _, hook := range binding.OnError {
		lines = append(lines, "hook onError: "+hook.Name)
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
