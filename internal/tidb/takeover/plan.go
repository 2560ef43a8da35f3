package takeover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/site/adoption"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// Request is a database whose spec has Adopt.
type Request struct {
	// Component is its name in the state, and At its path in the stack file.
	Component string
	At        problem.Path
	// Stack is the value of this stack's owner marks.
	Stack string
	// Stated is from a stack file. If it is nil, Spec and Placements say what is wanted.
	Stated     *adoption.Stated
	Spec       tidbspec.Cluster
	Placements map[tidbspec.Role]tidbspec.Placement
	Connect    kubeapi.Connection
}

// Plan is what an update makes of a Request.
type Plan struct {
	// Refusals has what the live objects rule out. A hook must raise them, so that they cannot block a destroy.
	Refusals problem.List
	// Origin is nil if the database is yet to be adopted, and that is refused. The fields below are then empty.
	Origin *tidbobject.Origin
	// Spec and Placements have all that the request leaves out.
	Spec       tidbspec.Cluster
	Placements map[tidbspec.Role]tidbspec.Placement
	// Found and Said are for the next update.
	Found Found
	Said  adoption.Said

	at          problem.Path
	description adoption.Description
}

// Decide asks the cluster only for the objects that the stack has yet to take over.
func Decide(ctx context.Context, state step.State, request Request) (*Plan, error) {
	last, err := read(state, request.Component)
	if err != nil {
		return nil, err
	}
	plan, ref := &Plan{at: request.At}, tidbobject.RefOf("", request.Spec)
	switch {
	case last.adopted(ref):
		plan.Found = *last.found
	case last.taken:
		return nil, fmt.Errorf("%s: the stack has another database under this name, so it cannot adopt %s/%s; give that one a name of its own",
			request.Component, ref.AdoptedIn, ref.Name)
	}
	seek := search{plan, request, ref, request.Spec.Monitoring != nil && !last.monitor, request.Spec.Backup != nil && !last.schedule}
	if err := seek.run(ctx, last.taken); err != nil {
		plan.refuse("could not read the TidbCluster %s/%s and what belongs to it: %v", ref.AdoptedIn, ref.Name, err)
	}
	if !last.taken && plan.Refusals.Err() != nil {
		return plan, nil
	}
	if plan.description, err = adoption.Describe(plan.Found.Found); err != nil {
		return nil, err
	}
	stated := request.stated(plan.description)
	if !last.taken {
		if plan.description.Differences(plan.at, stated, request.Placements, &plan.Refusals); plan.Refusals.Err() != nil {
			return plan, nil
		}
	} else {
		seek.compareHandedOver(stated)
	}
	plan.fill(stated, last, request.Placements)
	return plan, nil
}

func (p *Plan) refuse(format string, args ...any) {
	p.Refusals.Add(p.at.Field("adopt"), format, args...)
}

func (p *Plan) fill(stated adoption.Stated, last stored, given map[tidbspec.Role]tidbspec.Placement) {
	p.Spec, p.Said = p.description.Fill(stated, last.said), last.said.With(stated)
	p.Placements = p.description.Place(p.Spec, given)
	if !last.taken {
		p.Found.Spec = plain.Clone(p.Spec)
	}
	first := p.Found.Spec
	first.Monitoring, first.Backup = p.description.Spec.Monitoring, p.description.Spec.Backup
	p.Origin = &tidbobject.Origin{
		Cluster: p.Found.Cluster, Monitor: p.Found.Monitor, Schedule: p.Found.Schedule,
		Spec: first, Placements: p.description.Placements, Budgeted: p.Found.Budgeted,
	}
}

// stated puts a user's own arguments in the terms of a stack file.
func (r Request) stated(found adoption.Description) adoption.Stated {
	if r.Stated != nil {
		return *r.Stated
	}
	spec := plain.Clone(r.Spec)
	for _, part := range spec.Parts() {
		placement := r.Placements[part.Role]
		if len(placement.NodeSelector)+len(placement.Taints) > 0 {
			part.Pool = "Placements." + string(part.Role)
		}
		// Provision gives the other parts a class in case they are new.
		if part.Role == tidbspec.PD || part.Role == tidbspec.TiKV || part.Role.HasVolumes() && found.Placements[part.Role].StorageClass != "" {
			part.Storage.Class = placement.StorageClass
		}
	}
	return adoption.Stated{Cluster: spec}
}

// search is the reading of one update.
type search struct {
	*Plan
	request Request
	ref     tidbobject.Ref
	// monitor and schedule say whether to look for one.
	monitor, schedule bool
}

