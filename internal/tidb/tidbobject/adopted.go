package tidbobject

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/kube/operatortypes"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/rules/tidbfields"
)

// Origin is an adopted database as it was found.
//
// Shoal sends the objects that it found, with only the difference between what it would write for the Origin and
// what it would write now. So adoption changes nothing, and a component gets a TemplateAnnotation only with an edit
// that restarts it anyway.
type Origin struct {
	// Cluster is the TidbCluster. Monitor and Schedule are nil unless they have been taken over.
	Cluster, Monitor, Schedule map[string]any
	// Spec and Placements say what those objects were.
	Spec       tidbspec.Cluster
	Placements map[tidbspec.Role]tidbspec.Placement
	// Budgeted lists the components that have a disruption budget of someone else's.
	Budgeted []tidbspec.Role
}

// Instance is the value of the instance label on the database's pods, which a label on an adopted TidbCluster can
// override (GetInstanceName in the operator's types).
func (d Database) Instance() string {
	if d.Origin == nil {
		return d.Name
	}
	label, _ := plain.At(d.Origin.Cluster, "metadata", "labels", tidbapi.InstanceLabel).(string)
	return cmp.Or(label, d.Name)
}

// asFound is the database that the Origin describes.
func (d Database) asFound() Database {
	return Database{Name: d.Name, Cluster: d.Origin.Spec, Placements: d.Origin.Placements, Origin: d.Origin}
}

func (d Database) adoptedCluster() (map[string]any, error) {
	was := d.asFound()
	// Stores need an account only for an identity in the cloud, and a schedule that is taken over has its access.
	if was.Backup = nil; d.HasFoundSchedule() || d.Endpoint != "" {
		d.Backup = nil
	}
	old, err := was.spelt()
	if err != nil {
		return nil, err
	}
	now, err := d.spelt()
	if err != nil {
		return nil, err
	}
	object := plain.Clone(d.Origin.Cluster)
	spec := object["spec"].(table)
	for _, part := range was.components() {
		role := string(part.Role)
		wanted, kept := d.Part(part.Role)
		if !kept {
			delete(spec, role)
			continue
		}
		section := spec[role].(table)
		if err := carryConfig(section, old["spec"].(table)[role].(table), now["spec"].(table)[role].(table), part, wanted); err != nil {
			return nil, err
		}
		if d.Version != was.Version && part.Role != tidbspec.TiProxy { // It would hold the component back.
			delete(section, "version")
		}
	}
	carry(object, old, now)
	insist(object, was.Patch, d.Patch, now)
	carry(spec, was.serviceSettings(), d.serviceSettings())
	for _, part := range d.components() {
		if _, found := was.Part(part.Role); found && d.adoptedStamp(now, part.Role) != was.adoptedStamp(old, part.Role) {
			setStamps(object, map[tidbspec.Role]string{part.Role: d.adoptedStamp(now, part.Role)})
		}
	}
	return object, nil
}

// adoptedStamp also counts the settings that equal Shoal's own defaults, which the pods that were found may not have.
func (d Database) adoptedStamp(cluster table, role tidbspec.Role) string {
	part, _ := d.Part(role)
	settings := table{}
	plain.Merge(settings, part.Component.Config)
	return names.Hash(stampIn(cluster, role), settings, tidbfields.RestartsFor(string(role), d.Patch))
}

// spelt is the TidbCluster that Shoal would write for a database of its own, as the operator would write it back.
func (d Database) spelt() (table, error) {
	d.markSessionKey(d.Origin.Cluster)
	cluster, err := d.ownCluster()
	if err == nil {
		err = operatortypes.Respell(cluster)
	}
	return plain.Clone(cluster), err
}

// carryConfig edits a component's file key by key, and takes it out of old and now. Without an edit its text stays.
func carryConfig(found, old, now table, was, wanted tidbspec.Part) error {
	if was.Role == tidbspec.TiFlash { // The other file is its proxy's.
		files, _ := found["config"].(table)
		if files == nil {
			files = table{}
		}
		defer func(section table) {
			if len(files) > 0 {
				section["config"] = files
			}
		}(found)
		found = files
		old, _ = old["config"].(table)
		now, _ = now["config"].(table)
	}
	before, after := ReadConfig(old["config"]), ReadConfig(now["config"])
	delete(old, "config")
	delete(now, "config")
	read := func() table {
		settings := table{}
		for key, value := range ReadConfig(plain.Clone(found["config"])) {
			settings[key] = withTypedNumbers(value)
		}
		return settings
	}
	settings := read()
	carry(settings, before, after)
	insist(settings, was.Component.Config, wanted.Component.Config, after)
	if reflect.DeepEqual(settings, read()) {
		return nil
	}
	text, err := toml.Marshal(settings)
	if err != nil {
		return fmt.Errorf("%s.config cannot be written as TOML: %w", was.Role, err)
	}
	found["config"] = string(text)
	return nil
}

// serviceSettings is the part of a TidbCluster's spec that says who reaches the operator's own load balancer.
func (d Database) serviceSettings() table {
	service := plain.Tree(struct {
		Annotations map[string]string `json:"annotations,omitempty"`
		Ranges      []string          `json:"loadBalancerSourceRanges,omitempty"`
	}{d.LoadBalancerAnnotations, d.AllowedCIDRs})
	return table{"tidb": table{"service": service}}
}

// HasLoadBalancer reports whether the operator makes one for TiDB.
func (o Origin) HasLoadBalancer() bool {
	return plain.At(o.Cluster, "spec", "tidb", "service", "type") == "LoadBalancer"
}

// FoundService gives the Service that the clients of an adopted database use, and its port. The operator makes only
// the headless one if the TidbCluster asks for no other.
func (d Database) FoundService() (suffix string, port int) {
	service, _ := plain.Convert[*struct{ Port int }](plain.At(d.Origin.Cluster, "spec", "tidb", "service")) // The API server has checked it.
	if service == nil {
		return "tidb-peer", SQLPort
	}
	return "tidb", cmp.Or(service.Port, SQLPort)
}

// NewCertificates are those that Shoal issues: all but the ones that an adopted database was found to need.
func (d Database) NewCertificates() []Object[CertificateSpec] {
	if d.Origin == nil {
		return d.Certificates()
	}
	found := d.asFound().Certificates()
	return slices.DeleteFunc(d.Certificates(), func(one Object[CertificateSpec]) bool {
		return slices.ContainsFunc(found, func(other Object[CertificateSpec]) bool { return other.Name == one.Name })
	})
}
