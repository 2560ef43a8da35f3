package tidbdoc

import (
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/shoal-iac/shoal/internal/names"
)

// The service accounts that reach the object store: the jobs', and TiKV's and TiFlash's.
const (
	JobAccount   = "backup-jobs"
	StoreAccount = "backup-stores"
)

// Below a database's prefix, snapshots and logs are kept apart, as only snapshots may expire by age.
const (
	SnapshotsDir = "snapshots"
	LogsDir      = "logs"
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
	role := rbacv1.Role{TypeMeta: kind(rbac, "Role"), ObjectMeta: d.meta(JobAccount), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"create", "patch", "update"}},
		{APIGroups: []string{"pingcap.com"}, Resources: []string{"backups", "compactbackups", "restores"}, Verbs: []string{"get", "list", "update", "watch"}},
	}}
	return role, rbacv1.RoleBinding{
		TypeMeta: kind(rbac, "RoleBinding"), ObjectMeta: d.meta(JobAccount),
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: JobAccount},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: JobAccount, Namespace: d.Namespace()}},
	}
}

// Location is a place in S3.
type Location struct {
	Provider string `json:"provider"`
	Region   string `json:"region"`
	Bucket   string `json:"bucket"`
	Prefix   string `json:"prefix"`
}

type storage struct {
	S3 Location `json:"s3"`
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
}

func (d Database) job(region, bucket, prefix string) job {
	built := job{storage: storage{Location{"aws", region, bucket, prefix}}, ServiceAccount: JobAccount, ToolImage: d.image("pingcap/br") + ":" + d.Version}
	built.BR.Cluster, built.BR.ClusterNamespace = d.Name, d.Namespace()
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
		BackupTemplate: backupTemplate{d.job(region, bucket, prefix+"/"+SnapshotsDir), "snapshot", "Retain"},
	}
	name := "snapshots"
	if d.Backup.Log {
		spec.LogBackupTemplate = &backupTemplate{d.job(region, bucket, prefix+"/"+LogsDir), "log", "Retain"}
		name = "pitr-" + names.Hash(spec.LogBackupTemplate.S3)
	}
	return Object[ScheduleSpec]{pingcap("BackupSchedule"), d.meta(name), spec}
}

// RestoreSpec is the spec of a Restore.
type RestoreSpec struct {
	job
	RestoreMode    string   `json:"restoreMode"`
	PitrRestoredTs string   `json:"pitrRestoredTs,omitempty"`
	PitrSnapshot   *storage `json:"pitrFullBackupStorageProvider,omitempty"`
}

// RestoreJob fills the database. A Restore runs once, so a corrected one gets another name.
func (d Database) RestoreJob() Object[RestoreSpec] {
	from := func(address string) job {
		bucket, prefix, _ := strings.Cut(strings.TrimPrefix(address, "s3://"), "/")
		return d.job(d.Restore.Region, bucket, strings.TrimSuffix(prefix, "/"))
	}
	spec := RestoreSpec{job: from(d.Restore.Snapshot), RestoreMode: "snapshot"}
	if d.Restore.Log != "" {
		moment, _ := time.Parse(time.RFC3339, d.Restore.Time) // Validation has parsed it.
		// A TiDB timestamp is milliseconds above 18 logical bits, and has no time zone to get wrong.
		spec = RestoreSpec{from(d.Restore.Log), "pitr", strconv.FormatInt(moment.UnixMilli()<<18, 10), &storage{spec.S3}}
	}
	// The source's accounts stay behind, so that root has the password in this stack's outputs.
	spec.BR.Options = []string{"--with-sys-table=false"}
	return Object[RestoreSpec]{pingcap("Restore"), d.meta("from-" + names.Hash(d.Restore)), spec}
}
