package operator

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/shoal-iac/shoal/tests/sandbox/kube/internal/control"
)

type (
	backupSchedule = control.Object[scheduleSpec, scheduleStatus]
	// transfer is a Backup or a Restore.
	transfer = control.Object[transferSpec, transferStatus]
)

// scheduleSpec keeps its templates untyped because they are passed on whole.
type scheduleSpec struct {
	Pause             bool           `json:"pause"`
	BackupTemplate    map[string]any `json:"backupTemplate"`
	LogBackupTemplate map[string]any `json:"logBackupTemplate"`
}

type scheduleStatus struct {
	LastBackup     string       `json:"lastBackup,omitempty"`
	LastBackupTime *metav1.Time `json:"lastBackupTime,omitempty"`
	LogBackup      string       `json:"logBackup,omitempty"`
}

type transferSpec struct {
	Affinity         *corev1.Affinity              `json:"affinity"`
	Tolerations      []corev1.Toleration           `json:"tolerations"`
	ServiceAccount   string                        `json:"serviceAccount"`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets"`
	Resources        corev1.ResourceRequirements   `json:"resources"`
	BackupMode       string                        `json:"backupMode"`

	BR struct {
		Cluster          string `json:"cluster"`
		ClusterNamespace string `json:"clusterNamespace"`
	} `json:"br"`
	S3  location `json:"s3"`
	GCS location `json:"gcs"`
}

type location struct {
	Prefix string `json:"prefix"`
}

type transferStatus struct {
	Phase      string             `json:"phase,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// syncSchedule takes one backup at once, instead of waiting for the schedule's first tick.
func (o *Operator) syncSchedule(ctx context.Context, bs *backupSchedule) error {
	if bs.Spec.Pause {
		return nil
	}
	status := bs.Status
	if status.LastBackup == "" {
		stamp := bs.CreationTimestamp.UTC().Format("2006-01-02t15-04-05")
		status.LastBackup, status.LastBackupTime = bs.Name+"-"+stamp, &bs.CreationTimestamp
		if err := o.createBackup(ctx, bs, status.LastBackup, stamp, bs.Spec.BackupTemplate); err != nil {
			return err
		}
	}
	if status.LogBackup == "" && bs.Spec.LogBackupTemplate != nil {
		status.LogBackup = "log-" + bs.Name
		bs.Spec.LogBackupTemplate["backupMode"] = "log"
		if err := o.createBackup(ctx, bs, status.LogBackup, "log", bs.Spec.LogBackupTemplate); err != nil {
			return err
		}
	}
	return control.SaveStatus(ctx, o.env, backupSchedules, bs, status)
}

func (o *Operator) createBackup(ctx context.Context, bs *backupSchedule, name, folder string, spec map[string]any) error {
	for _, store := range []string{"s3", "gcs"} {
		if place, ok := spec[store].(map[string]any); ok {
			prefix, _ := place["prefix"].(string)
			place["prefix"] = path.Join(prefix, folder)
		}
	}
	backup := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	backup.SetGroupVersionKind(api.WithKind("Backup"))
	backup.SetName(name)
	backup.SetLabels(map[string]string{"tidb.pingcap.com/backup-schedule": bs.Name})
	backup.SetOwnerReferences(bs.Owner())
	return control.IgnoreExists(o.env.Dynamic.Resource(backups).Namespace(bs.Namespace).Create(ctx, backup, metav1.CreateOptions{}))
}

func (o *Operator) syncBackup(ctx context.Context, backup *transfer) error {
	if backup.Spec.BackupMode == "log" {
		// The job only starts the task, which then runs in TiKV.
		return o.syncTransfer(ctx, backups, backup, "backup-"+backup.Name+"-log-start", "Running", "")
	}
	return o.syncTransfer(ctx, backups, backup, "backup-"+backup.Name, "Complete", "")
}

func (o *Operator) syncRestore(ctx context.Context, restore *transfer) error {
	outcome, message := "Complete", ""
	if prefix := cmp.Or(restore.Spec.S3.Prefix, restore.Spec.GCS.Prefix); strings.Contains(prefix, "missing") {
		outcome, message = "Failed", fmt.Sprintf("no backup found under %q", prefix)
	}
	return o.syncTransfer(ctx, restores, restore, "restore-"+restore.Name, outcome, message)
}

// syncTransfer runs a job once the cluster has been ready, and reports the outcome when it ends.
func (o *Operator) syncTransfer(ctx context.Context, resource schema.GroupVersionResource, t *transfer, jobName, outcome, message string) error {
	tc := o.target(t.Namespace, clusterRef{Namespace: t.Spec.BR.ClusterNamespace, Name: t.Spec.BR.Cluster})
	if tc == nil || t.Status.Phase != "" && t.Status.Phase != "Scheduled" {
		return nil
	}
	job := o.env.Jobs.Get(t.Namespace, jobName)
	if job == nil {
		if err := control.IgnoreExists(o.env.Client.BatchV1().Jobs(t.Namespace).Create(ctx, transferJob(t, jobName, tc), metav1.CreateOptions{})); err != nil {
			return err
		}
	}
	if job == nil || job.Status.Succeeded == 0 {
		outcome, message = "Scheduled", ""
	}
	status := transferStatus{Phase: outcome, Conditions: slices.Clone(t.Status.Conditions)}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: outcome, Status: metav1.ConditionTrue, Reason: outcome, Message: message})
	return control.SaveStatus(ctx, o.env, resource, t, status)
}

func transferJob(t *transfer, name string, tc *tidbCluster) *batchv1.Job {
	kind := strings.ToLower(t.Kind)
	labels := selector(kind, t.Name, kind)
	labels[control.LabelManagedBy] = kind + "-operator"
	labels["tidb.pingcap.com/"+kind] = t.Name
	template := podSettings{
		Affinity:         t.Spec.Affinity,
		Tolerations:      t.Spec.Tolerations,
		ImagePullSecrets: t.Spec.ImagePullSecrets,
		ServiceAccount:   cmp.Or(t.Spec.ServiceAccount, "tidb-backup-manager"),
	}.template(labels, clusterSecrets(tc), container(kind, "pingcap/tidb-backup-manager", t.Spec.Resources))
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: metadata(t, name, labels), Spec: batchv1.JobSpec{Template: template}}
}
