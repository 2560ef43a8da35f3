package tidbdisks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/kube/disks"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidbstate"
)

// tagging is the input of the step that tags the disks, and the machines of a platform whose pools cannot.
type tagging struct {
	disks.Tagging
	// Shape changes with each edit that may bring new disks or machines.
	Shape string `json:"shape"`
	// Repairs goes up when one has other tags, which makes the engine run the step again.
	Repairs int `json:"repairs,omitempty"`
}

// Tag declares the step that tags the disks of the named component once it is ready, if they have ever had tags.
func (p *Plan) Tag(name string, database, ready pulumi.Resource) error {
	last, err := step.LastInput[tagging](p.run.WholeState(), name+"/tags")
	if err != nil || last == nil && len(p.Tags)+len(p.Withdrawn) == 0 && !p.tagsLate() {
		return err
	}
	at := tidbstate.PathOf(p.run, name).Field("tags")
	_, err = step.NewLate(p.run, name+"/tags", step.LateWork[tagging]{
		Input: p.AllStack.ToStringMapOutput().ApplyT(func(stack map[string]string) string {
			return plain.JSON(p.surveyTags(database, stack, last))
		}).(pulumi.StringOutput),
		Check: func(ctx context.Context, _ tagging, _ *tagging) error { return p.checkReach(ctx, at) },
		Apply: func(ctx context.Context, now tagging, old *tagging) error {
			keeper, err := p.keeper(ctx)
			if err == nil {
				err = keeper.Tag(ctx, now.Tagging, p.run.Progress(database))
			}
			if foreign := keeper.Foreign(); len(foreign) > 0 && len(p.spec.Tags) > 0 {
				p.run.Warnings(database)(fmt.Sprintf("%s: do not reach the volumes of %s, which %s did not make", at, strings.Join(foreign, ", "), p.Driver.Name))
			}
			// A deployer's rights from an earlier release may not reach volumes, and an update that asks nothing of them must pass.
			if err != nil && len(p.spec.Tags) == 0 && (old == nil || maps.Equal(old.Tags, now.Tags)) {
				p.run.Warnings(database)(fmt.Sprintf("could not tag the volumes; `shoal policy` lists the rights that this takes: %v", err))
				return nil
			}
			return err
		},
	}, pulumi.Parent(database), step.After(ready))
	return err
}

func (p *Plan) surveyTags(under pulumi.Resource, stack map[string]string, last *tagging) tagging {
	now := tagging{Tagging: disks.Tagging{Tags: plain.Union(p.Spell(stack), p.own()), Withdrawn: p.Withdrawn, Pools: map[string][]string{}}}
	var shape []any
	for _, part := range p.spec.Parts() {
		shape = append(shape, part.Role, part.Replicas(), part.Nodes)
		if part.Nodes != nil && p.Driver.Machine != nil {
			now.Pools[p.database+"."+string(part.Role)] = plain.Keys(p.Spell(part.Nodes.Tags))
		}
	}
	// Any restart of TiCDC gives it new volumes for sorting.
	if p.spec.TiCDC != nil {
		shape = append(shape, p.spec.TiCDC, p.spec.Version)
	}
	now.Shape = names.Hash(shape, p.Version, p.spec.Monitoring != nil && p.spec.Monitoring.Dashboard)
	if last == nil {
		return now
	}
	// Only this step knows the keys that came from other resources.
	withdrawn := slices.DeleteFunc(slices.Concat(now.Withdrawn, last.Withdrawn, plain.Keys(last.Tags)), func(key string) bool { _, kept := now.Tags[key]; return kept })
	now.Withdrawn, now.Repairs = slices.Compact(slices.Sorted(slices.Values(withdrawn))), last.Repairs
	if plain.JSON(now) == plain.JSON(last) && p.drifted(under, "the tags of the volumes", func(ctx context.Context, keeper disks.Keeper) (bool, error) {
		return keeper.Mistagged(ctx, now.Tagging)
	}) {
		now.Repairs++
	}
	return now
}

// checkReach refuses the tags of a database that has nothing of its own but volumes, when none is the cloud's.
func (p *Plan) checkReach(ctx context.Context, at problem.Path) error {
	var named []string
	for _, part := range p.spec.Parts() {
		if part.Nodes != nil || OwnClass(part) {
			return nil
		}
		named = append(named, part.Storage.Class)
		for _, volume := range part.ExtraVolumes() {
			named = append(named, volume.Class)
		}
	}
	if len(p.spec.Tags) == 0 || makesBucket(p.spec) {
		return nil
	}
	// The other checks report a cluster that cannot be read, and a class that is missing.
	if client, err := p.Kube(); err == nil {
		if all, err := client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{}); err == nil {
			used := slices.DeleteFunc(all.Items, func(class storagev1.StorageClass) bool { return !slices.Contains(named, class.Name) })
			if len(used) > 0 && !slices.ContainsFunc(used, func(class storagev1.StorageClass) bool { return class.Provisioner == p.Driver.Name }) {
				return fmt.Errorf("%s: would reach nothing, as the database has no nodes or bucket of its own, and none of its storage classes is of %s; remove them", at, p.Driver.Name)
			}
		}
	}
	return nil
}

func makesBucket(spec tidbspec.Cluster) bool { return spec.Backup != nil && spec.Backup.Bucket == "" }

// own is the database's tags, with the mark.
func (p *Plan) own() map[string]string {
	own := p.Spell(p.spec.Tags)
	if len(own) > 0 && p.Mark != "" {
		own[p.Mark] = p.database
	}
	return own
}

func (p *Plan) decideTags(before decisions, kept []disks.Claim) {
	withdrawn := slices.Concat(before.Withdrawn, plain.Keys(before.Tags))
	if own := p.own(); len(own) > 0 || p.Untagged {
		p.Tags, withdrawn = plain.Union(p.Spell(p.Stack), own), append(withdrawn, plain.Keys(p.Born)...)
	}
	for _, claim := range kept {
		withdrawn = append(withdrawn, claim.Note().Tags...)
	}
	withdrawn = slices.DeleteFunc(withdrawn, func(key string) bool { _, wanted := p.Tags[key]; return wanted })
	p.Withdrawn = slices.Compact(slices.Sorted(slices.Values(withdrawn)))
}

// tagsLate reports whether some of the stack's tags come from other resources, and are the plan's to set.
func (p *Plan) tagsLate() bool {
	_, plainly := p.AllStack.(pulumi.StringMap)
	return p.Untagged && !plainly
}
