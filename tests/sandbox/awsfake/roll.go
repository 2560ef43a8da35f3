package awsfake

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"
)

// SetEvictionTimeout sets how long a roll tries to drain one node before it fails with
// PodEvictionFailure. It starts at a minute; EKS takes fifteen.
func (e *EKS) SetEvictionTimeout(timeout time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.evictionTimeout = timeout
}

func (g *group) updateVersion(r *http.Request) (any, error) {
	var in struct {
		Version, ReleaseVersion string
		LaunchTemplate          *templateRef
		Force                   bool
	}
	if err := cmp.Or(decode(r, &in), g.checkIdle()); err != nil {
		return nil, err
	}
	c := g.cluster
	// As the API reference says: with no version, the group takes the cluster's and its latest release.
	version, release := cmp.Or(in.Version, c.Version), in.ReleaseVersion
	if release == "" {
		release = c.eks.published().latestRelease(version)
	} else if in.Version == "" {
		version = g.Version
	}
	next, err := g.design(version, release, cmp.Or(in.LaunchTemplate, g.Template))
	switch {
	case err != nil:
		return nil, err
	case in.LaunchTemplate != nil && (g.Template == nil || g.Template.ID != next.template.ID):
		return nil, invalid("The launch template must be the one that the node group was created with")
	case minorOf(version) < minorOf(g.Version) || version == g.Version && dateOf(release) < dateOf(g.Release):
		return nil, invalid("Requested Nodegroup release version %s is invalid: it is older than %s", release, g.Release)
	case release == g.Release && reflect.DeepEqual(next.template, g.Template):
		return c.updated("VersionUpdate"), nil
	}

	u := c.startUpdate("VersionUpdate")
	previous := g.machine
	g.Status, g.machine = "UPDATING", next
	c.record(Event{Action: RollStarted, Group: g.Name, Detail: release})
	c.eks.background.Go(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		err := g.roll(in.Force)
		if err == nil {
			g.Version, g.Release, g.Template = version, release, next.template
			c.record(Event{Action: RollEnded, Group: g.Name, Detail: release})
		} else {
			err = errors.Join(err, g.abandonRoll(previous))
			c.record(Event{Action: RollFailed, Group: g.Name, Detail: err.Error()})
		}
		g.Status = "ACTIVE"
		u.finish(err)
	})
	return reply{"update": u}, nil
}

func dateOf(release string) string { return release[len(release)-len(releaseDate):] }

func (g *group) outdated() []*instance {
	return slices.DeleteFunc(slices.Clone(g.instances), func(i *instance) bool { return i.machine == g.machine })
}

// roll replaces the outdated instances one by one. It lets go of the cluster's lock while it drains.
func (g *group) roll(force bool) error {
	c := g.cluster
	if err := g.machine.joinFailure(c); err != nil && len(g.instances) > 0 {
		return err
	}
	for {
		g.surge = min(len(g.outdated()), max(2*len(zonesOf(g.subnets)), g.Update.MaxUnavailable))
		if err := g.settle(); err != nil {
			return err
		}
		old := g.outdated()
		if len(old) == 0 {
			g.surge = 0
			return g.settle()
		}
		if err := c.cordon(old, true); err != nil {
			return err
		}
		c.mu.Unlock()
		err := c.drain(old[0].node)
		c.mu.Lock()
		if err != nil && !force {
			return err
		}
		if slices.Contains(g.instances, old[0]) {
			if err := g.terminate(old[0]); err != nil {
				return err
			}
		}
	}
}

// abandonRoll uncordons the old nodes and takes back the surge, idle nodes first.
func (g *group) abandonRoll(previous *machine) error {
	c := g.cluster
	if err := c.cordon(g.outdated(), false); err != nil {
		return err
	}
	g.machine, g.surge = previous, 0
	for _, i := range g.outdated() {
		pods, err := c.kube.PodsOn(c.eks.ctx, i.node)
		if err == nil && len(pods) == 0 && len(g.instances) > g.Scaling.Desired {
			err = g.terminate(i)
		}
		if err != nil {
			return err
		}
	}
	return g.settle()
}

// drain evicts a node's pods through the eviction API, so within their disruption budgets.
func (c *cluster) drain(node string) error {
	e := c.eks
	e.mu.Lock()
	timeout := e.evictionTimeout
	e.mu.Unlock()
	left, err := c.kube.Drain(e.ctx, node, timeout)
	if err == nil && len(left) > 0 {
		return refuse("PodEvictionFailure", "Reached max retries while trying to evict pods from node %s: %v", node, podNames(left))
	}
	return err
}
