package tidbdisks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/disks"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

// speeds is the input of the step that modifies the disks.
type speeds struct {
	Parts disks.Speeds `json:"parts"`
	// Repairs goes up when a disk has other figures, which makes the engine run the step again.
	Repairs int `json:"repairs,omitempty"`
}

func (s *speeds) parts() disks.Speeds {
	if s == nil {
		return nil
	}
	return s.Parts
}

func (p *Plan) speeds() disks.Speeds {
	gib := func(size nodespec.Quantity) int { return (size.MiB() + 1023) >> 10 } // The drivers round up.
	all := disks.Speeds{}
	for _, part := range p.spec.Parts() {
		tuning, tuned := p.Tuned[part.Role]
		if !tuned {
			continue
		}
		sizes := map[string]int{disks.Main: gib(part.Storage.Size)}
		for _, volume := range part.ExtraVolumes() {
			sizes[volume.Name] = gib(volume.Size)
		}
		all[string(part.Role)] = disks.Speed{
			Class: p.classes[part.Role], Kind: tuning.Kind, IOPS: tuning.IOPS, Throughput: tuning.Throughput, GiB: sizes, Replicas: part.Replicas(),
		}
	}
	return all
}

// Modify declares the step that modifies the disks of the named component, if a part is tuned. checked has made sure that
// they are this stack's. The TidbCluster must wait for the result, or the driver would spend a modification on growth.
func (p *Plan) Modify(name string, database, checked pulumi.Resource) ([]pulumi.Resource, error) {
	if len(p.Tuned) == 0 {
		return nil, nil
	}
	last, err := step.LastInput[speeds](p.run.WholeState(), name+"/disk-speed")
	if err != nil {
		return nil, err
	}
	work := modifying{p, database, tidbstate.PathOf(p.run, name), p.speeds()}
	declared, err := step.New(p.run, name+"/disk-speed", step.Work[speeds]{
		Survey: func() speeds { return work.survey(last) }, Check: work.check, Apply: work.apply,
	}, pulumi.Parent(database), step.After(checked))
	return []pulumi.Resource{declared}, err
}

type modifying struct {
	*Plan
	under  pulumi.Resource
	at     problem.Path
	wanted disks.Speeds
}

func (m modifying) survey(last *speeds) speeds {
	now := speeds{Parts: m.wanted}
	if last == nil {
		return now
	}
	now.Repairs = last.Repairs
	if plain.JSON(now) == plain.JSON(last) && m.drifted(m.under, "the speed of the volumes", func(ctx context.Context, keeper disks.Keeper) (bool, error) {
		changes, err := keeper.Plan(ctx, m.wanted, m.wanted)
		if !changes.Due() { // Otherwise the step runs, and warns.
			m.warn(changes)
		}
		return changes.Due(), err
	}) {
		now.Repairs++
	}
	return now
}

func (m modifying) warn(changes disks.Changes) {
	for _, warning := range changes.Problems(m.at).Warnings {
		m.run.Warnings(m.under)(warning.String())
	}
}

func (m modifying) plan(ctx context.Context, old *speeds) (disks.Keeper, disks.Changes, error) {
	keeper, err := m.keeper(ctx)
	if err != nil {
		return keeper, nil, err
	}
	changes, err := keeper.Plan(ctx, m.wanted, old.parts())
	return keeper, changes, err
}

func (m modifying) check(ctx context.Context, old *speeds) error {
	if !m.run.DryRun() { // apply judges what it is about to do.
		return nil
	}
	_, changes, err := m.plan(ctx, old)
	if err != nil && !errors.Is(err, kubeapi.ErrNoCluster) {
		m.run.Warnings(m.under)(fmt.Sprintf("could not check whether the volumes can be modified; `shoal policy` lists the rights that this takes: %v", err))
	}
	m.warn(changes)
	return changes.Problems(m.at).Err()
}

func (m modifying) apply(ctx context.Context, old *speeds) error {
	keeper, changes, err := m.plan(ctx, old)
	if err != nil {
		return fmt.Errorf("could not read the volumes; `shoal policy` lists the rights that this takes: %w", err)
	}
	m.warn(changes)
	if err := changes.Problems(m.at).Err(); err != nil {
		return err
	}
	return keeper.Modify(ctx, changes, m.run.Progress(m.under))
}

type tuning struct {
	// Born is the kind in the name of the class, and Kind that of today's figures.
	Born string `json:"born"`
	Kind string `json:"kind"`
	Key  string `json:"key,omitempty"`
	// IOPS and Throughput are each nil until it has been edited.
	IOPS       *int `json:"iops,omitempty"`
	Throughput *int `json:"throughput,omitempty"`
}

// tune says what Shoal keeps of a part's speed, if its figures have ever been others.
func (p *Plan) tune(part tidbspec.Part, before decisions, kept []disks.Claim) (_ tuning, tuned bool) {
	if !OwnClass(part) {
		return tuning{}, false
	}
	storage, class := part.Storage, p.deployedClass(part.Role)
	now := tuning{Kind: Kind(storage), Key: storage.EncryptionKey}
	last, known := before.Tuned[part.Role]
	if !known && class == nil {
		// The part may return to volumes that were modified, with the figures that they were made with or last had.
		for _, claim := range kept {
			born, had := kindIn(claim.Volume.Spec.StorageClassName), claim.Note().Kind
			if claim.Part == string(part.Role) && had != "" && slices.Contains([]string{born, had}, now.Kind) {
				now.Born, now.IOPS, now.Throughput = born, &storage.IOPS, &storage.Throughput
				return now, true
			}
		}
		return now, false
	}
	if !known {
		last = tuning{Born: kindIn(step.TextAt(class, "metadata", "name")), Key: step.TextAt(class, "parameters", p.Driver.KeyParameter)}
	}
	edited := func(wanted int, earlier *int, parameter string) *int {
		deployed, _ := strconv.Atoi(strings.TrimSuffix(step.TextAt(class, "parameters", parameter), "Mi")) // A missing one is zero.
		if earlier == nil && class != nil && deployed == wanted {
			return nil
		}
		return &wanted
	}
	now.Born, now.IOPS = last.Born, edited(storage.IOPS, last.IOPS, p.Driver.IOPSParameter)
	now.Throughput = edited(storage.Throughput, last.Throughput, p.Driver.ThroughputParameter)
	// Another key makes another class. That edit is refused once there are volumes.
	return now, last.Key == now.Key && (now.IOPS != nil || now.Throughput != nil)
}
