package mockrun

import (
	"maps"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Echo is the mocks that a user writes first: each resource's outputs are its inputs, and no function answers.
// After a run has succeeded, the next one can read that run's resources as the state. No hook is called.
type Echo struct {
	// Declared is what the last run registered, by URN.
	Declared map[resource.URN]pulumi.MockResourceArgs

	mutex sync.Mutex
	state map[resource.URN]pulumi.MockResourceArgs
}

// Up runs a program as an update.
func (e *Echo) Up(program pulumi.RunFunc) error {
	e.Declared = map[resource.URN]pulumi.MockResourceArgs{}
	err := pulumi.RunErr(program, pulumi.WithMocks("shop", "dev", e))
	if err == nil {
		e.state = maps.Clone(e.Declared)
	}
	return err
}

// Forget takes the resources of a name out of the state, as if they had never landed.
func (e *Echo) Forget(name string) {
	maps.DeleteFunc(e.state, func(urn resource.URN, _ pulumi.MockResourceArgs) bool { return urn.Name() == name })
}

// Find gives a resource that the last run declared. It is zero if there is none.
func (e *Echo) Find(token, name string) pulumi.MockResourceArgs {
	for _, one := range e.Declared {
		if one.TypeToken == token && one.Name == name {
			return one
		}
	}
	return pulumi.MockResourceArgs{}
}

// NewResource is part of pulumi.MockResourceMonitor.
func (e *Echo) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	var parentType tokens.Type
	if parent := resource.URN(args.RegisterRPC.GetParent()); parent != "" && parent.QualifiedType() != resource.RootStackType {
		parentType = parent.QualifiedType()
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.Declared[resource.NewURN("dev", "shop", parentType, tokens.Type(args.TypeToken), args.Name)] = args
	return args.Name + "_id", args.Inputs, nil
}

// Call is part of pulumi.MockResourceMonitor.
func (e *Echo) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	if args.Token != "pulumi:pulumi:readStackResourceOutputs" || e.state == nil {
		return nil, nil
	}
	resources := properties{}
	for urn, one := range e.state {
		resources[string(urn)] = properties{"type": one.TypeToken, "outputs": resource.NewProperty(one.Inputs)}
	}
	return resource.NewPropertyMapFromMap(properties{"outputs": resources}), nil
}
