// Package vm clones VMs on vSphere in such a way that the provider never reboots one or detaches its volumes.
package vm

import (
	"fmt"
	"path"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/shoal-iac/shoal/components/vsphere/vspherespec"
	"github.com/shoal-iac/shoal/internal/deploy/step"
	"github.com/shoal-iac/shoal/internal/vsphere/vspheresdk"
)

// Session is a vCenter, with what a placement names in it.
type Session struct {
	Inventory
	Provider *vspheresdk.Provider

	run *step.Run
}

// Inventory is the IDs behind a placement's names.
type Inventory struct {
	// Names are what was looked up.
	Names struct {
		Server, Datacenter, Cluster, Pool, Datastore, Network, Template string
	}
	DatacenterID, ClusterID, PoolID, DatastoreID, NetworkID string
	Template                                                vspheresdk.Template
}

// Connect declares a provider and looks the names up. An empty pool is the cluster's own.
func Connect(run *step.Run, name string, place vspherespec.Placement, pool string, password pulumi.StringInput, parent pulumi.Resource) (*Session, error) {
	provider, err := vspheresdk.NewProvider(run.Context, name+"/vcenter", &vspheresdk.ProviderArgs{
		VsphereServer: pulumi.String(place.VCenter.Server), User: pulumi.String(place.VCenter.User), Password: password,
		// Also when false, or an environment variable could turn verification off.
		AllowUnverifiedSsl: pulumi.Bool(place.VCenter.Insecure),
	}, pulumi.Parent(parent))
	if err != nil {
		return nil, err
	}
	s := &Session{Provider: provider, run: run}
	names := &s.Names
	names.Server, names.Datacenter, names.Cluster, names.Pool = place.VCenter.Server, place.Datacenter, place.Cluster, pool
	names.Datastore, names.Network, names.Template = place.Datastore, place.Network, place.Template
	s.Inventory, err = step.Pin(run, name+"/inventory", func(last *Inventory) (Inventory, error) {
		err := s.lookUp()
		// A vCenter that is away, or a template that is gone, must not stop a destroy or work on another site.
		if err != nil && last != nil && last.Names == s.Names {
			run.Warnings(parent)(fmt.Sprintf("%v; continuing with the IDs that the last update found", err))
			return *last, nil
		}
		return s.Inventory, err
	}, pulumi.Parent(parent))
	return s, err
}

func (s *Session) lookUp() error {
	ctx, through, names := s.run.Context, pulumi.Provider(s.Provider), s.Names
	missing := func(key, name string, cause error) error {
		return fmt.Errorf("%s: %q cannot be found on %s; check the name, and the user's password and rights: %w", key, name, names.Server, cause)
	}
	datacenter, err := vspheresdk.LookupDatacenter(ctx, names.Datacenter, through)
	if err != nil {
		return missing("datacenter", names.Datacenter, err)
	}
	named := func(name string) vspheresdk.LookupArgs {
		return vspheresdk.LookupArgs{Name: name, DatacenterID: datacenter.ID}
	}
	cluster, err := vspheresdk.LookupComputeCluster(ctx, named(names.Cluster), through)
	if err != nil {
		return missing("cluster", names.Cluster, err)
	}
	pool := vspheresdk.Object{ID: cluster.ResourcePoolID}
	if names.Pool != "" {
		if pool, err = vspheresdk.LookupResourcePool(ctx, named(path.Join(names.Cluster, "Resources", names.Pool)), through); err != nil {
			return missing("resourcePool", names.Pool, err)
		}
	}
	datastore, err := vspheresdk.LookupDatastore(ctx, named(names.Datastore), through)
	if err != nil {
		return missing("datastore", names.Datastore, err)
	}
	network, err := vspheresdk.LookupNetwork(ctx, named(names.Network), through)
	if err != nil {
		return missing("network", names.Network, err)
	}
	if s.Template, err = vspheresdk.LookupTemplate(ctx, named(names.Template), through); err != nil {
		return missing("template", names.Template, err)
	}
	if count := len(s.Template.Disks); count != 1 {
		return fmt.Errorf("template: %q has %d disks; use a template with one", names.Template, count)
	}
	s.DatacenterID, s.ClusterID, s.PoolID, s.DatastoreID, s.NetworkID = datacenter.ID, cluster.ID, pool.ID, datastore.ID, network.ID
	return nil
}
