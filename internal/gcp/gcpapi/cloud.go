package gcpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shoal-iac/shoal/internal/base/wait"
	"github.com/shoal-iac/shoal/internal/deploy/nodegroup"
)

const operationTimeout = 20 * time.Minute

// Cloud reaches one cluster.
type Cloud struct {
	*Client
	Project, Region, Cluster string
}

// Survey is the node pools of a cluster, by name.
type Survey map[string]nodePool

type nodePool struct {
	nodes Nodes
	// zones are sorted.
	zones []instanceGroup
}

// instanceGroup is the machines of one node pool in one zone.
type instanceGroup struct {
	path, zone string
	target     int
}

func (c *Cloud) location() string { return "projects/" + c.Project + "/locations/" + c.Region }

func (c *Cloud) cluster() string { return c.location() + "/clusters/" + c.Cluster }

// Survey reads every node pool of the cluster.
func (c *Cloud) Survey(ctx context.Context) (Survey, error) {
	return c.survey(ctx, func(string) bool { return true })
}

func (c *Cloud) survey(ctx context.Context, wanted func(name string) bool) (Survey, error) {
	var list struct {
		NodePools []struct {
			Name              string
			InstanceGroupURLs []string
			Config            Nodes
		}
	}
	if err := c.Container.Call(ctx, http.MethodGet, c.cluster()+"/nodePools", nil, &list); err != nil {
		return nil, err
	}
	survey := Survey{}
	for _, found := range list.NodePools {
		if !wanted(found.Name) {
			continue
		}
		pool := nodePool{nodes: found.Config}
		for _, address := range slices.Sorted(slices.Values(found.InstanceGroupURLs)) {
			_, within, _ := strings.Cut(address, "/projects/")
			group := instanceGroup{path: "projects/" + within, zone: path.Base(path.Dir(path.Dir(within)))}
			var manager struct{ TargetSize int }
			if err := c.Compute.Call(ctx, http.MethodGet, group.path, nil, &manager); err != nil {
				return nil, err
			}
			group.target = manager.TargetSize
			pool.zones = append(pool.zones, group)
		}
		survey[found.Name] = pool
	}
	return survey, nil
}

func (c *Cloud) surveyOf(ctx context.Context, names []string) (Survey, error) {
	return c.survey(ctx, func(name string) bool { return slices.Contains(names, name) })
}

// pick gives the instance groups of the named node pools in order, with their counts.
func (s Survey) pick(names []string) (groups []instanceGroup, counts []int, err error) {
	for _, name := range names {
		pool, exists := s[name]
		if !exists {
			return nil, nil, fmt.Errorf("node pool %s %w", name, nodegroup.ErrMissing)
		}
		for _, group := range pool.zones {
			groups, counts = append(groups, group), append(counts, group.target)
		}
	}
	return groups, counts, nil
}

// CountIn is the number of the named node pools' machines in a zone.
func (s Survey) CountIn(zone string, names []string) int {
	count := 0
	for _, name := range names {
		for _, group := range s[name].zones {
			if group.zone == zone {
				count += group.target
			}
		}
	}
	return count
}

// GroupLabel is the node label that names a node pool.
func (*Cloud) GroupLabel() string { return "cloud.google.com/gke-nodepool" }

// Inspect gives the machines of the plan's node pools, zone by zone.
func (c *Cloud) Inspect(ctx context.Context, plan nodegroup.Plan) (held nodegroup.LiveGroups, err error) {
	survey, err := c.surveyOf(ctx, plan.Groups)
	if err != nil {
		return held, err
	}
	groups, counts, err := survey.pick(plan.Groups)
	if err != nil {
		return held, err
	}
	held = nodegroup.LiveGroups{Counts: counts, Instances: make([][]string, len(groups))}
	for i, group := range groups {
		if held.Instances[i], err = c.instances(ctx, group); err != nil {
			return held, err
		}
	}
	held.Remove = func(ctx context.Context, surplus []nodegroup.Machine, progress wait.Report) error {
		for _, one := range surplus {
			progress("removing " + one.ID)
			group := groups[one.Group]
			named := map[string][]string{"instances": {"zones/" + group.zone + "/instances/" + one.ID}}
			if err := c.change(ctx, group, "deleteInstances", named, progress); err != nil {
				return fmt.Errorf("removing %s: %w", one.ID, err)
			}
		}
		return nil
	}
	return held, nil
}

func (c *Cloud) instances(ctx context.Context, group instanceGroup) ([]string, error) {
	var names []string
	for query := ""; ; {
		var page struct {
			ManagedInstances []struct{ Instance, CurrentAction string }
			NextPageToken    string
		}
		if err := c.Compute.Call(ctx, http.MethodPost, group.path+"/listManagedInstances"+query, nil, &page); err != nil {
			return nil, err
		}
		for _, member := range page.ManagedInstances {
			if member.CurrentAction != "DELETING" && member.CurrentAction != "ABANDONING" {
				names = append(names, path.Base(member.Instance))
			}
		}
		if page.NextPageToken == "" {
			return names, nil
		}
		query = "?pageToken=" + url.QueryEscape(page.NextPageToken)
	}
}

// change calls a method of an instance group, and waits for its operation.
func (c *Cloud) change(ctx context.Context, group instanceGroup, method string, body any, progress wait.Report) error {
	var operation struct {
		Name, Status string
		Error        struct{ Errors []struct{ Message string } }
	}
	if err := c.Compute.Call(ctx, http.MethodPost, group.path+"/"+method, body, &operation); err != nil {
		return err
	}
	address := "projects/" + c.Project + "/zones/" + group.zone + "/operations/" + operation.Name
	return wait.Until(ctx, operationTimeout, progress, func(ctx context.Context) error {
		switch err := c.Compute.Call(ctx, http.MethodGet, address, nil, &operation); {
		case err != nil:
			return err
		case len(operation.Error.Errors) > 0:
			return wait.Permanent(errors.New(operation.Error.Errors[0].Message))
		case operation.Status != "DONE":
			return fmt.Errorf("%s is changing", path.Base(group.path))
		}
		return nil
	})
}
