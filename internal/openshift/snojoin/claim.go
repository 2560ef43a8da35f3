package snojoin

import (
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/openshift/snocluster"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// Claim is the input of a worker's <worker>/node step, which reserves a Node's name for that worker.
// The step precedes the worker's VM, and so is deleted after it.
type Claim struct {
	// Join is the name of the component.
	Join string `json:"snoJoin"`
	Node string `json:"node"`
	// Existing hosts have no VM whose deletion would drain them.
	Existing bool `json:"existing,omitempty"`
	// Address is zero in the claims of earlier releases.
	Address netip.Addr `json:"address,omitzero"`
}

// Owns tells the worker's own Node from one that another machine has registered under its name. The worker's
// has its address. If the worker has had a machine, then so is one that Shoal has let in, whatever its address.
func (c Claim) Owns(node corev1.Node, hadMachine bool) bool {
	return !c.Address.IsValid() || !IsElsewhere(node, c.Address) || hadMachine && kubeapi.Marked(node)
}

// IsElsewhere reports whether a node has addresses, and this is not one of them.
func IsElsewhere(node corev1.Node, address netip.Addr) bool {
	reported := snocluster.Addresses(node)
	return len(reported) > 0 && !slices.Contains(reported, address)
}

// The inputs of an existing host's <worker>/joined step.
const admitted, pending = "admitted", "pending"

// HostState is the input of an existing host's joined step.
func HostState(booted bool) string {
	if booted {
		return admitted
	}
	return pending
}

// Admitted reports whether an existing host joined in an earlier update.
func Admitted(state step.State, worker string) bool {
	return state[step.Type][worker+"/joined"]["input"] == admitted
}

// HadMachine reports whether an earlier update made a worker's VM, or let its host in.
func HadMachine(state step.State, worker string) bool {
	joined, waited := state[step.Type][worker+"/joined"]
	return hasVM(state, worker) || waited && joined["input"] != pending
}

func hasVM(state step.State, worker string) bool {
	_, made := state[vspheresdk.VirtualMachineType][worker+"/vm"]
	return made
}

// Landed is a component's last spec without the workers that have no machine, as any edit to those can land.
func Landed(state step.State, join string, last openshiftspec.Block) openshiftspec.Block {
	last.Workers = maps.Clone(last.Workers)
	maps.DeleteFunc(last.Workers, func(name string, worker openshiftspec.Worker) bool {
		if worker.Existing {
			return !Admitted(state, join+"."+name)
		}
		return !hasVM(state, join+"."+name)
	})
	return last
}
