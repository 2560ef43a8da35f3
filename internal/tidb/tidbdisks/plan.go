// Package tidbdisks keeps the cloud's disks of a database at the speed, and with the tags, that its spec has.
//
// A part's storage class keeps its name for good, because the operator would restart the part for another. New figures
// or tags replace the class under that name, for the disks to come, and two steps change the disks that exist. A
// database that has no tags, and has never had its figures edited, has none of these steps.
package tidbdisks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/disks"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/tidb/tidblive"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

// patience is how long a look may take that the run can do without.
const patience = 15 * time.Second

// Cloud is what a platform says of its disks.
type Cloud struct {
	Driver  disks.Driver
	Kube    kubeapi.Connection
	Connect func() (disks.Cloud, error)
	// Deployed says that the cluster was there before this run.
	Deployed bool
	// Version is the cluster's, where a new one replaces machines that the plan tags.
	Version string
	// Spell gives tags as a disk can have them.
	Spell func(map[string]string) map[string]string
	// Stack has the stack's tags that the program knows already, and AllStack has them all.
	Stack    map[string]string
	AllStack pulumi.StringMapInput
	// Untagged says that nothing else gives the stack's tags to the cluster's disks.
	Untagged bool
	// Born has the tags that the driver gives each new disk, which may be out of date.
	Born map[string]string
	// Mark, if set, is a tag that tells the cluster's own step to leave a disk's tags to its database.
	Mark string
}

// decisions are stored before a class is replaced, so that the next update finishes what this one begins.
type decisions struct {
	// Tuned has each part whose figures have been edited. Shoal leaves the speed of the others alone, as their users
	// may have changed it in the cloud.
	Tuned map[tidbspec.Role]tuning `json:"tuned,omitempty"`
	Tags  map[string]string        `json:"tags,omitempty"`
	// Withdrawn has every key that Tags had before.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// Inherits says that the stack's tags are the plan's to set, even when the database has none.
	Inherits bool `json:"inherits,omitempty"`
}

// Plan is the work on one database's disks in this run.
type Plan struct {
	Cloud
	run *step.Run
	// name begins the names of the database's classes, and database is its name in Kubernetes.
	name, database string
	spec           tidbspec.Cluster
	decisions
	// stored is nil if there is nothing to decide.
	stored  pulumi.Resource
	classes map[tidbspec.Role]string
}

// Decide plans for a database of the named cluster. spec has its defaults.
func Decide(run *step.Run, cloud Cloud, cluster, database string, spec tidbspec.Cluster) (*Plan, error) {
	p := &Plan{Cloud: cloud, run: run, name: cluster + "." + database, database: database, spec: spec, classes: map[tidbspec.Role]string{}}
	last, err := step.LastInput[decisions](run.WholeState(), p.name+"/disks")
	if err != nil {
		return nil, err
	}
	before := decisions{}
	if last != nil {
		before = *last
	}
	kept := p.keptClaims()
	p.Tuned = map[tidbspec.Role]tuning{}
	for _, part := range spec.Parts() {
		if tuning, tuned := p.tune(part, before, kept); tuned {
			p.Tuned[part.Role] = tuning
		}
	}
	// The disks of a database that runs keep the tags of their driver's owner, until it is given tags of its own.
	p.Untagged = p.Untagged && (before.Inherits || len(spec.Tags) > 0 || !p.runs())
	p.decideTags(before, kept)
	p.Inherits = p.Untagged && (before.Inherits || len(p.Tags) > 0 || p.tagsLate())
	if last != nil || p.Inherits || len(p.Tuned)+len(p.Tags)+len(p.Withdrawn) > 0 {
		p.stored, err = step.New(run, p.name+"/disks", step.Work[decisions]{Input: p.decisions})
	}
	return p, err
}

// runs reports whether the state has the database. It goes by PD's class if Shoal makes one, as that names the cluster too.
func (p *Plan) runs() bool {
	if OwnClass(p.spec.Parts()[0]) {
		return p.deployedClass(tidbspec.PD) != nil
	}
	home := tidbobject.RefOf(p.database, p.spec).Namespace()
	for _, cluster := range p.run.WholeState()[tidbstate.ClusterType] {
		if step.TextAt(cluster, "metadata", "namespace") == home {
			return true
		}
	}
	return false
}

// keptClaims asks the cluster only while a part is new to the stack.
func (p *Plan) keptClaims() []disks.Claim {
	isNew := func(part tidbspec.Part) bool { return OwnClass(part) && p.deployedClass(part.Role) == nil }
	if !p.Deployed || p.run.RunningWithMocks() || !slices.ContainsFunc(p.spec.Parts(), isNew) {
		return nil
	}
	var claims []disks.Claim
	client, err := p.Kube()
	if err == nil {
		ctx, cancel := context.WithTimeout(p.run.Lifetime(), patience)
		defer cancel()
		claims, err = tidblive.Database{Client: client, Name: p.database}.Claims(ctx)
	}
	if err != nil && !errors.Is(err, kubeapi.ErrNoCluster) {
		p.run.Warnings(nil)(fmt.Sprintf("could not check whether %s has kept volumes: %v", p.name, err))
	}
	return claims
}

// Idle reports whether the database needs no step.
func (p *Plan) Idle() bool { return p.stored == nil }

// keeper connects to the cluster and the cloud, and lists the claims.
func (p *Plan) keeper(ctx context.Context) (keeper disks.Keeper, err error) {
	keeper = disks.Keeper{Driver: p.Driver, Now: time.Now}
	if keeper.Client, err = p.Kube(); err != nil {
		return keeper, err
	}
	if keeper.Cloud, err = p.Connect(); err != nil {
		return keeper, err
	}
	keeper.Claims, err = tidblive.Database{Client: keeper.Client, Name: p.database}.Claims(ctx)
	return keeper, err
}

// drifted asks a question of the live system for a step's input. If that fails, it warns and says no.
func (p *Plan) drifted(under pulumi.Resource, what string, ask func(context.Context, disks.Keeper) (bool, error)) bool {
	if p.run.RunningWithMocks() {
		return false
	}
	ctx, cancel := p.Kube.WithTimeout(p.run.Lifetime(), patience)
	defer cancel()
	drift := false
	keeper, err := p.keeper(ctx)
	if err == nil {
		drift, err = ask(ctx, keeper)
	}
	if err != nil && !errors.Is(err, kubeapi.ErrNoCluster) {
		p.run.Warnings(under)(fmt.Sprintf("could not check %s: %v", what, err))
	}
	return drift && err == nil
}
