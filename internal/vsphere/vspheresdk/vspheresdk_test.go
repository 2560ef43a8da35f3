package vspheresdk_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/testutil/mockrun"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// The sandbox's tests hold the keys and types to the provider's schema.

func TestZeroIsSentAndNilIsLeftOut(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
		_, err := vspheresdk.NewVirtualMachine(ctx, "vm", &vspheresdk.VirtualMachineArgs{
			Name: pulumi.String("west-0").ToStringOutput(), WaitForGuestNetTimeout: pulumi.Int(0), ExtraConfigRebootRequired: pulumi.Bool(false),
			Clone: &vspheresdk.CloneArgs{TemplateUUID: pulumi.String("42")},
			Disks: []vspheresdk.DiskArgs{{Size: pulumi.Int(20)}, {Label: pulumi.String("second")}},
		})
		return err
	}))
	assert.JSONEq(t, `{
		"name": "west-0", "waitForGuestNetTimeout": 0, "extraConfigRebootRequired": false,
		"clone": {"templateUuid": "42"}, "disks": [{"size": 20}, {"label": "second"}]
	}`, plain.JSON(stack.State["vm"].Inputs.Mappable()))
	assert.Equal(t, vspheresdk.Version, stack.State["vm"].Request.Version)
}

func TestThePasswordAndBootDataAreSecretEvenIfGivenInClear(t *testing.T) {
	var stack mockrun.Stack
	require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
		_, err := vspheresdk.NewProvider(ctx, "vcenter", &vspheresdk.ProviderArgs{Password: pulumi.String("sesame")})
		if err == nil {
			_, err = vspheresdk.NewVirtualMachine(ctx, "vm", &vspheresdk.VirtualMachineArgs{ExtraConfig: pulumi.StringMap{"guestinfo.userdata": pulumi.String("key")}})
		}
		return err
	}))
	for name, key := range map[string]resource.PropertyKey{"vcenter": "password", "vm": "extraConfig"} {
		assert.True(t, stack.State[name].Inputs[key].IsSecret(), key)
		assert.Contains(t, stack.State[name].Request.AdditionalSecretOutputs, string(key))
	}
}

func TestALookupIgnoresWhatTheBindingLacks(t *testing.T) {
	stack := mockrun.Stack{Lookup: func(token string, args resource.PropertyMap) (map[string]any, error) {
		assert.Equal(t, "vsphere:index/getVirtualMachine:getVirtualMachine", token)
		assert.Equal(t, map[string]any{"name": "flatcar", "datacenterId": "dc-1"}, args.Mappable())
		return map[string]any{"id": "42", "numCpus": 2, "disks": []any{map[string]any{"size": 20, "label": "Hard disk 1"}}}, nil
	}}
	require.NoError(t, stack.Up(func(ctx *pulumi.Context) error {
		template, err := vspheresdk.LookupTemplate(ctx, vspheresdk.LookupArgs{Name: "flatcar", DatacenterID: "dc-1"})
		assert.Equal(t, vspheresdk.Template{ID: "42", Disks: []vspheresdk.TemplateDisk{{Size: 20}}}, template)
		return err
	}))
}
