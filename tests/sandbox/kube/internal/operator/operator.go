// Package operator stands in for TiDB Operator v1.6.
//
// It creates the workloads that the real one would, so that the real scheduler and StatefulSet
// controller act on them. It also plays PD: it knows the stores and who holds leaders.
package operator

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/charts"
	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

var (
	api             = schema.GroupVersion{Group: "pingcap.com", Version: "v1alpha1"}
	tidbClusters    = api.WithResource("tidbclusters")
	tidbMonitors    = api.WithResource("tidbmonitors")
	tidbDashboards  = api.WithResource("tidbdashboards")
	backupSchedules = api.WithResource("backupschedules")
	backups         = api.WithResource("backups")
	restores        = api.WithResource("restores")
)

// Operator runs the TiDB clusters of one Kubernetes cluster.
type Operator struct {
	env       *control.Env
	databases map[types.UID]*database
	// ready holds the clusters that have been ready, as of the current step.
	ready  map[types.NamespacedName]*tidbCluster
	ledger ledger
}

// New returns an operator that acts in Step.
func New(env *control.Env) *Operator {
	return &Operator{env: env, databases: map[types.UID]*database{}, ledger: newLedger()}
}

// Step takes the next step for every object, if the chart is running.
func (o *Operator) Step(ctx context.Context) error {
	if !o.env.Running(charts.TidbOperator) {
		return nil
	}
	exists := control.UIDs(o.env.Custom(tidbClusters))
	maps.DeleteFunc(o.databases, func(uid types.UID, _ *database) bool { return !exists[uid] })
	o.ready = map[types.NamespacedName]*tidbCluster{}
	return errors.Join(
		control.EachCustom(ctx, o.env, tidbClusters, o.syncCluster),
		control.EachCustom(ctx, o.env, tidbMonitors, o.syncMonitor),
		control.EachCustom(ctx, o.env, tidbDashboards, o.syncDashboard),
		control.EachCustom(ctx, o.env, backupSchedules, o.syncSchedule),
		control.EachCustom(ctx, o.env, backups, o.syncBackup),
		control.EachCustom(ctx, o.env, restores, o.syncRestore),
	)
}
