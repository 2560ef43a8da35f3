package tidbdisks

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/deploy/step"
)

const classType = "kubernetes:storage.k8s.io/v1:StorageClass"

// Kind stands for a kind of volume in the name of a new class, so that kept claims show when a database returns with
// another.
func Kind(storage tidbspec.Storage) string {
	return names.Hash(storage.IOPS, storage.Throughput, storage.EncryptionKey)
}

// kindIn reads tidb.<database>.<part>.<kind>, which a platform may have added to.
func kindIn(class string) string {
	if fields := strings.Split(class, "."); len(fields) > 3 {
		return fields[3]
	}
	return ""
}

// OwnClass reports whether Shoal makes a class of the cloud's disks for a part.
func OwnClass(part tidbspec.Part) bool {
	return part.NeedsClass() && part.Storage.Class == "" && !part.Storage.Local
}

// Class is what a part's storage class takes from the plan.
type Class struct {
	// Kind goes into its name.
	Kind string
	// Tags are for the disks that it makes.
	Tags map[string]string
	// After is nil, or a step that the class must wait for.
	After pulumi.Resource
	// Retunes is nil, or tells the parameters whose edits the plan carries over to the disks that exist.
	Retunes func(parameter string) bool
}

// Options adds the wait to a class's options.
func (c Class) Options(opts []pulumi.ResourceOption) []pulumi.ResourceOption {
	if c.After == nil {
		return opts
	}
	return append(slices.Clone(opts), step.After(c.After))
}

// Class plans a part's storage class.
func (p *Plan) Class(part tidbspec.Part) Class {
	class := Class{Kind: Kind(part.Storage), Tags: p.own(), After: p.stored, Retunes: p.Driver.Retunes}
	tuning, tuned := p.Tuned[part.Role]
	if tuned {
		class.Kind = tuning.Born
	}
	if p.Untagged {
		class.Tags = p.Tags
	}
	return class
}

// Placed tells the plan the name that a part's class has got.
func (p *Plan) Placed(role tidbspec.Role, class string) { p.classes[role] = class }

func (p *Plan) deployedClass(role tidbspec.Role) map[string]any {
	return p.run.WholeState()[classType][p.name+"."+string(role)+"/class"]
}
