package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/shoal-iac/shoal/components/tidb/tidbspec"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
)

// namespacePrefix is that of internal/tidb/tidbobject, which imports the typed API.
const namespacePrefix = "tidb-"

// home is where a database's TidbCluster is.
type home struct{ namespace, name string }

// own names an object that Shoal adds. An adopted database may share its namespace with others.
func (h home) own(object string, adopted bool) string {
	if adopted {
		return h.name + "-" + object
	}
	return object
}

func homeOf(name string, spec tidbspec.Cluster) home {
	if spec.Adopt != nil {
		return home{spec.Adopt.Namespace, spec.Adopt.Name}
	}
	return home{namespacePrefix + name, name}
}

type statefulSet struct {
	Metadata metadata
	Spec     struct {
		Replicas int
		Template struct {
			Spec struct {
				Containers []struct{ Name, Image string }
			}
		}
	}
	Status struct{ Replicas, ReadyReplicas, UpdatedReplicas int }
}

func (c cluster) checkDatabases(ctx context.Context, declared map[string]tidbspec.Cluster) []Row {
	running, err := list[tidbapi.Object](ctx, c, "/apis/pingcap.com/v1alpha1/tidbclusters")
	if err != nil && !apierrors.IsNotFound(err) { // A site that never had a database lacks the CRD.
		return []Row{unknown("site", "databases", err)}
	}
	live := map[home]tidbapi.Object{}
	for _, one := range running {
		live[home{one.Metadata.Namespace, one.Metadata.Name}] = one
	}
	rows := eachDatabase(declared, func(name string, spec tidbspec.Cluster) (rows []Row) {
		subject, at := "database "+name, homeOf(name, spec)
		one, exists := live[at]
		if !exists {
			rows = append(rows, compared(subject, "cluster", "ready", "absent", false))
			return rows
		}
		state := "ready"
		ready, why := one.Is("Ready")
		if !ready {
			state = "not ready: " + why
		}
		rows = append(rows, compared(subject, "cluster", "ready", state, ready))
		if halts := one.Spec.InForce(); len(halts) > 0 {
			rows = append(rows, compared(subject, "operator", "in charge", "held back by "+strings.Join(halts, ", "), false))
		}
		rows = append(rows, c.checkParts(ctx, subject, at, spec)...)
		rows = append(rows, c.checkBackups(ctx, subject, at, spec)...)
		rows = append(rows, c.checkPruning(ctx, subject, at, spec)...)
		return rows
	})
	for name, spec := range declared {
		delete(live, homeOf(name, spec))
	}
	for _, one := range running {
		name := one.Metadata.Name
		if _, undeclared := live[home{one.Metadata.Namespace, name}]; !undeclared || one.Metadata.Namespace != namespacePrefix+name {
			continue
		}
		if c.shared {
			rows = append(rows, Row{Note, "database " + name, "cluster", "absent", "present, and may be another stack's"})
		} else {
			rows = append(rows, compared("database "+name, "cluster", "absent", "present", false))
		}
	}
	return rows
}

func (c cluster) checkParts(ctx context.Context, subject string, at home, spec tidbspec.Cluster) []Row {
	sets, err := list[statefulSet](ctx, c, "/apis/apps/v1/namespaces/"+at.namespace+"/statefulsets")
	if err != nil {
		return []Row{unknown(subject, "pods", err)}
	}
	var rows []Row
	for _, part := range spec.Parts() {
		component, version, wanted := string(part.Role), spec.Version, part.Replicas()
		switch part.Role {
		case tidbspec.Monitor:
			component, version = "monitor", ""
		case tidbspec.TiProxy:
			version = spec.TiProxy.Version
		}
		var set statefulSet
		if i := slices.IndexFunc(sets, func(one statefulSet) bool { return one.Metadata.Name == at.name+"-"+component }); i >= 0 {
			set = sets[i]
		}
		// An adopted database keeps the count that it runs, unless the file gives one.
		if part.Component != nil && part.Component.Replicas == nil {
			if wanted = set.Spec.Replicas; set.Metadata.Name == "" {
				continue
			}
		}
		declared, live := fmt.Sprint(wanted, " ready"), fmt.Sprint(set.Status.ReadyReplicas, " ready")
		if set.Status.Replicas != set.Status.ReadyReplicas {
			live += fmt.Sprint(" of ", set.Status.Replicas)
		}
		if version != "" && wanted > 0 {
			declared, live = declared+", "+version, live+", "+set.version(component)
		}
		if behind := set.Status.Replicas - set.Status.UpdatedReplicas; behind > 0 {
			live += fmt.Sprintf(", %d yet to restart", behind)
		}
		rows = append(rows, compared(subject, string(part.Role), declared, live, declared == live))
	}
	return rows
}

func (s statefulSet) version(component string) string {
	tag := ""
	for _, container := range s.Spec.Template.Spec.Containers {
		if container.Name == component {
			_, tag = versions.SplitImage(container.Image)
		}
	}
	return cmp.Or(tag, "no version")
}
