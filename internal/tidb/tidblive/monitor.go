package tidblive

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/kube/kubeapi"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/tidb/tidbobject"
)

// These are the containers that keep data on the monitor's volume.
const (
	prometheus = "prometheus"
	grafana    = "grafana"
)

// writerMark is an annotation on the monitor's claim, with the newest version of a container that has started on it.
// So it lasts exactly as long as the data does.
func writerMark(container string) string { return "shoal/" + container + "-version" }

func monitorPod(database string) string { return database + "-" + tidbobject.MonitorComponent + "-0" }

func monitorClaim(database string) string {
	return templates[tidbobject.MonitorComponent] + "-" + monitorPod(database)
}

// RememberMonitor notes the versions of Prometheus and Grafana that have started, if the database has monitoring.
func (d Database) RememberMonitor(ctx context.Context) error {
	pod, err := d.Client.CoreV1().Pods(d.namespace()).Get(ctx, monitorPod(d.Name), metav1.GetOptions{})
	if err != nil {
		return kubeapi.IgnoreGone(err)
	}
	claims := d.Client.CoreV1().PersistentVolumeClaims(d.namespace())
	claim, err := claims.Get(ctx, monitorClaim(d.Name), metav1.GetOptions{})
	if err != nil {
		return kubeapi.IgnoreGone(err)
	}
	marks := map[string]string{}
	for _, container := range pod.Spec.Containers {
		name, mark := container.Name, writerMark(container.Name)
		if _, tag := versions.SplitImage(container.Image); (name == prometheus || name == grafana) && hasStarted(*pod, name) && versions.Older(claim.Annotations[mark], tag) {
			marks[mark] = tag
		}
	}
	if len(marks) == 0 {
		return nil
	}
	patch := plain.JSON(map[string]any{"metadata": map[string]any{"annotations": marks}})
	_, err = claims.Patch(ctx, claim.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// CheckMonitor refuses a Prometheus or Grafana that is older than one that has used the monitor's volume.
func (s *Site) CheckMonitor(edit Edit, problems *problem.List) {
	home, name := edit.Goal.Ref().Namespace(), monitorClaim(edit.Goal.Name)
	i := slices.IndexFunc(s.claims, func(claim corev1.PersistentVolumeClaim) bool { return claim.Namespace == home && claim.Name == name })
	if i < 0 || edit.Spec.Monitoring == nil {
		return
	}
	check := func(container, wanted string) {
		if wrote := s.claims[i].Annotations[writerMark(container)]; versions.Older(wanted, wrote) {
			problems.Add(edit.At.Field("monitoring."+container+"Version"),
				"%s has used the claim %s/%s, and %s may not read its data; set this to %[1]q, or remove monitoring and delete that claim to start empty", wrote, home, name, wanted)
		}
	}
	wantedPrometheus, wantedGrafana := tidbobject.MonitorVersions(edit.Spec.Monitoring)
	check(prometheus, wantedPrometheus)
	check(grafana, wantedGrafana)
}
