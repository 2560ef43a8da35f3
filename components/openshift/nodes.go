package openshift

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/shoal-iac/shoal/components/openshift/openshiftspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/openshift/snocluster"
	"github.com/shoal-iac/shoal/internal/openshift/snojoin"
	"github.com/shoal-iac/shoal/internal/problem"
)

// checkWorkers holds every worker to what is there, before any of them is drained. old is nil the first time.
func (j *SnoWorkerJoin) checkWorkers(cluster snocluster.Cluster, old *plan) error {
	var errs []error
	var last openshiftspec.Block
	if old != nil {
		last = old.Site
	}
	for _, name := range plain.Keys(j.args.Spec.Workers) {
		w := j.worker(name)
		switch stranger := cmp.Or(w.refuseUnclaimed(cluster), w.refuseStranger(cluster)); {
		case stranger != nil:
			errs = append(errs, stranger)
		case w.spec.Existing:
			errs = append(errs, w.checkAddress(cluster, last.Workers[name]))
		default:
			errs = append(errs, j.session.RefuseTakenName(w.vmName()))
		}
	}
	return errors.Join(errs...)
}

func (w *worker) claim() snojoin.Claim {
	return snojoin.Claim{Join: w.name, Node: w.host.Name, Existing: w.spec.Existing, Address: w.expected.Address}
}

func (w *worker) notOurs() error {
	return fmt.Errorf("the cluster already has a node %s, which Shoal did not add; choose another name, or remove that node first", w.host.Name)
}

// refuseUnclaimed keeps a new worker from claiming, and one day deleting, a node that was there before it.
func (w *worker) refuseUnclaimed(cluster snocluster.Cluster) error {
	if _, claimed := w.run.State[step.Type][w.steps+"/node"]; !claimed && cluster.Node(w.host.Name) != nil {
		return w.notOurs()
	}
	return nil
}

// refuseStranger finds another machine that has taken the worker's name since it was claimed.
func (w *worker) refuseStranger(cluster snocluster.Cluster) error {
	node := cluster.Node(w.host.Name)
	if node == nil || w.claim().Owns(*node, snojoin.HadMachine(w.run.State, w.steps)) {
		return nil
	}
	// The address may be what this update changes.
	last, err := step.LastInput[snojoin.Claim](w.run.State, w.steps+"/node")
	if err != nil || last != nil && last.Address.IsValid() && last.Owns(*node, false) {
		return err
	}
	return w.notOurs()
}

// checkAddress refuses to give a running host an address that it does not have. One that is not being edited only
// gets a warning, so that the site can still be updated.
func (w *worker) checkAddress(cluster snocluster.Cluster, old openshiftspec.Worker) error {
	node := cluster.Node(w.host.Name)
	if node == nil || !snojoin.IsElsewhere(*node, w.expected.Address) {
		return nil
	}
	running := w.spec
	running.Address = snocluster.Addresses(*node)[0].String()
	verdict := openshiftspec.WorkerImpact().Compare(problem.Path("workers").Key(w.host.Name), running, w.spec)[0]
	err := fmt.Errorf("%s: %s runs at %s, and %s", verdict.Path, node.Name, running.Address, verdict.Reason)
	if old.Address != w.spec.Address {
		return err
	}
	w.run.Warnings(w.SnoWorkerJoin)(err.Error())
	return nil
}
