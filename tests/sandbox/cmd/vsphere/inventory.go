package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

func (c call) finder(datacenterID string) (*find.Finder, error) {
	finder := find.NewFinder(c.client)
	datacenter, err := finder.ObjectReference(c, reference("Datacenter", datacenterID))
	if err != nil {
		return nil, err
	}
	return finder.SetDatacenter(datacenter.(*object.Datacenter)), nil
}

func identified[T mo.Reference](found T, err error) (properties, error) {
	if err != nil {
		return nil, err
	}
	return properties{"id": found.Reference().Value}, nil
}

func lookUp(c call, function string, args properties) (properties, error) {
	name := text(args, "name")
	switch function {
	case "getDatacenter":
		return describeDatacenter(c, name)
	case "getFolder":
		// By its absolute path, as in terraform-provider-vsphere's data_source_vsphere_folder.go.
		return identified(find.NewFinder(c.client).Folder(c, text(args, "path")))
	case "getPolicy":
		// As in PolicyIDByName, of the same provider's helper/spbm.
		policies, err := pbm.NewClient(c, c.client)
		if err != nil {
			return nil, err
		}
		id, err := policies.ProfileIDByName(c, name)
		return properties{"id": id}, err
	}
	finder, err := c.finder(text(args, "datacenterId"))
	if err != nil {
		return nil, err
	}
	switch function {
	case "getDatastore":
		return identified(finder.Datastore(c, name))
	case "getNetwork":
		return identified(finder.Network(c, name))
	case "getResourcePool":
		return identified(finder.ResourcePool(c, name))
	case "getComputeCluster":
		cluster, err := finder.ClusterComputeResource(c, name)
		if err != nil {
			return nil, err
		}
		pool, err := identified(cluster.ResourcePool(c))
		return properties{"id": cluster.Reference().Value, "resourcePoolId": pool["id"]}, err
	case "getVirtualMachine":
		vm, err := finder.VirtualMachine(c, name)
		if err != nil {
			return nil, err
		}
		return describeTemplate(c, vm)
	}
	return nil, fmt.Errorf("the sandbox's plugin has no %s", function)
}

// describeDatacenter lists the VMs of every folder, as data_source_vsphere_datacenter.go does.
func describeDatacenter(c call, name string) (properties, error) {
	datacenter, err := find.NewFinder(c.client).Datacenter(c, name)
	if err != nil {
		return nil, err
	}
	kinds := []string{"VirtualMachine"}
	contents, err := view.NewManager(c.client).CreateContainerView(c, datacenter.Reference(), kinds, true)
	if err != nil {
		return nil, err
	}
	var vms []mo.VirtualMachine
	err = errors.Join(contents.Retrieve(c, kinds, []string{"name"}, &vms), contents.Destroy(c))
	var names []any
	for _, vm := range vms {
		names = append(names, vm.Name)
	}
	return properties{"id": datacenter.Reference().Value, "virtualMachines": names}, err
}

// load fills a managed object, and reports whether it exists.
func (c call) load(of types.ManagedObjectReference, into any, fields ...string) (bool, error) {
	err := object.NewCommon(c.client, of).Properties(c, of, fields, into)
	if fault.Is(err, &types.ManagedObjectNotFound{}) {
		return false, nil
	}
	return err == nil, err
}

var errNotEmpty = errors.New("it is not empty, so it cannot be deleted")

var folders = kind{
	replacedBy: []string{"type", "datacenterId"},
	create: func(c call, inputs properties) (string, error) {
		finder, err := c.finder(text(inputs, "datacenterId"))
		if err != nil {
			return "", err
		}
		parent, err := finder.Folder(c, "./"+path.Join(text(inputs, "type"), path.Dir(text(inputs, "path"))))
		if err != nil {
			return "", err
		}
		made, err := identified(parent.CreateFolder(c, path.Base(text(inputs, "path"))))
		return text(made, "id"), err
	},
	read: func(c call, id string, _ properties) (properties, error) {
		if exists, err := c.load(reference("Folder", id), &mo.Folder{}, "name"); !exists {
			return nil, err
		}
		return properties{}, nil
	},
	update: func(call, string, properties, properties) error {
		return errors.New("the sandbox's plugin moves no folder")
	},
	delete: func(c call, id string, _ properties) error {
		var folder mo.Folder
		if _, err := c.load(reference("Folder", id), &folder, "childEntity"); err != nil || len(folder.ChildEntity) > 0 {
			return cmp.Or(err, errNotEmpty)
		}
		return c.wait(object.NewFolder(c.client, folder.Self).Destroy(c))
	},
}

