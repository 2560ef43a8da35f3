// Package mockrun runs Pulumi programs with no CLI and no cloud. Preview uses Pulumi's mocks, which run no hook.
// A Stack also keeps a state and runs hooks.
package mockrun

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Resources is what a program declared.
type Resources []pulumi.MockResourceArgs

// Preview takes the place of pulumi.Run, for the stack "dev" of the project "shop". It prints the program's error.
func Preview(program pulumi.RunFunc) Resources {
	m := &mocks{}
	if err := pulumi.RunErr(program, pulumi.WithMocks("shop", "dev", m), func(info *pulumi.RunInfo) { info.DryRun = true }); err != nil {
		fmt.Println(err)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.SortedFunc(slices.Values(m.declared), func(a, b pulumi.MockResourceArgs) int { return strings.Compare(a.Name, b.Name) })
}

// Print writes a line for each resource of one type: its name, and the inputs at the paths.
func (r Resources) Print(token string, paths ...string) {
	for _, one := range r {
		if one.TypeToken != token {
			continue
		}
		line := []string{one.Name}
		for _, path := range paths {
			line = append(line, valueAt(one.Inputs, path))
		}
		fmt.Println(strings.Join(line, " "))
	}
}

func valueAt(inputs resource.PropertyMap, path string) string {
	parsed, err := resource.ParsePropertyPath(path)
	if err != nil {
		return err.Error()
	}
	value, _ := parsed.Get(resource.NewProperty(inputs))
	if value.IsString() {
		return value.StringValue()
	}
	return plain.JSON(value.Mappable())
}

type mocks struct {
	mutex    sync.Mutex
	declared Resources
}

func (m *mocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.declared = append(m.declared, args)
	outputs := resource.NewPropertyMapFromMap(computed(args.TypeToken, args.Name))
	maps.Copy(outputs, args.Inputs)
	return "id:" + args.Name, outputs, nil
}

type properties = map[string]any

// computed is the outputs that a provider adds to the inputs.
func computed(token, name string) properties {
	switch token {
	case "aws:eks/cluster:Cluster":
		return properties{
			"endpoint": "https://127.0.0.1:1", "certificateAuthority": properties{"data": "Y2E="},
			"identities": []any{properties{"oidcs": []any{properties{"issuer": "https://oidc.example.com"}}}},
		}
	case "aws:iam/openIdConnectProvider:OpenIdConnectProvider":
		return properties{"arn": "arn:aws:iam::123456789012:oidc-provider/oidc.example.com"}
	case "aws:kms/key:Key":
		return properties{"arn": "arn:aws:kms:us-west-2:123456789012:key/" + strings.ReplaceAll(name, "/", "-")}
	case "gcp:container/cluster:Cluster":
		return properties{"endpoint": "127.0.0.1:1", "masterAuth": properties{"clusterCaCertificate": "Y2E="}}
	}
	return properties{}
}

func (*mocks) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	const deployer = "arn:aws:iam::123456789012:role/deployer"
	var result properties
	switch args.Token {
	case "pulumi:pulumi:readStackResourceOutputs":
		result = properties{"outputs": properties{}}
	case "aws:index/getCallerIdentity:getCallerIdentity", "aws:iam/getSessionContext:getSessionContext":
		result = properties{"arn": deployer, "issuerArn": deployer}
	case "aws:eks/getAddonVersion:getAddonVersion":
		result = properties{"version": "v1.0.0-eksbuild.1"}
	case "aws:ec2/getSubnet:getSubnet":
		// The examples name a subnet after its zone.
		result = properties{"vpcId": "id:network", "availabilityZone": strings.TrimPrefix(args.Args["id"].StringValue(), "id:")}
	case "vsphere:index/getDatacenter:getDatacenter", "vsphere:index/getComputeCluster:getComputeCluster", "vsphere:index/getDatastore:getDatastore",
		"vsphere:index/getNetwork:getNetwork", "vsphere:index/getVirtualMachine:getVirtualMachine":
		result = properties{"id": args.Args["name"].StringValue(), "disks": []any{properties{"size": 20}}}
	default:
		return nil, fmt.Errorf("%s has no mock", args.Token)
	}
	return resource.NewPropertyMapFromMap(result), nil
}
