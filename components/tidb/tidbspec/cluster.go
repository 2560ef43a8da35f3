// Package tidbspec holds the plain types, defaults, rules and impact rows of a TiDB cluster.
// It imports no SDK.
package tidbspec

import (
	"github.com/shoal-iac/shoal/components/nodespec"
)

// Cluster is one database. A Version alone gives 3 PD, 3 TiKV and 2 TiDB.
type Cluster struct {
	// Version is a TiDB release, such as "v8.5.7". Required.
	Version string `json:"version,omitempty"`
	// ImageRegistry is put before every image, as in REGISTRY/pingcap/tikv.
	ImageRegistry string `json:"imageRegistry,omitempty"`
	// AllowedCIDRs can reach the load balancers. Default: the site's network.
	AllowedCIDRs []string `json:"allowedCidrs,omitempty"`
	// ReadyTimeout is how long an update waits for an edit or a restore to finish.
	ReadyTimeout string `json:"readyTimeout,omitempty"`

	// PD places the data, and has 3 replicas by default.
	PD Component `json:"pd,omitzero"`
	// TiKV stores the rows, and has 3 replicas by default.
	TiKV Component `json:"tikv,omitzero"`
	// TiDB answers SQL, and has 2 replicas by default.
	TiDB Component `json:"tidb,omitzero"`
	// TiFlash adds a columnar copy, with 2 replicas by default.
	TiFlash *Component `json:"tiflash,omitempty"`
	// TiCDC adds change feeds, with 2 replicas by default.
	TiCDC *Component `json:"ticdc,omitempty"`
	// TiProxy keeps connections open while TiDB restarts, with 2 replicas by default. With tls.clients it needs
	// tls.internal.
	TiProxy *Proxy `json:"tiproxy,omitempty"`

	// Monitoring adds Prometheus and Grafana.
	Monitoring *Monitoring `json:"monitoring,omitempty"`
	// Backup takes snapshots on a schedule. An empty block gives the defaults.
	Backup *Backup `json:"backup,omitempty"`
	// Restore fills a new database from a backup.
	Restore *Restore `json:"restore,omitempty"`
	// TLS encrypts connections.
	TLS TLS `json:"tls,omitzero"`
	// DNS gives the load balancer a name that stays.
	DNS *DNS `json:"dns,omitempty"`
	// Patch is merged into the TidbCluster's spec and metadata. Keys that have a setting of their own, or that would
	// keep edits from landing, are refused.
	Patch map[string]any `json:"patch,omitempty"`
}

// Workload says where pods run, and with what. It has Nodes or Pool, not both.
type Workload struct {
	// Nodes are dedicated and tainted, one for each replica.
	Nodes *nodespec.Machine `json:"nodes,omitempty"`
	// Pool names one of the site's pools to share, in place of nodes.
	Pool string `json:"pool,omitempty"`
	// Resources are each pod's request and limit.
	Resources Resources `json:"resources,omitzero"`
	// Storage is each pod's volume, for PD, TiKV, TiFlash and monitoring.
	Storage Storage `json:"storage,omitzero"`
}

// Component is PD, TiKV, TiDB, TiFlash or TiCDC.
type Component struct {
	// Replicas never share a node, and zones differ by at most one. Default: by component.
	Replicas *int `json:"replicas,omitempty"`
	Workload
	// Config is the component's TOML file, as nested maps.
	Config map[string]any `json:"config,omitempty"`
}

// Proxy is TiProxy, which has releases of its own.
type Proxy struct {
	Component
	// Version is TiProxy's own. Default: v1.3.2.
	Version string `json:"version,omitempty"`
}

// Resources is both the request and the limit of each pod.
type Resources struct {
	// CPU is both request and limit. Default: the whole node, or by component on a shared pool.
	CPU nodespec.Quantity `json:"cpu,omitempty"`
	// Memory is both request and limit. Default: the whole node, or by component on a shared pool.
	Memory nodespec.Quantity `json:"memory,omitempty"`
}

// Storage is each pod's volume.
type Storage struct {
	// Size is in binary units, such as "500Gi". Default: by component.
	Size nodespec.Quantity `json:"size,omitempty"`
	// IOPS is that of a gp3 volume. Default: by component.
	IOPS int `json:"iops,omitempty"`
	// Throughput is that of a gp3 volume, in MiB/s. Default: by component.
	Throughput int `json:"throughput,omitempty"`
	// EncryptionKey is a KMS key of your own. Default: the cloud's.
	EncryptionKey string `json:"encryptionKey,omitempty"`
	// Class names an existing storage class. Default: a new class.
	Class string `json:"class,omitempty"`
	// Local puts TiKV on its nodes' own disks, which are lost with the node.
	Local bool `json:"local,omitempty"`
}

// Monitoring is Prometheus and Grafana, and optionally the TiDB dashboard beside them.
type Monitoring struct {
	Workload
	// RetentionDays is how long Prometheus keeps samples.
	RetentionDays int `json:"retentionDays,omitempty"`
	// Dashboard adds the TiDB dashboard.
	Dashboard bool `json:"dashboard,omitempty"`
	// Expose puts Grafana and the dashboard behind internal load balancers.
	Expose bool `json:"expose,omitempty"`
	// Alertmanager is the host:port that alerts are sent to.
	Alertmanager string `json:"alertmanager,omitempty"`
	// RemoteWrite are URLs that samples are also sent to, without credentials.
	RemoteWrite []string `json:"remoteWrite,omitempty"`
}

// Backup is scheduled snapshots.
type Backup struct {
	// Schedule is a cron expression, in UTC.
	Schedule string `json:"schedule,omitempty"`
	// RetentionDays must cover the longest pause in the schedule.
	RetentionDays int `json:"retentionDays,omitempty"`
	// Log also streams changes, for restoring to a point in time.
	Log bool `json:"log,omitempty"`
	// Bucket names an existing bucket, in the site's region. Default: a new bucket.
	Bucket string `json:"bucket,omitempty"`
}

// Restore fills a new cluster from a backup.
type Restore struct {
	// Snapshot is the s3:// or gs:// address of one snapshot.
	Snapshot string `json:"snapshot,omitempty"`
	// Log is the address of a log backup, which is replayed on the snapshot.
	Log string `json:"log,omitempty"`
	// Time is the quoted RFC 3339 moment at which that replay ends.
	Time string `json:"time,omitempty"`
	// Region is that of a bucket in S3. Default: the site's.
	Region string `json:"region,omitempty"`
}

// TLS says which connections are encrypted.
type TLS struct {
	// Internal encrypts between components.
	Internal bool `json:"internal,omitempty"`
	// Clients offers TLS to MySQL clients.
	Clients bool `json:"clients,omitempty"`
	// ExtraNames are further host names or addresses on the certificate that clients see.
	ExtraNames []string `json:"extraNames,omitempty"`
}

// DNS is a stable name for the load balancer.
type DNS struct {
	// Name is the whole host name. Required.
	Name string `json:"name,omitempty"`
	// ZoneID is an existing zone: its ID in Route 53, or its name in Cloud DNS. Required.
	ZoneID string `json:"zoneId,omitempty"`
}

// Operator is the settings of a site's TiDB Operator.
type Operator struct {
	// Version is a 1.6 release.
	Version string `json:"version,omitempty"`
	// ImageRegistry is put before the images of the operator and cert-manager.
	ImageRegistry string `json:"imageRegistry,omitempty"`
	// CertManagerVersion is installed where a database uses TLS.
	CertManagerVersion string `json:"certManagerVersion,omitempty"`
}
