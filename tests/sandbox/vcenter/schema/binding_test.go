package schema_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
	"github.com/shoal-iac/shoal/tests/sandbox"
	"github.com/shoal-iac/shoal/tests/sandbox/toolchain"
	"github.com/shoal-iac/shoal/tests/sandbox/vcenter/schema"
)

// kindOf is the schema's word for a type of the binding.
func kindOf(of reflect.Type) string {
	name := of.String()
	switch {
	case of.Kind() == reflect.Slice, strings.Contains(name, "Array"):
		return "array"
	case strings.Contains(name, "Map"):
		return "object"
	case strings.Contains(strings.ToLower(name), "string"):
		return "string"
	case name == "int", name == "pulumi.IntInput":
		return "integer"
	case name == "bool", name == "pulumi.BoolInput":
		return "boolean"
	}
	return ""
}

// mismatches holds a struct to an object. Inputs must also have all that is required.
func mismatches(s *schema.Schema, of reflect.Type, object schema.Object, inputs bool) []string {
	var faults, keys []string
	for field := range of.Fields() {
		key := field.Tag.Get("pulumi")
		if key == "" {
			continue
		}
		keys = append(keys, key)
		property, known := object.Properties[key]
		if !known || property.Type != kindOf(field.Type) {
			faults = append(faults, fmt.Sprintf("%s.%s is %q in the schema", of.Name(), key, property.Type))
			continue
		}
		if property.Items != nil {
			property = *property.Items
		}
		if property.Ref != "" {
			faults = append(faults, mismatches(s, field.Type.Elem(), s.Object(property), inputs)...)
		}
	}
	for _, key := range object.Required {
		if inputs && !slices.Contains(keys, key) {
			faults = append(faults, of.Name()+" lacks "+key)
		}
	}
	return faults
}

func TestTheBindingMatchesTheProvidersSchema(t *testing.T) {
	upstream := sandbox.FindUpstream("../../../..")
	if upstream == "" {
		t.Skip("there is no ../shared/upstream, which has the provider's schema")
	}
	s, err := schema.Read(upstream)
	require.NoError(t, err)
	check := func(value any, object schema.Object, inputs bool) {
		assert.Empty(t, mismatches(s, reflect.TypeOf(value).Elem(), object, inputs))
	}
	check(&vspheresdk.ProviderArgs{}, s.Provider.Inputs(), true)
	for token, sides := range map[string][2]any{
		vspheresdk.FolderType:           {&vspheresdk.FolderArgs{}, &vspheresdk.Folder{}},
		vspheresdk.ResourcePoolType:     {&vspheresdk.ResourcePoolArgs{}, &vspheresdk.ResourcePool{}},
		vspheresdk.VirtualMachineType:   {&vspheresdk.VirtualMachineArgs{}, &vspheresdk.VirtualMachine{}},
		vspheresdk.AntiAffinityRuleType: {&vspheresdk.AntiAffinityRuleArgs{}, &vspheresdk.AntiAffinityRule{}},
	} {
		require.Contains(t, s.Resources, token)
		check(sides[0], s.Resources[token].Inputs(), true)
		check(sides[1], s.Resources[token].Object, false)
	}
	named, found := &vspheresdk.LookupArgs{}, &vspheresdk.Object{}
	for name, sides := range map[string][2]any{
		"getDatacenter": {&vspheresdk.NameArgs{}, &vspheresdk.Datacenter{}}, "getPolicy": {&vspheresdk.NameArgs{}, found},
		"getComputeCluster": {named, &vspheresdk.ComputeCluster{}}, "getVirtualMachine": {named, &vspheresdk.Template{}},
		"getDatastore": {named, found}, "getNetwork": {named, found}, "getResourcePool": {named, found},
		"getFolder": {&vspheresdk.PathArgs{}, found},
	} {
		function := s.Functions["vsphere:index/"+name+":"+name]
		check(sides[0], function.Inputs, true)
		check(sides[1], function.Outputs, false)
	}
	assert.Equal(t, toolchain.VSphereVersion, vspheresdk.Version)

	type misspelt struct {
		Path int    `pulumi:"path"`
		Kind string `pulumi:"kind"`
	}
	assert.Len(t, mismatches(s, reflect.TypeFor[misspelt](), s.Resources[vspheresdk.FolderType].Inputs(), true), 3)
}
