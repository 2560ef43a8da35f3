package edits

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/problem"
)

// The options in this file refuse a replacement that the guard did not announce. Each replacement that it does
// announce gives the resource another name or trigger, and that is how the two are told apart.

// Entry is the entry of shoal:allow that lets a provider replace the resources of a component.
type Entry struct {
	Path problem.Path
	// Listed says that the stack file has it.
	Listed bool
}

// Locate gives the entry for a site's or a pool's components of this name.
func Locate(run *step.Run, component string, entry Entry) {
	policyOf(run).entries.Store(component, entry)
}

// Announce lets a resource be replaced because its component has decided so, and has told the user.
// It must come before the resource is declared.
func Announce(run *step.Run, resource string) { policyOf(run).announced.Store(resource, true) }

// Foundation is the option for a cluster or its network, given its name in the cloud.
func Foundation(run *step.Run, cloudName string) pulumi.ResourceOption {
	rules := policyOf(run)
	return run.Hold(step.Hold{Identity: map[string]string{"name": cloudName}, Foundation: true, Refusal: func(name, component string) error {
		refusal := rules.refusal(name, component)
		if refusal == nil {
			rules.replaceable.Store(cloudName, true)
		}
		return refusal
	}})
}

// Group is the option for a node group, which may also go along with its cluster.
func Group(run *step.Run, clusterName string, identity map[string]string) pulumi.ResourceOption {
	if _, goesAlong := policyOf(run).replaceable.Load(clusterName); goesAlong {
		return pulumi.Composite()
	}
	return Machine(run, identity)
}

// Machine is the option for a VM. identity is as in step.Hold.
func Machine(run *step.Run, identity map[string]string) pulumi.ResourceOption {
	return run.Hold(step.Hold{Identity: identity, Refusal: policyOf(run).refusal})
}

// Database is the option for a TidbCluster. A database brings its own entry, as a pool may have its name.
// In a user's program that has no path, and is listed if the database may start empty.
func Database(run *step.Run, objectName string, entry Entry) pulumi.ResourceOption {
	return run.Hold(step.Hold{Identity: map[string]string{"metadata.name": objectName}, Refusal: func(name, component string) error {
		return policyOf(run).refusalBy(entry, name, component)
	}})
}

func (p *policy) refusal(name, component string) error {
	found, _ := p.entries.Load(component)
	entry, _ := found.(Entry)
	return p.refusalBy(entry, name, component)
}

// refusalBy wants an allowance also of a program that does not require them, since nothing has warned its user.
func (p *policy) refusalBy(entry Entry, name, component string) error {
	if _, announced := p.announced.Load(name); announced || p.has(component, change.Replace) || entry.Listed {
		return nil
	}
	const unasked = "Pulumi would replace %s, although no edit calls for that; `pulumi preview --diff` shows the cause; %s"
	if entry.Path == "" {
		return fmt.Errorf(unasked, name, HowToAllow(component, change.Replace))
	}
	return fmt.Errorf("%s: "+unasked, entry.Path, name, fmt.Sprintf("if you mean it, add {path: %s, action: replace} to shoal:allow", entry.Path))
}
