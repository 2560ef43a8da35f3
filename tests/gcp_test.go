package tests

import (
	"net/http"
	"path"
	"slices"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/shoal-iac/shoal/tests/sandbox/gcpfake"
)

// gkeSite reads a site back through Google's APIs.
type gkeSite struct {
	cluster
	key, name, project, region string
}

func (s *stack) gkeSite(key string) gkeSite {
	s.t.Helper()
	name, block := s.output("clusterNames."+key), s.loaded().Sites[key].GKE
	running, exists := box.GCP().Kubernetes(name)
	require.True(s.t, exists, "GKE has no cluster %s", name)
	return gkeSite{cluster{running, s}, key, name, block.ID, block.Region}
}

func fromGCP[T any](s *stack, method string, parts ...string) (answer T) {
	s.t.Helper()
	require.NoError(s.t, box.GCP().Call(s.t.Context(), method, path.Join(parts...), "", &answer))
	return answer
}

func (g gkeSite) path() string {
	return path.Join("/container/v1/projects", g.project, "locations", g.region, "clusters", g.name)
}

func (g gkeSite) describe() gcpfake.Cluster {
	return fromGCP[gcpfake.Cluster](g.stack, http.MethodGet, g.path())
}

// groups are the GKE node pools behind a pool.
func (g gkeSite) groups(pool string) []*gcpfake.NodePool {
	return slices.DeleteFunc(g.describe().NodePools, func(p *gcpfake.NodePool) bool { return p.Config.Labels["shoal/pool"] != pool })
}

func (g gkeSite) group(pool string) *gcpfake.NodePool {
	groups := g.groups(pool)
	require.Len(g.stack.t, groups, 1)
	return groups[0]
}

// spread is the number of a pool's nodes in each zone that has any, sorted.
func (g gkeSite) spread(pool string) []int {
	zones := map[string]int{}
	for _, node := range g.nodes(pool) {
		zones[node.Labels[corev1.LabelTopologyZone]]++
	}
	var counts []int
	for _, count := range zones {
		counts = append(counts, count)
	}
	slices.Sort(counts)
	return counts
}

// did lists what GKE has done to this cluster since a point in its journal.
func (g gkeSite) did(action gcpfake.Action, since int) []gcpfake.Event {
	return slices.DeleteFunc(box.GCP().Journal()[since:], func(event gcpfake.Event) bool { return event.Cluster != g.name || event.Action != action })
}

// resource reads what Compute Engine has under a name such as projects/p/zones/z/disks/d.
func (g gkeSite) resource(name ...string) map[string]any {
	return fromGCP[map[string]any](g.stack, http.MethodGet, append([]string{"/compute/v1"}, name...)...)
}

// roles are those that a policy gives a member, each with its condition.
func (g gkeSite) roles(member, method string, policy ...string) map[string]string {
	roles := map[string]string{}
	for _, binding := range fromGCP[struct{ Bindings []gcpfake.Binding }](g.stack, method, policy...).Bindings {
		if slices.Contains(binding.Members, "serviceAccount:"+member) {
			roles[binding.Role] = ""
			if binding.Condition != nil {
				roles[binding.Role] = binding.Condition.Expression
			}
		}
	}
	return roles
}