func limits(inputs properties) types.ResourceConfigSpec {
	spec := types.DefaultResourceConfigSpec()
	spec.CpuAllocation.Limit, spec.MemoryAllocation.Limit = new(number(inputs, "cpuLimit")), new(number(inputs, "memoryLimit"))
	return spec
}

func (c call) pool(id string) *object.ResourcePool {
	return object.NewResourcePool(c.client, reference("ResourcePool", id))
}

var pools = kind{
	create: func(c call, inputs properties) (string, error) {
		made, err := identified(c.pool(text(inputs, "parentResourcePoolId")).Create(c, text(inputs, "name"), limits(inputs)))
		return text(made, "id"), err
	},
	read: func(c call, id string, _ properties) (properties, error) {
		var pool mo.ResourcePool
		if exists, err := c.load(c.pool(id).Reference(), &pool, "config"); !exists {
			return nil, err
		}
		return properties{"cpuLimit": *pool.Config.CpuAllocation.Limit, "memoryLimit": *pool.Config.MemoryAllocation.Limit}, nil
	},
	update: func(c call, id string, _, now properties) error {
		return c.pool(id).UpdateConfig(c, "", new(limits(now)))
	},
	delete: func(c call, id string, _ properties) error {
		var pool mo.ResourcePool
		if _, err := c.load(c.pool(id).Reference(), &pool, "vm"); err != nil || len(pool.Vm) > 0 {
			return cmp.Or(err, errNotEmpty)
		}
		return c.wait(c.pool(id).Destroy(c))
	},
}

func (c call) cluster(of properties) *object.ClusterComputeResource {
	return object.NewClusterComputeResource(c.client, reference("ClusterComputeResource", text(of, "computeClusterId")))
}

// rule finds a DRS rule by its name, which is also its ID here.
func (c call) rule(name string, known properties) (*types.ClusterRuleInfo, error) {
	config, err := c.cluster(known).Configuration(c)
	if err != nil {
		return nil, err
	}
	for _, rule := range config.Rule {
		if info := rule.GetClusterRuleInfo(); info.Name == name {
			return info, nil
		}
	}
	return nil, nil
}

func (c call) editRules(known properties, edit types.ClusterRuleSpec) error {
	return c.wait(c.cluster(known).Reconfigure(c, &types.ClusterConfigSpecEx{RulesSpec: []types.ClusterRuleSpec{edit}}, true))
}

var rules = kind{
	replacedBy: []string{"computeClusterId"},
	create: func(c call, inputs properties) (string, error) {
		rule := &types.ClusterAntiAffinityRuleSpec{ClusterRuleInfo: types.ClusterRuleInfo{Name: text(inputs, "name"), Enabled: new(true)}}
		for _, id := range inputs["virtualMachineIds"].([]any) {
			vm, err := c.machine(id.(string))
			if vm == nil {
				return "", cmp.Or(err, fmt.Errorf("there is no VM %s", id))
			}
			rule.Vm = append(rule.Vm, vm.Reference())
		}
		return rule.Name, c.editRules(inputs, types.ClusterRuleSpec{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}, Info: rule})
	},
	read: func(c call, id string, known properties) (properties, error) {
		if rule, err := c.rule(id, known); rule == nil {
			return nil, err
		}
		return properties{}, nil
	},
	update: func(call, string, properties, properties) error {
		return errors.New("a rule whose VMs were replaced cannot be updated")
	},
	delete: func(c call, id string, known properties) error {
		rule, err := c.rule(id, known)
		if rule == nil {
			return err
		}
		return c.editRules(known, types.ClusterRuleSpec{ArrayUpdateSpec: types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationRemove, RemoveKey: rule.Key}})
	},
}
