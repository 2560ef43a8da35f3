package step

import (
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// After makes a resource wait for others, and be deleted before them. A component stands for the
// resources that it has declared so far.
func After(resources ...pulumi.Resource) pulumi.ResourceOption {
	return pulumi.DependsOn(leavesOf(resources))
}

// Then makes a resource wait for others in this run. The state shows no dependency, so a targeted
// destroy of those others leaves it alone.
func (r *Run) Then(resources ...pulumi.Resource) pulumi.ResourceOption {
	leaves := leavesOf(resources)
	// An output made from theirs would carry them along as dependencies.
	done, resolve, reject := r.NewOutput()
	go func() {
		for _, one := range leaves {
			if _, _, err := Await[pulumi.URN](r.lifetime, one.URN()); err != nil {
				reject(err)
				return
			}
		}
		resolve(true)
	}()
	return pulumi.DependsOnInputs(done.ApplyT(func(any) []pulumi.Resource { return nil }).(pulumi.ResourceArrayOutput))
}

func leavesOf(resources []pulumi.Resource) []pulumi.Resource {
	var leaves []pulumi.Resource
	for _, one := range resources {
		found, isComponent := families.Load(one)
		if !isComponent {
			leaves = append(leaves, one)
			continue
		}
		own := found.(*family)
		own.mutex.Lock()
		leaves = append(leaves, own.leaves...)
		own.mutex.Unlock()
	}
	return leaves
}

// inherited is what a new resource with these dependencies takes from its component. Through a sibling, it has all of that.
func (f *family) inherited(dependencies []pulumi.Resource) []pulumi.Resource {
	if slices.ContainsFunc(dependencies, func(one pulumi.Resource) bool { return slices.Contains(f.leaves, one) }) {
		return nil
	}
	return f.needs
}

// withoutDependencies leaves out each DependsOn. One that is bundled with other options has to stay.
func withoutDependencies(opts []pulumi.ResourceOption) []pulumi.ResourceOption {
	var rest []pulumi.ResourceOption
	for _, option := range opts {
		given, _ := pulumi.NewResourceOptions(option) // The caller has read them all.
		only := pulumi.ResourceOptions{DependsOn: given.DependsOn, DependsOnInputs: given.DependsOnInputs}
		if len(given.DependsOn) == 0 || !reflect.DeepEqual(*given, only) {
			rest = append(rest, option)
			continue
		}
		for _, input := range given.DependsOnInputs {
			rest = append(rest, pulumi.DependsOnInputs(input))
		}
	}
	return rest
}