func (s search) run(ctx context.Context, taken bool) error {
	if taken && !s.monitor && !s.schedule {
		return nil
	}
	client, err := s.request.Connect()
	if errors.Is(err, kubeapi.ErrNoCluster) {
		return errors.New("the site's cluster does not exist yet, or this preview cannot know its kubeconfig; deploy the site without this database first")
	} else if err != nil {
		return err
	}
	live := finder{client, s.ref}
	if !taken {
		if err := s.findCluster(ctx, live); err != nil || s.Refusals.Err() != nil {
			return err
		}
	}
	if s.monitor {
		if s.Found.Monitor, err = s.findCompanion(ctx, live, "tidbmonitors", s.Found.Monitor); err != nil {
			return err
		}
	}
	if s.schedule {
		if s.Found.Schedule, err = s.findCompanion(ctx, live, "backupschedules", s.Found.Schedule); err != nil {
			return err
		}
		if err := s.refuseErasers(ctx, live); err != nil {
			return err
		}
	}
	if !taken || !s.schedule || s.Found.Schedule != nil || !s.request.Spec.Backup.Log {
		return nil
	}
	running, err := live.runningLog(ctx)
	if running != "" {
		s.Refusals.Add(s.at.Field("backup.log"), "the log backup %s is running, and a database can have only one; remove the key, or stop that one first", running)
	}
	return err
}

func (s search) findCluster(ctx context.Context, live finder) error {
	cluster, others, err := live.cluster(ctx)
	if err != nil {
		return err
	}
	if cluster == nil {
		remedy := "check the site's kubeconfig, as the cluster has none at all"
		if len(others) > 0 {
			remedy = "name one that exists: " + strings.Join(others[:min(len(others), 10)], ", ")
		}
		s.refuse("there is no TidbCluster %s/%s; %s", s.ref.AdoptedIn, s.ref.Name, remedy)
		return nil
	}
	name, marks := s.ref.AdoptedIn+"/"+s.ref.Name, cluster.GetAnnotations()
	if owner := marks[tidbobject.OwnerAnnotation]; owner != "" && owner != s.request.Stack {
		s.refuse("the TidbCluster %s belongs to the stack %s; release it there first", name, owner)
	} else if _, byPulumi := marks[kubeapi.DeclaredMark]; byPulumi && owner == "" {
		s.refuse("the TidbCluster %s has the annotation %s, so another Pulumi stack manages it; release it there first, or remove that annotation if none does", name, kubeapi.DeclaredMark)
	}
	if release := marks["meta.helm.sh/release-name"]; release != "" {
		s.Refusals.Warn(s.at.Field("adopt"), "the TidbCluster %s is part of the Helm release %s, whose upgrades would undo Shoal's edits; "+
			"give it the annotation helm.sh/resource-policy: keep in that chart, upgrade the release, and only then take it out of the chart", name, release)
	}
	description, err := adoption.Describe(adoption.Found{Cluster: plain.Clone(cluster.Object)})
	if err != nil {
		s.refuse("Shoal cannot manage the TidbCluster %s:\n%v", name, err)
		return nil
	}
	s.Found.Cluster, s.Found.UID = declared(*cluster), string(cluster.GetUID())
	s.Found.Budgeted, err = live.budgeted(ctx, description.Spec)
	return err
}

// findCompanion gives the first TidbMonitor or BackupSchedule of the database that can be taken over, or nil. earlier
// is what an update before found, which may have failed after writing to it.
func (s search) findCompanion(ctx context.Context, live finder, resource string, earlier map[string]any) (map[string]any, error) {
	all, err := live.list(ctx, resource)
	if err != nil {
		return earlier, err
	}
	was := unstructured.Unstructured{Object: earlier}
	for _, one := range all {
		_, byPulumi := one.GetAnnotations()[kubeapi.DeclaredMark]
		if one.GetDeletionTimestamp() != nil || byPulumi && (one.GetNamespace() != was.GetNamespace() || one.GetName() != was.GetName()) {
			continue
		}
		object := declared(one)
		found := adoption.Found{Cluster: s.Found.Cluster, Monitor: object}
		if one.GetKind() == "BackupSchedule" {
			found.Monitor, found.Schedule = nil, object
		}
		if description, err := adoption.Describe(found); err == nil && (description.Spec.Monitoring != nil || description.Spec.Backup != nil) {
			return object, nil
		}
	}
	return nil, nil
}

// compareHandedOver holds a block that a later update adds against the object that it takes over.
func (s search) compareHandedOver(stated adoption.Stated) {
	var blocks adoption.Stated
	if s.monitor && s.Found.Monitor != nil {
		blocks.Monitoring = stated.Monitoring
	}
	if s.schedule && s.Found.Schedule != nil {
		blocks.Backup = stated.Backup
	}
	blocks.Off = slices.DeleteFunc(slices.Clone(stated.Off), func(path problem.Path) bool {
		return (blocks.Monitoring == nil || !path.Within("monitoring")) && (blocks.Backup == nil || !path.Within("backup"))
	})
	s.description.Differences(s.at, blocks, s.request.Placements, &s.Refusals)
}
