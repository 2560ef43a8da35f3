package tidbobject

import (
	"cmp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/shoal-iac/shoal/internal/base/names"
	"github.com/shoal-iac/shoal/internal/kube/tidbapi"
	"github.com/shoal-iac/shoal/internal/site/backups"
	"github.com/shoal-iac/shoal/internal/tidb/alerting"
)

// The service accounts that reach the object store: the jobs', and TiKV's and TiFlash's.
const (
	JobAccount   = "backup-jobs"
	StoreAccount = "backup-stores"
)

// UsesObjectStore reports whether the database backs up or restores.
func (d Database) UsesObjectStore() bool { return d.Backup != nil || d.Restore != nil }

// ServiceAccount is one of the two accounts.
func (d Database) ServiceAccount(name string) corev1.ServiceAccount {
	return corev1.ServiceAccount{TypeMeta: kind("v1", "ServiceAccount"), ObjectMeta: d.meta(name)}
}

// JobRights lets backup and restore jobs report on themselves.
func (d Database) JobRights() (rbacv1.Role, rbacv1.RoleBinding) {
	const rbac = rbacv1.GroupName + "/v1"
	name := d.Ref().Own(JobAccount)
	role := rbacv1.Role{TypeMeta: kind(rbac, "Role"), ObjectMeta: d.meta(name), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch", "update"}},
		{APIGroups: []string{"pingcap.com"}, Resources: []string{"backups", "compactbackups", "restores"}, Verbs: []string{"get", "list", "update", "watch"}},
	}}
	return role, rbacv1.RoleBinding{
		TypeMeta: kind(rbac, "RoleBinding"), ObjectMeta: d.meta(name),
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: name, Namespace: d.Namespace()}},
	}
}

// location is a place in S3 (Provider, Region) or in Cloud Storage (ProjectID).
type location struct {
	Provider  string `json:"provider,omitempty"`
	Region    string `json:"region,omitempty"`
	ProjectID string `json:"projectId,omitempty"`
	Bucket    string `json:"bucket"`
	Prefix    string `json:"prefix"`
	// Endpoint and SecretName are for a store outside AWS.
	Endpoint   string `json:"endpoint,omitempty"`
	SecretName string `json:"secretName,omitempty"`
}

type storage struct {
	S3  *location `json:"s3,omitempty"`
	GCS *location `json:"gcs,omitempty"`
}

func (d Database) storage(region, bucket, prefix string) storage {
	if d.GoogleProject != "" {
		return storage{GCS: &location{ProjectID: d.GoogleProject, Bucket: bucket, Prefix: prefix}}
	}
	if d.Endpoint != "" {
		// The operator's name for any store that is addressed by path.
		return storage{S3: &location{Provider: "minio", Region: region, Bucket: bucket, Prefix: prefix, Endpoint: d.Endpoint, SecretName: d.StoreSecret()}}
	}
	return storage{S3: &location{Provider: "aws", Region: region, Bucket: bucket, Prefix: prefix}}
}

// StoreSecret names the Secret with the keys of an Endpoint.
func (d Database) StoreSecret() string { return d.Name + "-store" }

// BucketField is the path of the bucket's name in a backup's template.
func (d Database) BucketField() string {
	if d.GoogleProject != "" {
		return "gcs.bucket"
	}
	return "s3.bucket"
}

type job struct {
	storage
	ServiceAccount string `json:"serviceAccount"`
	ToolImage      string `json:"toolImage"`
	BR             struct {
		Cluster          string `json:"cluster"`
		ClusterNamespace string `json:"clusterNamespace"`
		// False makes each store use its own role.
		SendCredToTikv bool     `json:"sendCredToTikv"`
		Options        []string `json:"options,omitempty"`
	} `json:"br"`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
}

func (d Database) job(region, bucket, prefix string) job {
	built := job{storage: d.storage(region, bucket, prefix), ServiceAccount: d.Ref().Own(JobAccount), ToolImage: d.image("pingcap/br") + ":" + d.Version}
	built.BR.Cluster, built.BR.ClusterNamespace = d.Name, d.Namespace()
	built.ImagePullSecrets = d.pullSecrets()
	built.BR.SendCredToTikv = d.Endpoint != ""
	return built
}

type backupTemplate struct {
	job
	BackupMode string `json:"backupMode"`
	// Retain keeps the files when their Backup, schedule or namespace is deleted.
	CleanPolicy string `json:"cleanPolicy"`
}

// ScheduleSpec is the spec of a BackupSchedule.
type ScheduleSpec struct {
	Schedule          string          `json:"schedule"`
	MaxReservedTime   string          `json:"maxReservedTime"`
	BackupTemplate    backupTemplate  `json:"backupTemplate"`
	LogBackupTemplate *backupTemplate `json:"logBackupTemplate,omitempty"`
}

// Schedule is the backups of a database. The operator starts a log backup once and never looks at
// its template again, so the name changes with whatever that backup has to follow.
func (d Database) Schedule(region, bucket, prefix string) Object[ScheduleSpec] {
	spec := ScheduleSpec{
		Schedule: d.Backup.Schedule, MaxReservedTime: strconv.Itoa(24*d.Backup.RetentionDays) + "h",
		BackupTemplate: backupTemplate{d.job(region, bucket, prefix+"/"+backups.SnapshotsDir), "snapshot", "Retain"},
	}
	name := tidbapi.SnapshotSchedule
	if d.Backup.Log {
		spec.LogBackupTemplate = &backupTemplate{d.job(region, bucket, prefix+"/"+backups.LogsDir), "log", "Retain"}
		name = tidbapi.LogSchedulePrefix + names.Hash(cmp.Or(spec.LogBackupTemplate.S3, spec.LogBackupTemplate.GCS))
	}
	return Object[ScheduleSpec]{pingcap("BackupSchedule"), d.meta(d.Ref().Own(name)), spec}
}

// checksDir is the folder of the empty backups that try a store.
const checksDir = "checks"

// StoreCheckSpec is the spec of a Backup of no table.
type StoreCheckSpec struct {
	backupTemplate
	TableFilter []string `json:"tableFilter"`
}

// StoreCheck tries a store as a snapshot would, in seconds. With nothing to back up, BR still writes its lock and its
// metadata, which the job reads back. BR refuses a folder that has those, so each check has its own.
func (d Database) StoreCheck(region, bucket, prefix string, now time.Time) Object[StoreCheckSpec] {
	stamp := strconv.FormatInt(now.UnixMilli(), 10)
	template := backupTemplate{d.job(region, bucket, prefix+"/"+checksDir+"/"+stamp), "snapshot", "Retain"}
	return Object[StoreCheckSpec]{pingcap("Backup"), d.meta(d.Ref().Own("check-" + stamp)), StoreCheckSpec{template, []string{alerting.NoTables}}}
}
